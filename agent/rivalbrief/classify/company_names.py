"""Finds the names in a text that nobody has listed, and judges which are companies and what part each plays.

Every run of capitalised words is a candidate. One fitted model says whether a name is that of a trading
company, from its letters and the words around it. Another says what one sentence makes of it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from rivalbrief.classify.features import NAME, Features, if_fitted_with, load, patterns_around, tokens
from rivalbrief.domain.news import Document
from rivalbrief.models import Embedder
from rivalbrief.models.linear import sigmoid, softmax
from rivalbrief.text.hosts import registered_domain
from rivalbrief.text.names import COMPANY, name_key
from rivalbrief.text.sentences import OPENING, headline_of, opening_sentences
from rivalbrief.text.words import STOPWORDS, is_ordinary, is_title_case, word_list

WORD = r"(?:[A-ZÀ-Þ]|[a-z]{1,3}[A-Z]|\d+[A-Z](?=[a-z]{3}))\w*(?:\.[a-z]{2,3}\b|[-&][A-Z\d]\w*)*"
CAPITALISED = re.compile(rf"(?<![\w@/.#$-]){WORD}(?: (?:& )?{WORD})*")
LONGEST_NAME = 4  # words
LONGEST_SENTENCE = 500  # characters; a longer one is a table or a list that lost its line breaks
LONGEST_TAG = 5  # letters that a site adds to its company's name
MOST_SIGHTINGS = 6  # of one name in one text
MOST_TEXTS = 6
UNLIKELY = 0.05  # by its words alone; such a name is not worth embedding
THIS, OTHER = "Newco", "Otherco"  # stand in for the name that is judged, and for any other unlisted name
key_of = lru_cache(50_000)(name_key)


class Sighting(NamedTuple):
    """A name in one sentence."""

    sentence: str
    start: int
    end: int
    in_title: bool = False

    @property
    def name(self) -> str:
        """The name as it is written here."""
        return self.sentence[self.start : self.end]


class Part(NamedTuple):
    """The probabilities of the parts that a sentence may give to a name."""

    rival: float
    investor: float
    customer: float
    """A buyer of our product or a rival's, or a partner in selling it."""
    product: float
    other: float


def sightings_in(sentence: str) -> list[Sighting]:
    """Find the runs of capitalised words in a sentence, without a leading word such as "The" or "At"."""
    if len(sentence) > LONGEST_SENTENCE:
        return []
    found = []
    for run in CAPITALISED.finditer(sentence):
        words, start = run[0].split(), run.start()
        while words and _is_function_word(words[0]):
            start += len(words.pop(0)) + 1
        if 0 < len(words) <= LONGEST_NAME and run.end() - start > 1:
            found.append(Sighting(sentence, start, run.end()))
    return found


def article_sightings(document: Document) -> list[Sighting]:
    """Find the names in an article's headline and in the sentences of its opening."""
    sentences = (document.text[start:end] for start, end in opening_sentences(document.text))
    in_text = [
        sighting
        for sentence in sentences
        if not is_title_case(sentence)
        for sighting in sightings_in(sentence)
    ]
    headline = headline_of(document.title, document.url)
    in_title = _in_title_case(headline, in_text) if is_title_case(headline) else sightings_in(headline)
    found = [*(sighting._replace(in_title=True) for sighting in in_title), *in_text]
    opening = document.text[:OPENING]
    return [sighting for sighting in found if not _is_only_a_first_word(sighting, opening)]


def deal_sighting(name: str) -> Sighting:
    """Return an entry of a CRM's competitor column as a sighting, in a sentence that says what it means."""
    lead = "The competitor in this deal was "
    return Sighting(f"{lead}{name}.", len(lead), len(lead) + len(name))


def is_site_of(name: str, url: str) -> bool:
    """Return whether an address is on a site that is named after the name, as "acmehq.com" is after Acme."""
    label, _, ending = registered_domain(url).replace("-", "").partition(".")
    joined = key_of(name).replace(" ", "")
    has_tag = len(joined) > 3 and label.startswith(joined) and len(label) - len(joined) <= LONGEST_TAG
    return bool(label) and (has_tag or joined in (label, label + ending))


def company_probability(
    name: str, texts: Sequence[tuple[Sequence[Sighting], str]], embedder: Embedder | None
) -> float:
    """Return the probability that a name is a trading company's.

    An investor, a publisher, a public body, a product, a person and a place are not. `texts` holds, for
    each text that has the name, its sightings there and the text's address.
    """
    rows = [name_features(name, sightings, url) for sightings, url in texts[:MOST_TEXTS]]
    by_words = sigmoid(fmean(load("company_name").scores(row)["company"] for row in rows))
    if by_words < UNLIKELY or not (embedder := if_fitted_with(embedder)):
        return by_words
    [vector] = embedder.embed([name])
    return sigmoid(fmean(load("company_name", True).scores(row, vector)["company"] for row in rows))


def part_of(sighting: Sighting, known: Sequence[tuple[int, int]]) -> Part:
    """Predict the part that a sentence gives to a name. `known` are its spans that name us or a rival."""
    return Part(**softmax(load("company_part").scores(part_features(sighting, known))))


