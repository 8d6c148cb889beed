"""What the fitted models see of an article: its words with the company's name masked, and how it is named."""

import math
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder, Vectors
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.text.names import COMPANY, SUFFIX, Mention, find_mentions, masked
from rivalbrief.text.quantities import find_quantities
from rivalbrief.text.sentences import TICKER, headline_of, opening_sentences, sentence_at, story_end
from rivalbrief.text.words import is_foreign, is_title_case, stem, word_list

# Linear models over hashed features, as `benchmarks/fit` writes them to `weights/`.


WEIGHTS = Path(__file__).with_name("weights")
PROBE = "Acme agrees to buy a smaller rival."
SAME_MODEL = 0.97  # the cosine of two vectors of the probe, allowing for quantisation


@dataclass(frozen=True)
class Linear:
    labels: NDArray[np.str_]
    hashes: NDArray[np.uint32]
    """Of the features that have weights, in order."""
    weights: Vectors
    """A row for each feature, and a column for each label."""
    dense: Vectors
    """A row for each dimension of the embedding. Empty in a model of words alone."""
    bias: Vectors

    def scores(self, features: Mapping[str, float], vector: Vectors | None = None) -> dict[str, float]:
        hashes, values = hashed(features), np.fromiter(features.values(), np.float32)
        rows = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        scores = self.bias + (values * (self.hashes[rows] == hashes)) @ self.weights[rows]
        if vector is not None:
            scores = scores + vector @ self.dense
        return dict(zip(self.labels.tolist(), scores.tolist(), strict=True))


@cache
def load(name: str, with_embedding: bool = False) -> Linear:
    with np.load(path_of(name, with_embedding)) as saved:
        return Linear(**saved)


def path_of(name: str, with_embedding: bool = False) -> Path:
    return WEIGHTS / f"{name}{'_embedding' * with_embedding}.npz"


def hashed(features: Iterable[str]) -> NDArray[np.uint32]:
    return np.fromiter((zlib.crc32(each.encode("utf-8", "replace")) for each in features), np.uint32)


def softmax(scores: Mapping[str, float]) -> dict[str, float]:
    powers = np.exp(np.array(list(scores.values())) - max(scores.values()))
    return dict(zip(scores, (powers / powers.sum()).tolist(), strict=True))


@cache
def stored_vectors(name: str) -> Vectors:
    with np.load(WEIGHTS / "vectors.npz") as saved:
        return np.array(saved[name], dtype=np.float32)


@lru_cache(4)
def if_fitted_with(embedder: Embedder | None) -> Embedder | None:
    """The embedder, if it is the model that the weights were fitted with, under whatever name or server."""
    if embedder is None:
        return None
    [vector], [expected] = embedder.embed([PROBE]), stored_vectors("probe")
    return embedder if vector.shape == expected.shape and vector @ expected > SAME_MODEL else None


Features = dict[str, float]

SUMMARY_WORDS = 45  # the news comes early, and embedding takes longer with each word
LONG_READ = 15_000  # characters, from which an article is taken to tell several stories
MOST_LATER = 12  # sentences tried beyond the opening
ANYONE = Competitor(name=COMPANY)
NAME = COMPANY.casefold()
TOKEN = re.compile(r"\$e\d+|v?\d+(?:\.\d+){2}|\d+(?:[.,]\d+)*|[^\W\d_]+|['’]s\b|[?:,%“\"(|—–-]")


@dataclass(frozen=True)
class ArticleFeatures:
    summary: str
    """The masked headline and opening: the one text of an article that is embedded."""
    own: bool
    """From the company's own newsroom or site."""
    common: bool
    """The name, as written here, is also a word or a name that others use."""
    foreign: bool
    """Not in English, so that the models know few of its words."""
    words: Features
    """What it says."""
    naming: Features
    """Where and how it names the company."""


@lru_cache(4096)
def article_features(competitor: Competitor, document: Document) -> ArticleFeatures:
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
    """For a masked sentence, taken as the headline of an article without text."""
    return article_features(ANYONE, Document(url="", title=statement, text=""))


def sentence_features(sentence: str) -> Features:
    """For one masked sentence on its own."""
    words = tokens(sentence)
    around = _around(words, words.index(NAME)) if NAME in words else ["unnamed"]
    return {**_group("any", _grams(["^", *words, "$"]), 2), **_group("start", words[:3] + around, 0.7)}


def wording_features(sentence: str) -> Features:
    """For a sentence in which one phrase decides, however long the rest."""
    return dict.fromkeys(_grams(["^", *tokens(sentence), "$"]), 1.0)


def summary_of(competitor: Competitor, document: Document) -> str:
    return article_features(competitor, document).summary


def is_own(competitor: Competitor, document: Document) -> bool:
    return document.owner == competitor.name or is_within(host_of(document.url), competitor.domain)


