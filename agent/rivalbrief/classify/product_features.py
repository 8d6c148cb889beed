"""Finds where a text names a product feature, in any words, and whether it says that a company has it.

Three small models do this, which `benchmarks.fit.product_features` fits. One recognises common features in
their many wordings. One weighs that, shared words and the embedding, to say whether a phrase is the feature.
One reads the words around the phrase.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from rivalbrief.classify.features import NAME, Features, if_fitted_with, load, tokens
from rivalbrief.domain.comparison import CellStatus
from rivalbrief.models import Embedder
from rivalbrief.models.linear import hashed, sigmoid, softmax
from rivalbrief.text.sentences import Span
from rivalbrief.text.words import LETTERS_AND_DIGITS, STOPWORDS, stem

SAME, SAME_BY_WORDS = 0.7, 0.8  # the probability from which a phrase is the feature
NEAR, ENTAILED = 0.7, 0.9  # the cosine, and the probability of entailment, that confirm a similar line
MOST_CONFIRMED = 4  # lines for one cell, at about 30 ms each
SURE_OF_LINE, SURE_OF_SENTENCE = 0.6, 0.8  # the probability that a yes or a no needs
LONGEST_GAP = 2  # other words between two of a feature's, within one phrase
LONGEST_PHRASE = 5  # words of a feature or of its wordings
SHORT_LINE = 6  # words; a line up to this long may be the feature without sharing a word with it
FILLER = "filler"  # the label of words, such as "support" in "SSO support", that add nothing to a feature
MASK = "featurex"
PARTICLE = re.compile(r"(?:-on|-in|(?<=sign) on)\b", re.IGNORECASE)  # a stop word that ends a feature
CLAUSE_BREAKS = frozenset({"^", "$", ",", ":", "but"})
NEGATIONS = frozenset(tokens("no not never neither nor cannot lacks discontinued removed retired")) | {
    "t"
}  # of "n't"

Entails = Callable[[str, str], float]
"""Gives the probability that one text entails another."""


class Word(NamedTuple):
    """A word of a text, with its place."""

    written: str
    stem: str
    start: int
    end: int

    @property
    def has_meaning(self) -> bool:
        """Whether it is neither a stop word nor a filler."""
        return self.written.casefold() not in STOPWORDS and FILLER not in _labels_using(self.stem)


class FeatureMatcher:
    """Finds one feature in texts."""

    def __init__(self, feature: str, embedder: Embedder | None, knows_wordings: bool = True) -> None:
        """`knows_wordings` is turned off in fitting, to learn about features that the first model lacks."""
        self.feature, self._embedder = feature, if_fitted_with(embedder)
        words = words_of(feature)
        self._needed = [word for word in words if word.has_meaning] or list(words)
        self._stems = {word.stem for word in words if word.written.casefold() not in STOPWORDS}
        self._as_one_word = {_initials(words)} if len(words) > 2 else _joined_forms(words)
        self._forms = self._stems | self._as_one_word
        self._first_letters = {word.stem[0] for word in self._needed}
        self._kinds = _kinds_of(words) if knows_wordings else frozenset()

    @property
    def is_specific(self) -> bool:
        """Whether the feature is a common one, or has more than one word that means something."""
        return bool(self._kinds) or len(self._needed) > 1

    @property
    def is_common(self) -> bool:
        """Whether the feature is one that many products have, in words that betray nothing else."""
        return all(self._kinds & _labels_using(word.stem) for word in self._needed)

    def find(self, text: str, is_line: bool = False) -> Span | None:
        """Return the longest phrase that names the feature, if any. `is_line` is for a plan's line."""
        model = load("same_feature", with_embedding=bool(self._embedder))
        least, phrases = SAME if self._embedder else SAME_BY_WORDS, self.phrases(text, is_line)
        same = [span for span, signals in phrases if sigmoid(model.scores(signals)["same"]) > least]
        if not same:
            return None
        start, end = max(same, key=lambda span: span[1] - span[0])
        particle = PARTICLE.match(text, end)
        return start, particle.end() if particle else end

    def confirm(self, lines: Sequence[str], entails: Entails) -> list[tuple[str, Span]]:
        """Return the lines of plans, each with its phrase, that are like the feature and entail it.

        The embedding alone puts "iOS app" as close to "Android app" as "photo" to "image".
        """
        near = [
            (signals["cosine"], line, span)
            for line in lines
            for span, signals in self.phrases(line, is_line=True)
            if signals.get("cosine", 0) >= NEAR
            and not (signals["same kind, but narrower"] or signals["another kind"])
        ]
        spans = {line: span for _, line, span in sorted(near)[-MOST_CONFIRMED:]}
        return [
            (line, span)
            for line, span in spans.items()
            if entails(f"The product includes {line}.", f"The product includes {self.feature}.") >= ENTAILED
        ]

    def phrases(self, text: str, is_line: bool) -> Iterator[tuple[Span, Features]]:
        """Yield each phrase of a text that may be the feature, with the signals for and against."""
        words = words_of(text)
        runs = self._runs(words)
        may_be_similar = is_line and self._embedder and 0 < len(words) <= SHORT_LINE
        if may_be_similar and range(len(words)) not in runs and self._missing(words, bool(self._kinds)):
            runs.append(range(len(words)))
        for run in runs:
            if not is_line and self._missing(words[run.start : run.stop], bool(self._kinds)):
                continue
            signals = self._signals(text, words, run)
            # In prose, a phrase that is only similar, or has other words in it, is too often wrong.
            if is_line or not (signals["missing"] or signals["scattered"]):
                span = words[run[0]].start, words[run[-1]].end
                yield span, signals | self._meaning(text[slice(*span)], words[run.start : run.stop], signals)

    def _runs(self, words: Sequence[Word]) -> list[range]:
        """Return the stretches of a text in which words of the feature, or of its wordings, stand close."""
        marked = [at for at, word in enumerate(words) if self._is_related(word)]
        for at, word in enumerate(words):
            for size in (2, 3, 4) if word.stem[0] in self._first_letters else ():
                if at + size <= len(words) and self._is_written_out(words[at : at + size]):
                    marked += range(at, at + size)
        places = sorted(set(marked))
        runs = []
        for number, start in enumerate(places):
            following = places[number : number + LONGEST_PHRASE]
            for previous, end in pairwise([start, *following]):
                if end - previous - 1 > LONGEST_GAP:
                    break
                runs.append(range(start, end + 1))
        return runs

    def _is_related(self, word: Word) -> bool:
        if word.written.casefold() in STOPWORDS:
            return False
        return bool({word.stem, word.written} & self._forms or self._kinds & _labels_using(word.stem))

    def _is_written_out(self, words: Sequence[Word]) -> bool:
        """Return whether some words are one of the feature's in full, as "dash cam" is "dashcam"."""
        if len(words) == 2:
            return any(word.stem == words[0].written.casefold() + words[1].stem for word in self._needed)
        return any(word.written == _initials(words) for word in self._needed)

    def _missing(self, phrase: Sequence[Word], is_same_kind: bool) -> list[Word]:
        """Return the feature's words that a phrase has in no form."""
        forms = {word.stem for word in phrase} | _joined_forms(phrase)
        if any({word.stem, word.written} & self._as_one_word for word in phrase):
            return []
        return [
            word
            for word in self._needed
            if not {word.stem, word.written} & forms
            and not (is_same_kind and self._kinds & _labels_using(word.stem))
        ]

    def _signals(self, text: str, words: Sequence[Word], run: range) -> Features:
        """Compute the signals that need no embedding."""
        phrase = words[run.start : run.stop]
        is_joined = run.start and text[words[run.start - 1].end : phrase[0].start] == "-"  # as in "on-prem"
        start = run.start - bool(is_joined)
        kinds = _kinds_of(tuple(words[max(0, run.start - 1) : run.stop + 1]))
        is_same_kind = bool(self._kinds) and self._kinds <= kinds & _kinds_of(tuple(words[start : run.stop]))
        is_literal = self._stems <= {word.stem for word in phrase}
        missing = self._missing(phrase, is_same_kind)
        others = [word for word in phrase if word.has_meaning and not self._is_related(word)]
        is_scattered = others and not (missing or is_same_kind or self._is_written_out(phrase))
        following = [word for word in words[run.stop :][:1] if text[phrase[-1].end : word.start] in " -"]
        heads = [word.stem for word in following if word.has_meaning and not missing]
        signals = {
            "whole": not missing,
            "missing": len(missing) / len(self._needed),
            "same kind": is_same_kind,
            "same kind, but narrower": is_same_kind and bool(missing),
            "not its kind": bool(self._kinds) and not (is_same_kind or is_literal),
            "another kind": bool(kinds - self._kinds) and not (is_same_kind or is_literal),
            "scattered": bool(is_scattered),
            **{f"followed by {head}": True for head in heads},
        }
        return {name: float(value) for name, value in signals.items()}

    def _meaning(self, written: str, phrase: Sequence[Word], signals: Features) -> Features:
        """Compute how close in meaning a phrase is, as a whole and to the feature's worst matched word."""
        if not self._embedder or not signals["missing"]:
            return {}
        feature, found = self._embedder.embed([self.feature, written])
        missing = self._missing(phrase, bool(signals["same kind"]))
        ours, theirs = (self._embedder.embed([word.written for word in side]) for side in (missing, phrase))
        return {"cosine": float(feature @ found), "worst word": float((ours @ theirs.T).max(axis=1).min())}


