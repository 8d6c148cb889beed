"""Works out the ways to write a company's name, and finds them in a text.

Whether a name in an article means the watched company is for `classify.relevance` to decide.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from rivalbrief.domain.scope import Competitor
from rivalbrief.text.markup import UNSPACED
from rivalbrief.text.sentences import OPENING, without_tickers
from rivalbrief.text.words import base_form, base_forms, is_foreign, is_ordinary, word_list

LEGAL = (
    "inc|incorporated|corp|corporation|co|company|cos|ltd|limited|llc|llp|lp|plc|pbc|ag|se|sa|sas|spa|srl|"
    "nv|bv|ab|asa|oy|oyj|gmbh|kg|kgaa|kk|pte|pty|pvt|bhd"
)
DOTTED_LEGAL = r"s\.a|n\.v|b\.v|s\.p\.a|l\.p|l\.l\.c|p\.l\.c|a/s"
LEGAL_SUFFIX = rf"(?:,?\s+(?:(?:&|and)\s+(?=co))?(?:{LEGAL}|{DOTTED_LEGAL})\b(?!-)\.?)"
LEGAL_TAIL = re.compile(rf"(?:(?: and)? (?:{LEGAL}))+$")

COMPANY = "Acme"  # stands in for any company's name
STEM_LENGTH = 5  # letters; a shorter name with an ending is too often another word
ENDING = "[a-zà-ÿ]{0,4}"
# In Slavic and Baltic languages, a case ending takes the place of a name's last vowel.
CASE_ENDINGS = {
    "a": ("y", "ě", "e", "i", "u", "ou", "ie", "ą", "ę", "om", "os", "ai"),
    "o": ("a", "u", "em"),
    "e": ("u",),
    "\u0430": ("ы", "и", "\u0435", "\u0443", "ой"),  # Cyrillic
}
DECLINING_LETTER = re.compile("[ěščřžůťňľąęłńśźżćđāēīėųа-я]")  # a sign of such a language
LONGEST_HEADLINE = 150  # characters; so short a text may have none of those letters
MOST_CACHED = 50_000  # spellings; a watchlist with more would have its patterns compiled again and again
TRANSCRIBED = {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "æ": "ae", "ß": "ss"}

SUFFIX = re.compile(rf"(?i:{LEGAL_SUFFIX})*[®™]?")
IN_TICKER = re.compile(r"[(\[][^()\[\]]{2,40}:\s?$|<$")
IN_ADDRESS = re.compile(r"\.[a-z]{2,}\b|/")
SEPARATORS = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256))
NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
SILENT = re.compile("[\u0300-\u036f\xad\u200b]")  # accents, soft hyphens and zero-width spaces
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}\uac00-\ud7af]")  # Korean joins particles to a name


class Spelling(NamedTuple):
    """One way to write a company's name, without its legal suffix."""

    text: str
    listed: bool
    """Whether the watchlist has it as the name or an alias. Otherwise it is shortened from one."""
    standalone: bool = True
    """Whether it may name the company in an article that has no fuller spelling."""

    @property
    def common(self) -> bool:
        """Return whether the spelling has only dictionary words and names that others use too."""
        return all(map(_is_common, self.text.split()))


class Mention(NamedTuple):
    """A place where a text names a company, and the spelling used there."""

    start: int
    end: int
    spelling: Spelling
    ending: str = ""
    """Letters joined to the name, such as a case ending."""
    declined: bool = False
    """Whether the ending has replaced the name's last letter, as in "Lumivy" for Lumiva."""


