"""What part a name plays in its sentence, judged from the words on either side."""

import re
from typing import Literal, NamedTuple

from rivalbrief.text.words import any_of, base_form, base_forms, word_list

Role = Literal["actor", "party", "named", "compound", "passing"]
"""The company acts; is the other side of a deal; is merely named; is part of a longer name; is an aside."""

TOKEN = re.compile(r"[^\W_]+(?:[-.'’][^\W_]+)*|[,:;|–—&()!?“”\"]|\s-\s")
BREAKS = frozenset(',:;|–—-()!?“”"')
OPENS_CLAUSE = ":;|–—-!?"
POSSESSIVE = re.compile(r"\.?['’][sS]?(?!\w)")
NAME = r"[A-Z][\w.&'’-]*(?: [A-Z][\w.&'’-]*){0,3}(?: \([^()]{1,30}\))*"
NAMES_BEFORE = re.compile(rf"{NAME}, {NAME},? (?:and |or |& )?$")
NAMES_AFTER = re.compile(rf", {NAME},? (?:and |or |& )?{NAME}(?:,| and | or |\.?$)")
NAME_BEFORE, NAME_AFTER = (
    re.compile(rf"{NAME}, $"),
    re.compile(rf",? (?:and |or )?{NAME}(?:[,;—–]| and | or |\.?$)"),
)
APPOSITION = re.compile(
    r",\s(?:an?|the|one of|which|whose|\w+ (?:of|in|for|by))\s[^;]{3,300}?,"
    r"(?=\s(?:[a-z]+ed|today|recently|said|will|has|is|was|plans|announces|reports|launches|says|cut|won)\s)"
)
HIRES = re.compile(r"(?i)\b(?:(?:hire|poach|recruit|tap)(?:s|d|es|ed|ped)?|names?|appoints?)\s+(?:\w+\s+)?$")
POST = re.compile(
    r"(?i)(?:['’]s)?\s(?:\w+\s)?(?:exec|executive|chief|head|vp|c[a-z]o|director|engineer|president)\b"
)
JOB_TITLE = re.compile(rf"[A-Z]\w+, (?:[a-z]+ ){{0,3}}{any_of('offices')} (?:of|at) $")
LONGEST_INTRODUCTION = 6  # words, as in "Berlin-based payments software startup Relay"


class Surroundings(NamedTuple):
    before: str
    after: str
    headline: bool
    """Written in title case or capitals, so that a capital is no sign of a name."""


def role_in(context: Surroundings) -> Role:
    if _is_aside(context):
        return "passing"
    governor, introduction = _look_back(context)
    modifier = _modifies(context.after)
    if introduction and not _introduces(introduction):
        return "passing" if modifier else "compound" if introduction[-1][0].isupper() else "named"
    if not governor or governor in BREAKS or governor in word_list("conjunctions") or governor == "&":
        return "actor" if not modifier or governor in ("", *OPENS_CLAUSE) else "passing"
    if acts(context.after) and base_form(governor) in word_list("announcing"):
        return "actor"
    if base_form(governor) in word_list("deal_verbs") or POST.match(context.after):
        return "party" if context.headline or not modifier or len(context.before) < 80 else "named"
    if modifier:
        return "passing"
    return "party" if word_list("deal_words") & {*base_forms(context.before)[-9:]} else "named"


def acts(after: str) -> bool:
    """Whether the words after a name go on as they would after a company's."""
    if apposition := APPOSITION.match(after):
        after = after[apposition.end() :]
    words = [word.casefold() for word in TOKEN.findall(after[:80])]
    words = [word for word in words if word not in word_list("adverbs")]
    if words[:1] == ["on"] and words[1:2] and words[1].endswith("day"):
        words = words[2:]
    if not words:
        return False
    if words[0] in ("to", "in"):
        return any(word in word_list("verbs") or word in word_list("affairs") for word in words[1:3])
    past = words[0].endswith("ed") and base_form(words[0]) != words[0]
    return words[0] in word_list("auxiliaries") or _is_verb(words[0]) or past


def is_topic(after: str) -> bool:
    """Whether a name is followed by something that only a company has: "Relay's", "Relay CEO"."""
    following = TOKEN.search(after)
    return bool(POSSESSIVE.match(after) or (following and following[0].casefold() in word_list("affairs")))


def _is_verb(word: str) -> bool:
    """An inflected verb. A bare one, or one in -ing, is as often a noun."""
    base = base_form(word)
    plain_past = word in ("cut", "set", "hit", "shut", "put", "quit", "split", "beat")
    return base in word_list("verbs") and (plain_past or (base != word and not word.endswith("ing")))


def _is_aside(context: Surroundings) -> bool:
    before, after = context.before[-120:], context.after[:120]
    if re.search(rf"{any_of('passing_before')}[\s-]+(?:{NAME}(?:,|,? and|,? or) )?$", before):
        return True
    if re.match(rf"[\s-]+{any_of('passing_after')}", after):
        return True
    if re.search(r"\b(?i:former|ex)\b[\w\s-]{0,40}\s(?i:at|of|with|from)\s+$", before):
        return True
    if len(before.split()) > 2 and re.search(r"\b(?i:an?)\s+$", before):
        return True
    if re.search(r"\b(?i:to)\s+$", before) and re.match(rf"\s+{any_of('articles')}", after):
        return True  # a verb: "to Target the Next Bottleneck"
    if HIRES.search(before) and POST.match(after):
        return True
    if JOB_TITLE.search(before) and not acts(re.sub(r"^,(?! to )", "", after)):
        return True
    if re.match(rf"{any_of('pointers')}\s*[:|]", context.before):
        return True
    if re.match(rf"\s+{any_of('price_moves')}\s+\d", after):
        return True
    between = NAME_BEFORE.search(before) and NAME_AFTER.match(after) and not acts(after)
    included = re.search(r"\binclud(?:e|es|ing)\s[^.;]*(?:,|\band)\s+$", before) and not acts(after)
    return not context.headline and bool(
        between or included or NAMES_BEFORE.search(before) or (NAMES_AFTER.match(after) and before)
    )


def _look_back(context: Surroundings) -> tuple[str, list[str]]:
    """The verb, preposition or mark that governs the name, and the words between."""
    tokens = [token.strip() for token in TOKEN.findall(context.before[-160:]) if not token.isdigit()]
    stops = word_list("prepositions") | word_list("conjunctions") | word_list("auxiliaries") | BREAKS | {"&"}
    for count, token in enumerate(reversed(tokens[-LONGEST_INTRODUCTION - 1 :])):
        word = token.casefold()
        infinitive = base_form(word) in word_list("deal_verbs") and len(tokens) > count + 1
        if word in stops or _is_verb(word) or infinitive:
            return word, tokens[len(tokens) - count :]
    return "", tokens


def _introduces(words: list[str]) -> bool:
    last = words[-1].casefold()
    lone = word_list("adverbs") | word_list("company_nouns") | {"the"}
    return last in lone or last.endswith(
        ("-based", "-owned", "-backed", "-listed", "maker", "’s", "'s", "day")
    )


def _modifies(after: str) -> bool:
    """Whether the name only describes the next word, as in "Relay integration"."""
    following = TOKEN.search(after)
    if not following or not after[:1].isspace() or is_topic(after) or acts(after):
        return False
    word = following[0].strip().casefold()
    plain = word_list("prepositions") | word_list("conjunctions") | word_list("articles") | word_list("verbs")
    return word[0].isalnum() and word not in plain
