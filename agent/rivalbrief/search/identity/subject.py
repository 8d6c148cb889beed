"""Tells news of a company from a passing mention, and from an old story."""

import re
from collections.abc import Sequence
from datetime import date

from rivalbrief.domain.news import Document
from rivalbrief.search.identity.mentions import Mention
from rivalbrief.search.identity.roles import acts, is_topic
from rivalbrief.text.articles import datelined
from rivalbrief.text.words import base_forms, holds, word_list

SNIPPET = 400  # characters; a shorter text is a teaser that need not name the company again
STALE_DAYS = 30
DATED = re.compile(r"(?i)\b(?:today|yesterday|this week|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b")
YEAR = re.compile(r"\b(?:[Ii]n|[Ss]ince) (?:[A-Z][a-z]+,? )?(?:19|20)\d\d\b")


def is_snippet(document: Document) -> bool:
    return len(document.text) < SNIPPET


def stale_dateline(document: Document) -> date | None:
    """The day on which a republished story was written. A dateline one year off is a slip of the pen."""
    written = datelined(document.text)
    age = (document.published - written).days if written and document.published else 0
    return written if age > STALE_DAYS and not 364 <= age <= 368 else None


def telling_mentions(mentions: Sequence[Mention], document: Document) -> list[Mention]:
    """The mentions that make the company a subject of the article, in order."""
    in_lead = any(each.place == "lead" and each.role in ("actor", "party") for each in mentions)
    telling = [each for each in mentions if _tells(each, in_lead or is_snippet(document))]
    headlined = any(each.place == "title" for each in telling)
    return [each for each in telling if headlined or not _looks_back(each)]


def _tells(mention: Mention, confirmed: bool) -> bool:
    role, context = mention.role, mention.context
    if mention.place == "title":
        named = role == "named" or (role == "compound" and not mention.spelling.common)
        return role in ("actor", "party") or (named and confirmed)
    if mention.place == "lead":
        return role == "party" or (role == "actor" and _goes_on(context.after))
    return mention.place == "body" and _reports_news(mention)


def _looks_back(mention: Mention) -> bool:
    """Whether the sentence opens in the past: "Last month, Relay cut 300 jobs"."""
    return holds(mention.context.before, "background") and len(mention.context.before.split()) <= 4


def _goes_on(after: str) -> bool:
    """Whether a verb follows, perhaps after a product's or a partner's name."""
    rest = re.sub(r"^(?:,?\s+(?:and\s+|&\s+)?[A-Z\d][\w.&'’-]*){1,5}(?:\s*\([^()]*\))*", "", after)
    return acts(after) or acts(rest) or is_topic(after) or bool(re.match(r",| [a-z]+s\b", after))


def _reports_news(mention: Mention) -> bool:
    """Far from the lead, the company must open the sentence and do something new in it."""
    before, after, _ = mention.context
    sentence = f"{before} {after}"
    opens = mention.role == "actor" and (len(before.split()) <= 6 or before.rstrip().endswith(":"))
    if not opens or re.search('[“"]', before) or not acts(after):
        return False
    told = word_list("announcing") & {*base_forms(after)[:20]} or " will " in after or DATED.search(sentence)
    return bool(told) and not holds(sentence, "background") and not YEAR.search(sentence)