class NameIndex:
    """Finds every watched company that a text names, in one pass whatever the length of the watchlist."""

    def __init__(self, competitors: Iterable[Competitor]) -> None:
        self._by_stem: dict[str, list[tuple[str, Competitor]]] = defaultdict(list)
        self._names: set[str] = set()
        for competitor in competitors:
            names = (competitor.name, *competitor.aliases)
            self._names.update(spelling.text.casefold() for spelling in spellings(competitor))
            declined = [
                spelling.text[:-1] + ending
                for spelling in spellings(competitor)
                for ending in _case_endings(spelling)
            ]
            for form in (*name_forms(competitor), *map(_transcribed, names), *declined):
                if parts := words(form):
                    self._by_stem[max(parts, key=len)[:STEM_LENGTH]].append(
                        (f" {' '.join(parts)}", competitor)
                    )

    def names_in(self, text: str) -> set[str]:
        """Return the names of the watched companies that the text mentions by a standalone spelling."""
        text_words = words(text)
        joined = f" {' '.join(text_words)}"
        candidates: set[Competitor] = set()
        for stem in {word[:STEM_LENGTH] for word in text_words} & self._by_stem.keys():
            candidates.update(competitor for phrase, competitor in self._by_stem[stem] if phrase in joined)
        return {
            competitor.name
            for competitor in candidates
            for mention in find_mentions(competitor, text)
            if mention.spelling.standalone and not self._is_another_name(text, mention)
        }

    def _is_another_name(self, text: str, mention: Mention) -> bool:
        """Return whether what looks like a case of one name is, letter for letter, another watched name."""
        return mention.declined and text[mention.start : mention.end].casefold() in self._names


def find_mentions(competitor: Competitor, text: str) -> list[Mention]:
    """Find the places where an article's text names a company, in order, by the longest spelling at each."""
    mentions = [mention for mention in _matches(competitor, text) if _is_name(text, mention)]
    return _without_overlaps(mentions)


def masked(text: str, competitor: Competitor) -> str:
    """Replace a company's name and legal suffix by "Acme", in the text on one line and without tickers."""
    text = without_tickers(text)
    for mention in reversed(find_mentions(competitor, text)):
        suffix = SUFFIX.match(text, mention.end)
        text = text[: mention.start] + COMPANY + text[suffix.end() if suffix else mention.end :]
    return text


def find_typed_names(competitors: Iterable[Competitor], text: str) -> list[tuple[Mention, Competitor]]:
    """Find the companies that a typed text, such as a question, names or gives the ticker of, in order.

    People type names in lower case, so only a name that is also a word, such as Target, needs its capital.
    """
    companies: dict[Mention, Competitor] = {}
    for competitor in competitors:
        for mention in _matches(competitor, text):
            if _is_typed_name(text, mention):
                companies.setdefault(mention, competitor)
        ticker = competitor.ticker
        if len(ticker) > 2 and ticker in text:
            for match in re.finditer(rf"\b{re.escape(ticker)}\b", text):
                companies.setdefault(Mention(*match.span(), Spelling(ticker, listed=True)), competitor)
    return [(mention, companies[mention]) for mention in _without_overlaps(companies)]


def named_companies(text: str, watchlist: Iterable[Competitor]) -> tuple[tuple[Competitor, ...], str]:
    """Return the companies that a typed text names, and the text with their names replaced by "Acme"."""
    found = find_typed_names(watchlist, text)
    for mention, _ in reversed(found):
        text = text[: mention.start] + COMPANY + text[mention.end :]
    return tuple(dict.fromkeys(competitor for _, competitor in found)), text


@lru_cache(MOST_CACHED)
def spellings(competitor: Competitor) -> tuple[Spelling, ...]:
    """Return a company's name, its aliases and what headlines shorten them to, longest first."""
    listed = [_without_suffix(name) for name in (competitor.name, *competitor.aliases) if name.strip()]
    found = {name.casefold(): Spelling(name, listed=True) for name in listed}
    for name in listed:
        for short in (*_shortenings(name.split(), competitor.description), *_abbreviations(name.split())):
            found.setdefault(short.text.casefold(), short)
    return tuple(sorted(found.values(), key=lambda spelling: -len(spelling.text)))


def name_forms(competitor: Competitor) -> tuple[str, ...]:
    """Return lower-case phrases of which an article about the company holds at least one.

    The list is generous, since relevance is judged later.
    """
    names = [spelling.text for spelling in spellings(competitor) if spelling.standalone]
    names += [without_accents(name) for name in names]
    names += [variant for name in names for variant in _respellings(name)]
    phrases = (" ".join(re.findall(r"\w+", name.casefold())) for name in names)
    return tuple(dict.fromkeys(filter(None, phrases)))


