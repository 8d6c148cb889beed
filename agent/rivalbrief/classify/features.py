"""Turns articles and sentences into features, and loads the linear models that score them.

The features are an article's words, with the company's name masked, and how it names the company.
`benchmarks/fit` writes the models to `weights/`. A change to a feature needs a refit.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder, Vectors
from rivalbrief.models.linear import Linear, read_model
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.text.names import COMPANY, SUFFIX, Mention, find_mentions, masked
from rivalbrief.text.quantities import find_quantities
from rivalbrief.text.sentences import TICKER, headline_of, opening_sentences, sentence_at, story_end
from rivalbrief.text.words import is_foreign, is_title_case, stem, word_list

WEIGHTS = Path(__file__).with_name("weights")
PROBE = "Acme agrees to buy a smaller rival."
SAME_MODEL = 0.97  # the cosine of two vectors of the probe, allowing for quantisation
Features = dict[str, float]

SUMMARY_WORDS = 45  # the news comes early, and embedding takes longer with each word
LONG_READ = 15_000  # characters, from which an article is taken to hold several stories
MOST_LATER = 12  # sentences tried beyond the opening
ANYONE = Competitor(name=COMPANY)
NAME = COMPANY.casefold()
TOKEN = re.compile(r"\$e\d+|v?\d+(?:\.\d+){2}|\d+(?:[.,]\d+)*|[^\W\d_]+|['’]s\b|[?:,%“\"(|—–-]")


def load(name: str, with_embedding: bool = False) -> Linear:
    """Load a fitted model from `weights/`."""
    return read_model(path_of(name, with_embedding))


def path_of(name: str, with_embedding: bool = False) -> Path:
    """Return the path of a fitted model's file."""
    return WEIGHTS / (f"{name}_embedding.npz" if with_embedding else f"{name}.npz")


@cache
def stored_vectors(name: str) -> Vectors:
    """Load embeddings that were saved with the weights: "probe" or "topics"."""
    with np.load(WEIGHTS / "vectors.npz") as saved:
        return np.array(saved[name], dtype=np.float32)


@lru_cache(4)
def if_fitted_with(embedder: Embedder | None) -> Embedder | None:
    """Return the embedder if it is the model that the weights were fitted with, and otherwise None.

    Its vector for a probe sentence decides, so its name and its server do not matter.
    """
    if embedder is None:
        return None
    [vector], [expected] = embedder.embed([PROBE]), stored_vectors("probe")
    return embedder if vector.shape == expected.shape and vector @ expected > SAME_MODEL else None


@dataclass(frozen=True)
class ArticleFeatures:
    """What the fitted models see of one article."""

    summary: str
    """The masked headline and opening: the one text of an article that is embedded."""
    own: bool
    """Whether it is from the company's own newsroom or site."""
    common: bool
    """Whether the name, as written here, is also a word or a name that others use."""
    foreign: bool
    """Whether it is not in English, so that the models know few of its words."""
    words: Features
    """What it says."""
    naming: Features
    """Where and how it names the company."""


@lru_cache(4096)
def article_features(competitor: Competitor, document: Document) -> ArticleFeatures:
    """Compute an article's features from its headline, its opening and its mentions of the competitor."""
    headline = masked(headline_of(document.title), competitor)
    opening = _opening(competitor, document, headline)
    own, mentions = is_own(competitor, document), mentions_in(competitor, document)
    title, text = tokens(headline), tokens(opening)
    words = {
        **_group("title", _grams(title)),
        **_group("text", text, 0.5),
        **_group("any", _grams(title) + _grams(text)),
        **_group("next", title[title.index(NAME) + 1 :][:4] if NAME in title else title[:2], 0.5),
    }
    if own:  # a newsroom writes unlike the press
        words |= _group("own", [*_grams(["^", *title, "$"]), *text[:12]]) | {"own": 1.0}
    if foreign := is_foreign(f"{headline} {opening}"):
        words["foreign"] = 1.0
    naming = {} if own else _naming(competitor, document, mentions)
    summary = f"{headline}. {opening}" if opening else headline
    common = bool(mentions) and mentions[0].spelling.common
    return ArticleFeatures(summary, own, common, foreign, words, naming)


def statement_features(statement: str) -> ArticleFeatures:
    """Compute the features of a masked sentence, taken as the headline of an article without text."""
    return article_features(ANYONE, Document(url="", title=statement, text=""))