def stance(text: str, span: Span, is_line: bool) -> CellStatus:
    """Return whether a text says that the company has the feature at `span`, lacks it, or neither.

    In a sentence, the company's name must be masked.
    """
    chances = softmax(load("feature_stance").scores(stance_features(text, span, is_line)))
    least = SURE_OF_LINE if is_line else SURE_OF_SENTENCE
    return "yes" if chances["yes"] > least else "no" if chances["no"] > least else "unknown"


def stance_features(text: str, span: Span, is_line: bool) -> Features:
    """Compute the stance model's features: the words near the feature and the company, and all others."""
    before, after = ["^", *tokens(text[: span[0]])], [*tokens(text[span[1] :]), "$"]
    words = [*before, MASK, *after]
    terms = [*words, *map(" ".join, pairwise(words))]
    terms += [f"before {word}" for word in before[-3:]] + [f"after {word}" for word in after[:3]]
    terms += [" ".join([*before[-2:], MASK]), " ".join([MASK, *after[:2]]), f"{before[-1]} _ {after[0]}"]
    if NAME in before:
        between = before[::-1].index(NAME)
        terms += [f"named {min(between, 16).bit_length()} before"]
        terms += [f"between {word}" for word in before[len(before) - between :]]
    if not is_line:
        terms += _clause_terms(before, after)
    return {f"{'line' if is_line else 'sentence'}:{term}": 1.0 for term in terms}