def is_headed_by(competitor: Competitor, document: Document) -> bool:
    """Whether it is the company's own, or has the company in its title."""
    first = mentions_in(competitor, document)[:1]
    return is_own(competitor, document) or any(each.start < len(document.title) for each in first)


@lru_cache(1024)
def mentions_in(competitor: Competitor, document: Document) -> tuple[Mention, ...]:
    """Offsets point into `Document.content`. A short form counts only beside a fuller one."""
    mentions = find_mentions(competitor, document.content)
    return tuple(mentions) if any(each.spelling.standalone for each in mentions) else ()


@lru_cache(1024)
def later_sentences(competitor: Competitor, document: Document) -> tuple[str, ...]:
    """The first and last sentences that name the company, in a long read or one headed by someone else."""
    body, mentions = len(document.title) + 2, mentions_in(competitor, document)
    if is_headed_by(competitor, document) and len(document.text) < LONG_READ:
        return ()
    end, text = story_end(document.text), document.text
    # A short form that is an ordinary word names the company only beside its full name.
    named = [each for each in mentions if each.spelling.standalone]
    places = [each.start - body for each in named if 0 <= each.start - body < end]
    varied = sorted({text[at : at + 40]: at for at in places}.values())
    spans = [sentence_at(text, at) for at in varied[: MOST_LATER // 2] + varied[-MOST_LATER // 2 :]]
    return tuple(dict.fromkeys(text[start:stop] for start, stop in spans))


@lru_cache(2_000)
def tokens(text: str) -> list[str]:
    """Stems and some punctuation. A sum of money leaves its magnitude, and another number its shape."""
    for quantity in reversed(find_quantities(text) if re.search(r"\d", text) else []):
        if quantity.kind == "money":
            magnitude = int(math.log10(max(1.0, float(quantity.value))))
            text = f"{text[: quantity.start]} money $e{magnitude} {text[quantity.end :]}"
    return [_token(each) for each in TOKEN.findall(text.casefold())]


@lru_cache(100_000)
def _token(word: str) -> str:
    if word[-1].isdigit() and word[0] != "$":
        if re.fullmatch(r"(?:19|20)\d\d", word):
            return "year"
        return re.sub(r"[1-9]\d*", "9", word.removeprefix("v"))  # "2.0.0" says more than "1.9.8"
    return word if word == NAME else stem(word.replace("’", "'")) or word


def _opening(competitor: Competitor, document: Document, headline: str) -> str:
    sentences = (document.text[start:end] for start, end in opening_sentences(document.text)[:4])
    text = masked(" ".join(sentences)[:700], competitor).removeprefix(headline).lstrip(". ")
    return " ".join(text.split()[: max(10, SUMMARY_WORDS - len(headline.split()))])


def _naming(competitor: Competitor, document: Document, mentions: Sequence[Mention]) -> Features:
    body = len(document.title) + 2
    in_title = [each for each in mentions if each.start < body]
    in_text = [each for each in mentions if each.start >= body]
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
    content, first = document.content, mentions[0].spelling
    yield f"common {first.common} {min(len(first.text.split()), 2)}"
    if not any(each.spelling.listed for each in mentions):
        yield f"shortened {first.common}"
    if not first.text.islower() and re.search(
        rf" {re.escape(first.text.lower())}s?\b(?![.-]\w)", content[:3000]
    ):
        yield from ("also in lower case", f"also in lower case {first.common}")
    row = " ".join([competitor.name, *competitor.aliases, competitor.description]).casefold()
    following = (re.match(r" ([A-Z]\w+)", content[each.end : each.end + 30]) for each in mentions[:3])
    if any(
        x and x[1].casefold() in word_list("trades") and x[1].casefold()[:5] not in row for x in following
    ):
        yield from ("another trade", f"another trade {first.common}")  # as in "Relay Therapeutics"
    if competitor.domain and competitor.domain.casefold() in content.casefold():
        yield "domain"
    for mention in mentions[:3]:
        suffix = SUFFIX.match(content, mention.end)
        if suffix and (ticker := TICKER.match(content, suffix.end())) and competitor.ticker:
            yield f"ticker {competitor.ticker.rpartition(':')[2].upper() in ticker[0]}"


def _context(place: str, competitor: Competitor, sentence: str) -> Features:
    """The words either side of the name, and whether capitals make them part of a longer name."""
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
    around, size = _around(words, at), 0.5 if place == "text" else 1.0
    return {
        **_group(f"{place} shape", shape, 0.7),
        **_group("aside" if place == "text" else "around", around, 1.5 * size),
        **_group(f"{place} before", words[max(0, at - 5) : at], 0.5 * size),
        **_group(f"{place} after", words[at + 1 : at + 7], 0.5 * size),
    }


def _around(words: Sequence[str], at: int) -> list[str]:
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
    """Terms that together have a fixed length, so that a long text does not outweigh a short one."""
    distinct = dict.fromkeys(terms)
    return {f"{name}:{term}": size / math.sqrt(len(distinct)) for term in distinct}