def sentence_features(sentence: str) -> Features:
    """Compute the sentence-role model's features for one masked sentence."""
    words = tokens(sentence)
    around = patterns_around(words, words.index(NAME)) if NAME in words else ["unnamed"]
    return {**_group("any", _grams(["^", *words, "$"]), 2), **_group("start", words[:3] + around, 0.7)}


def wording_features(sentence: str) -> Features:
    """Compute the stage model's features: words and pairs, unscaled so that one phrase can decide."""
    return dict.fromkeys(_grams(["^", *tokens(sentence), "$"]), 1.0)


def summary_of(competitor: Competitor, document: Document) -> str:
    """Return an article's headline and opening, with the competitor's name masked."""
    return article_features(competitor, document).summary


def is_own(competitor: Competitor, document: Document) -> bool:
    """Return whether an article comes from the competitor's own feed or site."""
    return document.owner == competitor.name or is_within(host_of(document.url), competitor.domain)


def is_headed_by(competitor: Competitor, document: Document) -> bool:
    """Return whether an article is the competitor's own, or names the competitor in its title."""
    first = mentions_in(competitor, document)[:1]
    return is_own(competitor, document) or any(mention.start < len(document.title) for mention in first)


@lru_cache(1024)
def mentions_in(competitor: Competitor, document: Document) -> tuple[Mention, ...]:
    """Find the competitor's mentions in an article, as offsets into `Document.content`.

    A short form of the name counts only if a mention that can stand alone is there too.
    """
    mentions = find_mentions(competitor, document.content)
    return tuple(mentions) if any(_stands_alone(mention, document) for mention in mentions) else ()