def _clause_terms(before: Sequence[str], after: Sequence[str]) -> list[str]:
    """Describe the feature's clause: what opens it, whether it is negated, and whether it goes on.

    These tell "no SSO" from "no SSO for guests" and "no good SSO", whatever the limiting words are.
    """
    start = max(at for at, word in enumerate(before) if word in CLAUSE_BREAKS)
    clause = before[start + 1 :]
    ending = "ends" if after[0] in CLAUSE_BREAKS else "goes on"
    polarity = "affirmed" if NEGATIONS.isdisjoint(clause) else "negated"
    terms = [polarity, f"{polarity}, {ending}", f"{polarity}, after {after[0]}"]
    terms += [f"{polarity}, before {before[-1]}", *(f"later {word}" for word in after[:-1])]
    if NAME in clause[1:] and clause[0] != NAME:
        terms += [f"{polarity}, reported", *(f"lead {word}" for word in clause[: clause.index(NAME)])]
    return terms


def kind_features(words: Sequence[Word]) -> Features:
    """Compute the features by which a common feature is recognised: words, stems and pairs of stems."""
    stems = [word.stem for word in words]
    return dict.fromkeys(
        [*stems, *map(" ".join, pairwise(stems)), *(f"={word.written.casefold()}" for word in words)], 1.0
    )


@lru_cache(20_000)
def words_of(text: str) -> tuple[Word, ...]:
    """Split a text into its words."""
    found = LETTERS_AND_DIGITS.finditer(text)
    return tuple(Word(word[0], _stem(word[0].casefold()), *word.span()) for word in found)


def _stem(word: str) -> str:
    """Return a word's stem. One in "-er" is kept whole, since a customer is not custom."""
    return word.removesuffix("s") if word.endswith(("er", "ers")) else stem(word)


@lru_cache(20_000)
def _kinds_of(words: tuple[Word, ...]) -> frozenset[str]:
    """Return the common features that some words name."""
    scores = load("feature_kind").scores(kind_features(words))
    return frozenset(label for label, score in scores.items() if score > 0 and label != FILLER)


@lru_cache(50_000)
def _labels_using(word: str) -> frozenset[str]:
    """Return the common features in whose wordings a stem counts."""
    return _labels_by_hash().get(int(hashed([word])[0]), frozenset())


@cache
def _labels_by_hash() -> dict[int, frozenset[str]]:
    model = load("feature_kind")
    rows = zip(model.hashes.tolist(), model.weights, strict=True)
    return {number: frozenset(model.labels[weights > 0].tolist()) for number, weights in rows}


def _joined_forms(words: Sequence[Word]) -> set[str]:
    """Return each two neighbours written as one word, and the initials of each three or four."""
    forms = {first.written.casefold() + second.stem for first, second in pairwise(words)}
    return forms | {
        _initials(words[at : at + size]) for size in (3, 4) for at in range(len(words) - size + 1)
    }


def _initials(words: Sequence[Word]) -> str:
    return "".join(word.written[0] for word in words).upper()