@lru_cache(MOST_CACHED)
def telltales(competitor: Competitor) -> frozenset[str]:
    """Return runs of letters of which every mention of a company holds one, once `words` has folded it.

    A spelling's last letter may be declined, and "and" may be "&". One in another script gives "".
    """
    runs = (re.findall(r"[a-z\d]+", spelling.text[:-1], re.I | re.A) for spelling in spellings(competitor))
    return frozenset(
        max((run.lower() for run in own if run.lower() not in "and"), key=len, default="") for own in runs
    )


def name_key(name: str) -> str:
    """Return a name without case, accents, punctuation or legal suffix, for comparing whole names."""
    plain = re.sub(r"(?<=\b\w)\.(?=\w\b)|['’]", "", without_accents(name).casefold()).replace("&", " and ")
    words = " ".join(re.findall(r"[^\W_]+\+*", plain.removesuffix(" a/s")))
    return LEGAL_TAIL.sub("", words.removeprefix("the "))


@lru_cache(MOST_CACHED)
def name_pattern(name: str, ending: str = "") -> re.Pattern[str]:
    """Build a pattern for a name in any case, with or without accents, hyphens and dots.

    Its one group is the grammatical ending, for which `ending` is the pattern.
    """
    parts = (
        "(?:&|and|And|AND)" if word.lower() in ("&", "and") else "".join(map(_letter_pattern, word))
        for word in re.findall(r"[^\W_]+(?:['’][^\W_]+)*\+*|&", name)
    )
    body = r"[\s.,\-‑–]{0,3}".join(parts) or re.escape(name)
    return re.compile(rf"(?<![A-Za-z0-9@]){body}({ending})(?![A-Za-z0-9à-ÿ])")


def words(text: str) -> list[str]:
    """Split a text into words without case, accents or punctuation, for comparing with names.

    In a script without spaces, every character is a word.
    """
    text = NOT_ASCII.sub(_fold, text)
    return text.lower().encode().translate(SEPARATORS).decode().split()


def without_accents(text: str) -> str:
    """Remove the accents from Latin letters. Other scripts stay as they are."""
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


def _matches(competitor: Competitor, text: str) -> Iterator[Mention]:
    """Yield every match of every spelling of a company, whether or not it is used as a name."""
    for spelling in spellings(competitor):
        for match in name_pattern(spelling.text, ENDING if _inflects(spelling) else "").finditer(text):
            yield Mention(*match.span(), spelling, match[1])
        if (endings := _case_endings(spelling)) and _may_decline(text):
            for match in name_pattern(spelling.text[:-1], rf"(?:{'|'.join(endings)})\b").finditer(text):
                yield Mention(*match.span(), spelling, match[1], declined=True)


def _without_overlaps(mentions: Iterable[Mention]) -> list[Mention]:
    """Sort mentions by place. Of those that overlap, keep the one that starts first, then the longest."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end, len(mention.ending))):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _is_name(text: str, mention: Mention) -> bool:
    """Return whether a match is the name, and not an ordinary word, a part of a web address or a ticker."""
    start, end, spelling, ending, declined = mention
    if declined and re.match(LEGAL_SUFFIX, text[end : end + 20], re.IGNORECASE):
        return False  # a name with its legal suffix is not declined, so "Lumivy Ltd" is another company
    written, name = text[start:end], spelling.text
    if ending and not is_foreign(text[max(0, start - 200) : end + 200]):
        return False  # in English, "Intellum" is no form of "Intel"
    capitals = min(len(name.split()), sum(map(str.isupper, name)), 2)
    lacks_capitals = sum(map(str.isupper, written)) < capitals
    if lacks_capitals and (len(name) < STEM_LENGTH or spelling.common or ending):
        return False
    if written.islower() and (IN_ADDRESS.match(text, end) or text[start - 1 : start] == "/"):
        return False
    if written.isupper() and not name.isupper() and f": {written})" in text[:OPENING]:
        return False  # the text has given it as a ticker, and goes on using it as one
    symbol = written.isupper() and text[end : end + 1] in ")]>,;."
    return not (symbol and IN_TICKER.search(text[max(0, start - 45) : start]))


def _is_typed_name(text: str, mention: Mention) -> bool:
    """Return whether a match in a typed text is the company's name, rather than ordinary words."""
    start, end, spelling, ending, _ = mention
    if ending:
        return False
    if not spelling.common:
        return True
    return spelling.standalone and (" " in spelling.text or not text[start:end].islower())