@lru_cache(1024)
def later_sentences(competitor: Competitor, document: Document) -> tuple[str, ...]:
    """Return the first and last few sentences that name the competitor, where they may hold its news.

    That is in a long read, or an article headed by someone else. For any other, none are returned.
    """
    body, mentions = len(document.title) + 2, mentions_in(competitor, document)
    if is_headed_by(competitor, document) and len(document.text) < LONG_READ:
        return ()
    end, text = story_end(document.text), document.text
    # A short form that is an ordinary word names the company only beside its full name.
    named = [mention for mention in mentions if mention.spelling.standalone]
    places = [mention.start - body for mention in named if 0 <= mention.start - body < end]
    varied = sorted({text[at : at + 40]: at for at in places}.values())
    spans = [sentence_at(text, at) for at in varied[: MOST_LATER // 2] + varied[-MOST_LATER // 2 :]]
    return tuple(dict.fromkeys(text[start:stop] for start, stop in spans))


@lru_cache(2_000)
def tokens(text: str) -> list[str]:
    """Split text into stems and some punctuation. Money becomes its magnitude, other numbers their shape."""
    for quantity in reversed(find_quantities(text) if re.search(r"\d", text) else []):
        if quantity.kind == "money":
            magnitude = int(math.log10(max(1.0, float(quantity.value))))
            text = f"{text[: quantity.start]} money $e{magnitude} {text[quantity.end :]}"
    return [_token(word) for word in TOKEN.findall(text.casefold())]


@lru_cache(100_000)
def _token(word: str) -> str:
    if word[-1].isdigit() and word[0] != "$":
        if re.fullmatch(r"(?:19|20)\d\d", word):
            return "year"
        return re.sub(r"[1-9]\d*", "9", word.removeprefix("v"))  # "2.0.0" says more than "1.9.8"
    return word if word == NAME else stem(word.replace("’", "'")) or word


def _stands_alone(mention: Mention, document: Document) -> bool:
    """Return whether a mention names the company with no other to support it.

    A name that is shortened to an ordinary word does not if it opens a sentence, as any word has a capital
    there: "Together, they cost less" does not name Together Systems.
    """
    spelling, at = mention.spelling, mention.start - len(document.title) - 2
    if spelling.standalone and not spelling.listed and spelling.common and at >= 0:
        start, _ = sentence_at(document.text, at)
        return " " in spelling.text or any(map(str.isalnum, document.text[start:at]))
    return spelling.standalone


def _opening(competitor: Competitor, document: Document, headline: str) -> str:
    sentences = (document.text[start:end] for start, end in opening_sentences(document.text)[:4])
    text = masked(" ".join(sentences)[:700], competitor).removeprefix(headline).lstrip(". ")
    return " ".join(text.split()[: max(10, SUMMARY_WORDS - len(headline.split()))])


def _naming(competitor: Competitor, document: Document, mentions: Sequence[Mention]) -> Features:
    """Compute features of how often, where and in what words an article names the competitor."""
    body = len(document.title) + 2
    in_title = [mention for mention in mentions if mention.start < body]
    in_text = [mention for mention in mentions if mention.start >= body]
    facts = [f"count {min(len(in_text), 16).bit_length()}", f"title {bool(in_title)}"]
    if in_text:
        at = in_text[0].start - body
        place = "afterword" if at >= story_end(document.text) else min(at // 40, 32).bit_length()
        facts.append(f"text at {place} {bool(in_title)}")
    else:
        facts.append(f"text without {min(len(document.text) // 150, 4)}")
    features = dict.fromkeys(facts, 0.5)
    if mentions:
        features |= dict.fromkeys(_spelling(competitor, document, mentions), 1.0)
    if in_title:
        features |= _context("title", competitor, headline_of(document.title))
    if in_text:
        start, end = sentence_at(document.text, in_text[0].start - body)
        start, end = max(start, in_text[0].start - body - 300), min(end, in_text[0].end - body + 300)
        features |= _context("text" if in_title else "first", competitor, document.text[start:end])
    return features


def _spelling(competitor: Competitor, document: Document, mentions: Sequence[Mention]) -> Iterator[str]:
    """Yield signs of whether the name means this company or a namesake, as feature names."""
    content, first = document.content, mentions[0].spelling
    yield f"common {first.common} {min(len(first.text.split()), 2)}"
    if not any(mention.spelling.listed for mention in mentions):
        yield f"shortened {first.common}"
    lower_case = rf" {re.escape(first.text.lower())}s?\b(?![.-]\w)"
    if not first.text.islower() and re.search(lower_case, content[:3000]):
        yield from ("also in lower case", f"also in lower case {first.common}")
    profile = " ".join([competitor.name, *competitor.aliases, competitor.description]).casefold()
    matches = (re.match(r" ([A-Z]\w+)", content[mention.end : mention.end + 30]) for mention in mentions[:3])
    next_words = (match[1].casefold() for match in matches if match)
    if any(word in word_list("trades") and word[:5] not in profile for word in next_words):
        yield from ("another trade", f"another trade {first.common}")  # as in "Relay Therapeutics"
    if competitor.domain and competitor.domain.casefold() in content.casefold():
        yield "domain"
    for mention in mentions[:3]:
        suffix = SUFFIX.match(content, mention.end)
        if suffix and (ticker := TICKER.match(content, suffix.end())) and competitor.ticker:
            yield f"ticker {competitor.ticker.rpartition(':')[2].upper() in ticker[0]}"


def _context(place: str, competitor: Competitor, sentence: str) -> Features:
    """Compute features of the words around the name, and of whether it is part of a longer name."""
    mentions = find_mentions(competitor, sentence)
    text = masked(sentence, competitor)
    words = tokens(text)
    if not mentions or NAME not in words:
        return {f"{place} in a label": 1.0}
    before, _, after = text.partition(COMPANY)
    joined = bool(re.search(r"[A-Z]\w* $", before)), bool(re.match(r" [A-Z]", after))
    style = "headline" if is_title_case(text) else joined
    at = words.index(NAME)
    shape = [f"{style} {mentions[0].spelling.common} {at == 0}", f"at {min(at, 16).bit_length()}"]
    around, size = patterns_around(words, at), 0.5 if place == "text" else 1.0
    return {
        **_group(f"{place} shape", shape, 0.7),
        **_group("aside" if place == "text" else "around", around, 1.5 * size),
        **_group(f"{place} before", words[max(0, at - 5) : at], 0.5 * size),
        **_group(f"{place} after", words[at + 1 : at + 7], 0.5 * size),
    }


def patterns_around(words: Sequence[str], at: int) -> list[str]:
    """Return the patterns of up to two words on either side of position `at`."""
    far, left, _, right, beyond = ["^", "^", *words, "$", "$"][at : at + 5]
    return [
        f"{left} _",
        f"_ {right}",
        f"{far} {left} _",
        f"_ {right} {beyond}",
        f"{far} * _",
        f"_ * {beyond}",
    ]


def _grams(words: Sequence[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


def _group(name: str, terms: Iterable[str], size: float = 1.0) -> Features:
    """Make features of terms, scaled to a fixed total length so that a long text does not count more."""
    distinct = dict.fromkeys(terms)
    return {f"{name}:{term}": size / math.sqrt(len(distinct)) for term in distinct}
