"""Types a headline or a sentence by its likeness to the examples in `examples/`.

Each file there is one kind: strong and weak cues (`money` is any sum, `place` any place, `company` the
company), then sentences about a company called Acme. A ridge regression over the examples
weighs three views of a text: its cues, its words and its embedding.
"""

import contextlib
import re
import uuid
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from rivalbrief.domain.base import digest
from rivalbrief.models.protocols import Embedder, Vectors
from rivalbrief.search.identity.mentions import COMPANY
from rivalbrief.text.words import any_of, base_form, word_list

EXAMPLES = Path(__file__).with_name("examples")
MONEY = re.compile(
    r"(?:[A-Z]{0,2}[$€£¥]\s?\d[\d.,]*|\d[\d.,]*(?=\s(?:[mb]illion|[mb]ln)|[mb]n?\s?[$€£]))\s?(?:[mb]illion|[mb]ln|bn|[mbk])?\b",
    re.IGNORECASE,
)
PLACE = re.compile(any_of("places"))
PROGRESSIVE = re.compile(r"(?i)\b(?:is|are)\s+(\w+ing)\b")
BUY_BACK = re.compile(r"\b(?:buy|buys|buying|bought)[\s-]back\b")
CUE_WEIGHT, WORD_WEIGHT, MEANING_WEIGHT = 0.5, 0.7, 1.0
STRONG_CUE = 0.45
RIDGE = 0.7
FADING = 0.95  # each further word after the company's name counts this much less


class Kinds:
    def __init__(self, embedder: Embedder | None, cache_folder: Path | None) -> None:
        self._embedder = embedder
        self.names = list(_examples())
        texts = [text for _, sentences in _examples().values() for text in sentences]
        labels = [index for index, (_, sentences) in enumerate(_examples().values()) for _ in sentences]
        self._cues = [cues for groups, _ in _examples().values() for cues in groups]
        terms = [_terms(text) for text in texts]
        counts = Counter(term for each in terms for term in each if term.count(" ") < 2)
        self._columns = {term: index for index, term in enumerate(counts)}
        self._rarity = np.log(len(texts) / np.array(list(counts.values()), dtype=np.float32))
        meanings = _example_vectors(embedder, texts, cache_folder) if embedder else None
        self._centre = 0.0 if meanings is None else meanings.mean(axis=0)
        features = self._features(terms, meanings)
        targets = np.eye(len(self.names), dtype=np.float32)[labels]
        gram = features @ features.T + RIDGE * np.eye(len(texts), dtype=np.float32)
        self._weights = features.T @ np.linalg.solve(gram, targets)
        for column in range(len(self.names)):  # a strong cue counts even where the examples do without it
            self._weights[2 * column, column] += STRONG_CUE

    def scores(self, text: str) -> dict[str, float]:
        """About 1 for a kind that the text plainly is, and about 0 for the others."""
        meanings = self._embedder.embed([text]) if self._embedder else None
        [features] = self._features([_terms(text)], meanings)
        present = features.nonzero()
        return dict(zip(self.names, map(float, features[present] @ self._weights[present]), strict=True))

    def _features(self, texts: list[dict[str, float]], meanings: Vectors | None) -> Vectors:
        words = np.zeros((len(texts), len(self._columns)), dtype=np.float32)
        cues = np.zeros((len(texts), len(self._cues)), dtype=np.float32)
        for row, terms in enumerate(texts):
            for term in terms.keys() & self._columns.keys():
                words[row, self._columns[term]] = terms[term] * self._rarity[self._columns[term]]
            for column, known in enumerate(self._cues):
                if found := sorted(terms[cue] for cue in known & terms.keys()):
                    cues[row, column] = found[-1] + 0.3 * sum(found[:-1])
        views = [CUE_WEIGHT * np.minimum(cues, 1.5), WORD_WEIGHT * _unit(words)]
        if meanings is not None:
            views.append(MEANING_WEIGHT * _unit(meanings - self._centre))
        return np.hstack(views, dtype=np.float32)


def _terms(text: str) -> dict[str, float]:
    """Runs of up to four words in their base forms, the weightiest right after the company's name."""
    words = _words(text)
    first = words.index("company") + 1 if "company" in words else 0
    terms: dict[str, float] = {}
    for index, word in enumerate(words):
        weight = FADING ** (index - first) if index >= first else FADING ** (index + 1)
        for term in (base_form(word), *(" ".join(words[index : index + length]) for length in (1, 2, 3, 4))):
            terms[term] = max(terms.get(term, 0), weight)
    return terms


def _words(text: str) -> list[str]:
    """Nouns in -ing keep their ending, since "pricing" and "funding" say more than "price" and "fund"."""
    text = PROGRESSIVE.sub(lambda found: base_form(found[1]), text)
    text = PLACE.sub("place", MONEY.sub(" money ", text)).replace(COMPANY, "company")
    words = (
        word if word.endswith("ing") or word in word_list("passives") else base_form(word)
        for word in re.findall(r"[^\W_]+", BUY_BACK.sub("buyback", text.casefold()))
    )
    return [
        word for word in words if word == "now" or not (word in ("the", "s") or word in word_list("adverbs"))
    ]


def _unit(rows: Vectors) -> Vectors:
    unit: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
    return unit


@cache
def _examples() -> dict[str, tuple[list[set[str]], list[str]]]:
    """Each kind's groups of cues, and its sentences."""
    examples = {}
    for path in sorted(EXAMPLES.glob("*.txt")):
        cues, _, sentences = path.read_text("utf-8").partition("\n\n")
        groups = re.split(r"(?m)^(?:strong|weak):", cues)[1:]
        terms = [{" ".join(_words(cue)) for cue in group.split(",")} for group in groups]
        examples[path.stem] = terms, sentences.splitlines()
    return examples


def _example_vectors(embedder: Embedder, texts: list[str], folder: Path | None) -> Vectors:
    """Embedded once for each model. A damaged file is made again."""
    if folder is None:
        return embedder.embed(texts)
    path = folder / f"examples-{digest(embedder.name, *texts)}.npz"
    with contextlib.suppress(Exception), np.load(path) as kept:
        return np.array(kept["vectors"], dtype=np.float32)
    vectors = embedder.embed(texts)
    folder.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.npz")
    np.savez(draft, vectors=vectors)
    draft.replace(path)
    return vectors