def _is_common(word: str) -> bool:
    return is_ordinary(word) or any(
        word.casefold() in word_list(name) for name in ("borrowed", "commonplace")
    )


def _without_suffix(name: str) -> str:
    """Remove a name's leading "The", legal suffix, trademark signs and closing remark in brackets."""
    name = re.sub(r"(?<=\S)\s*\([^()]*\)$|[®™]", "", " ".join(name.split()))
    return re.sub(rf"^the\s+(?=\S+\s)|{LEGAL_SUFFIX}+$", "", name, flags=re.IGNORECASE)


def _respellings(name: str) -> list[str]:
    """Return a name without its inner punctuation, with "&" spelled out, and without "and"."""
    joined = re.sub(r"(?<=\w)(?:-|['’]|(?<=\b\w)\.(?=\w\b))", "", name)
    return [joined, name.replace("&", " and "), re.sub(r"\band\b", " ", name)]


def _shortenings(words: list[str], description: str) -> list[Spelling]:
    """Return the spellings made by dropping a name's last words.

    One stands alone if the dropped words, such as "Holdings", do little to tell the company apart.
    """
    found = []
    for count in range(len(words) - 1, 0, -1):
        kept, cut = words[:count], {word.casefold() for word in words[count:]}
        text = " ".join(kept).rstrip(",")
        if len(text) < 3 or kept[-1].casefold() in {"&", "and", "of", "the", *word_list("commonplace")}:
            continue
        is_distinctive = count > 1 or not all(map(_is_common, kept))
        is_generic = base_form(kept[-1]) in base_forms(description)
        if is_distinctive:
            standalone = cut <= word_list("corporate") | word_list("trades")
        else:
            standalone = cut <= word_list("corporate") and not is_generic
        found.append(Spelling(text, listed=False, standalone=standalone))
    return found


def _abbreviations(words: list[str]) -> list[Spelling]:
    """Return the spellings of a name with one word abbreviated, as in "Intl Paperboard"."""
    if len(words) < 2:
        return []
    found = []
    for full, short in map(str.split, sorted(word_list("abbreviations"))):
        for index, word in enumerate(words):
            if word.casefold() == full:
                abbreviated = [*words[:index], short.capitalize(), *words[index + 1 :]]
                found.append(Spelling(" ".join(abbreviated), listed=False))
    return found


def _fold(found: re.Match[str]) -> str:
    bare = SILENT.sub("", unicodedata.normalize("NFKD", re.sub(r"[™℠]", " ", found[0]).casefold()))
    letters = re.sub(r"\W", " ", unicodedata.normalize("NFC", bare))
    return UNSPACED_CHARACTER.sub(r" \g<0> ", letters)


def _transcribed(name: str) -> str:
    """Return a name in lower case, with "ae" for "ä" and the like."""
    return name.lower().translate(str.maketrans(TRANSCRIBED))


@cache
def _inflects(spelling: Spelling) -> bool:
    """Return whether a spelling is distinctive enough to be recognised with a case ending."""
    return spelling.listed and len(spelling.text) >= STEM_LENGTH and not spelling.common


def _case_endings(spelling: Spelling) -> tuple[str, ...]:
    """Return the endings that may take the place of a spelling's last letter."""
    return CASE_ENDINGS.get(spelling.text[-1], ()) if _inflects(spelling) else ()


def _may_decline(text: str) -> bool:
    """Return whether a text may be in a language that changes the last letter of names."""
    return len(text) <= LONGEST_HEADLINE if text.isascii() else bool(DECLINING_LETTER.search(text))


@cache
def _letter_pattern(letter: str) -> str:
    """Build a pattern for a letter in either case, with or without accents.

    The cases are spelled out, since a pattern that ignores case takes several times longer to compile.
    """
    if letter in "'’":
        return "['’]?"
    plain = without_accents(letter).lower()
    accented = (other for other in map(chr, range(0xE0, 0x100)) if without_accents(other) == plain)
    ways = {letter, plain, *accented}
    single = f"[{re.escape(''.join(sorted(ways | {way.upper() for way in ways})))}]"
    pair = TRANSCRIBED.get(letter.lower())
    return f"(?:(?i:{pair})|{single})" if pair else single