def name_features(name: str, sightings: Sequence[Sighting], url: str) -> Features:
    """Compute the company model's features of a name in one text."""
    words = name.split()
    facts = [
        f"shape {' '.join(map(_shape, words))}",
        f"first shape {_shape(words[0])}",
        f"first {words[0].casefold()}" if len(words) > 1 else f"only {name.casefold()}",
        f"last {words[-1].casefold()}",
        f"ending {name[-3:].casefold()}",
        f"site {is_site_of(name, url)}",
        f"count {min(len(sightings), 4)} {any(sighting.in_title for sighting in sightings)}",
    ]
    if all(sighting.start == 0 for sighting in sightings):
        facts.append(f"only opens {_shape(words[0])} {len(words) > 1}")
    features = dict.fromkeys(facts, 0.6)
    sightings = sightings[:MOST_SIGHTINGS]
    for sighting in sightings:
        for pattern in _neighbours(sighting):
            features[pattern] = 0.6 / len(sightings) ** 0.25
    return features


def part_features(sighting: Sighting, known: Sequence[tuple[int, int]]) -> Features:
    """Compute the part model's features: the words near a name, and those that lead to a known company."""
    words = _masked_words(sighting, known)
    at = words.index(THIS.casefold())
    listed = {OTHER.casefold(), ",", "and", "or"}  # in a list of names, each has the whole list's context
    before, after = words[:at], words[at + 1 :]
    while before and before[-1] in listed:
        before.pop()
    while after and after[0] in listed:
        after.pop(0)
    before, after = ["^", "^", *before], [*after, "$", "$"]
    near = [f"{before[-1]} _", f"_ {after[0]}", f"{before[-2]} {before[-1]} _", f"_ {after[0]} {after[1]}"]
    features = dict.fromkeys([*near, f"{before[-1]} _ {after[0]}"], 0.6)
    features |= {f"before {word}": 0.4 for word in before[-6:]} | {f"after {word}": 0.4 for word in after[:6]}
    features |= {f"any {word}": 0.6 / len(words) ** 0.5 for word in words}
    if places := [place for place, word in enumerate(words) if word == NAME]:
        place = min(places, key=lambda place: abs(place - at))
        side = "to" if place > at else "from"
        between = words[min(at, place) + 1 : max(at, place)]
        lead = ["^", "^", *words][place : place + 2]
        features |= {f"{side} {word}": 0.4 for word in between[:3] + between[-3:]}
        features |= dict.fromkeys([f"{side} {lead[1]} known", f"{side} {' '.join(lead)} known"], 0.6)
    return features


def _in_title_case(headline: str, in_text: Sequence[Sighting]) -> Iterator[Sighting]:
    """Yield the names in a headline whose words all have capitals: the text's names, and unusual words."""
    names = {sighting.name for sighting in in_text if sighting.start or not is_ordinary(sighting.name)}
    words, place = list(re.finditer(rf"(?<![\w$]){WORD}", headline)), 0
    while place < len(words):
        start = words[place].start()
        ends = [word.end() for word in words[place : place + LONGEST_NAME]]
        count = max((count for count, end in enumerate(ends, 1) if headline[start:end] in names), default=0)
        if count or not is_ordinary(words[place][0]):
            yield Sighting(headline, start, ends[max(count, 1) - 1])
        place += max(count, 1)


def _is_only_a_first_word(sighting: Sighting, text: str) -> bool:
    """Return whether an ordinary word opens its sentence, and is in lower case elsewhere in the text."""
    return not sighting.start and is_ordinary(sighting.name) and f" {sighting.name.lower()} " in text


def _is_function_word(word: str) -> bool:
    lists = (STOPWORDS, word_list("conjunctions"), word_list("prepositions"))
    return word == "&" or (word.istitle() and any(word.casefold() in words for words in lists))


def _shape(word: str) -> str:
    if any(map(str.isdigit, word)):
        return "digits"
    if word.isupper():
        return "short capitals" if len(word) < 4 else "capitals"
    if not word[1:].islower():
        return "mixed"
    return "word" if is_ordinary(word) else "coined"


def _neighbours(sighting: Sighting) -> list[str]:
    """Return the patterns of up to two words on either side of a name, and their general forms."""
    text_before, text_after = sighting.sentence[: sighting.start], sighting.sentence[sighting.end :]
    before = tokens(text_before[-30:])
    words = [*before, NAME, *tokens(text_after[:30])]
    ending = re.match(r" [a-z]+(s|ed|ing)\b", text_after)
    return [
        *patterns_around(words, len(before)),
        f"_ -{ending[1] if ending else ''} {sighting.start == 0} {sighting.in_title}",
    ]


def _masked_words(sighting: Sighting, known: Sequence[tuple[int, int]]) -> list[str]:
    """Return a sentence's tokens, with stand-ins for the name, the known companies and all other names."""
    sentence = sighting.sentence
    others = [] if is_title_case(sentence) else sightings_in(sentence)
    masks = [
        (sighting.start, sighting.end, THIS),
        *((start, end, COMPANY) for start, end in known),
        *((other.start, other.end, OTHER) for other in others if other.start or not is_ordinary(other.name)),
    ]
    kept: list[tuple[int, int, str]] = []
    for start, end, mask in masks:
        if all(end <= first or last <= start for first, last, _ in kept):
            kept.append((start, end, mask))
    for start, end, mask in sorted(kept, reverse=True):
        sentence = f"{sentence[:start]} {mask} {sentence[end:]}"
    return list(tokens(sentence))
