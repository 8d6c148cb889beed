"""Prepares the article encoder's examples: their tokens, the answers that it should give, and batches."""

import random
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor

from benchmarks.fit.data import Pair
from rivalbrief.classify.encoder import TYPES, encoder_text
from rivalbrief.classify.features import article_features, is_own, mentions_in
from rivalbrief.domain.news import Document
from rivalbrief.text.sentences import opening_sentences

# How often a row of each file is seen in one pass.
RATES = {
    "b2b": 1.0,
    "posts": 1.0,
    "newsrooms": 0.5,
    "journalism": 1.0,
    "journalism_others": 1.0,
    "press_releases": 0.8,
    "invented": 0.6,
    "invented_b2b": 1.0,
    "invented_journalism": 0.8,
}
PART_RATE = 0.5  # how often a part of an article is seen, against the whole
MOST_POSTS = 50  # of one company and relation in a pass, so that no company's style is learned
FOLDS = 4
BATCH = 32
BATCHES_SORTED_TOGETHER = 8
UNKNOWN = -1


class Example(NamedTuple):
    """One text that the encoder learns from."""

    pair: Pair
    ids: Tensor
    targets: Tensor
    """Subject, development, trouble, weight and the number of the type. Any may be `UNKNOWN`."""
    rate: float
    """How often it is seen in one pass."""
    taught: Tensor | None = None
    """The teacher's scores."""

    @property
    def is_invented(self) -> bool:
        """Whether a model wrote its text."""
        return "url" not in self.pair.label

    @property
    def is_held_out(self) -> bool:
        """Whether its company is kept from the teacher and the first passes."""
        return not self.is_invented and zlib.crc32(self.pair.group.encode()) % FOLDS == 0


def examples_of(pairs: Sequence[Pair], tokenizer: Tokenizer) -> list[Example]:
    """Make an example of each pair. Namesakes are left out, since the encoder sees no name."""
    posts = Counter((pair.group, pair.label["relation"]) for pair in pairs if pair.label.get("own"))
    examples = []
    for pair in pairs:
        if pair.label["relation"] == "namesake":
            continue
        rate = RATES[pair.document.source]
        if pair.label.get("own"):
            rate *= min(1, MOST_POSTS / posts[pair.group, pair.label["relation"]])
        targets = _targets(pair.label, is_own(pair.competitor, pair.document))
        examples.append(Example(pair, _token_ids(pair, pair.document, tokenizer), targets, rate))
    return examples


def unlabelled_parts(examples: Sequence[Example], tokenizer: Tokenizer) -> Iterator[Example]:
    """Yield each real article's title alone, and its text without the title, for the teacher to judge."""
    for example in examples:
        competitor, whole, _ = example.pair
        sentences = opening_sentences(whole.text)
        if example.is_invented or not sentences:
            continue
        start, end = sentences[0]
        for change in ({"text": ""}, {"title": whole.text[start:end], "text": whole.text[end:]}):
            part = whole.model_copy(update=change)
            if is_own(competitor, part) or mentions_in(competitor, part):
                ids = _token_ids(example.pair, part, tokenizer)
                unknown = torch.full_like(example.targets, UNKNOWN)
                yield Example(example.pair, ids, unknown, example.rate * PART_RATE)


def without_held_out(examples: Sequence[Example]) -> list[Example]:
    """Return the examples whose article is labelled for no held-out company."""
    unseen = {example.pair.label["url"] for example in examples if example.is_held_out}
    return [example for example in examples if example.pair.label.get("url") not in unseen]


def batches_of(examples: Sequence[Example], chance: random.Random) -> list[list[Example]]:
    """Draw one pass over the examples, in batches of about equal length."""
    drawn = [example for example in examples for _ in range(int(example.rate + chance.random()))]
    chance.shuffle(drawn)
    batches = []
    for start in range(0, len(drawn), BATCH * BATCHES_SORTED_TOGETHER):
        group = drawn[start : start + BATCH * BATCHES_SORTED_TOGETHER]
        group.sort(key=lambda example: len(example.ids))
        batches += [group[first : first + BATCH] for first in range(0, len(group), BATCH)]
    chance.shuffle(batches)
    return batches


def _token_ids(pair: Pair, document: Document, tokenizer: Tokenizer) -> Tensor:
    article = article_features(pair.competitor, document)
    return torch.tensor(tokenizer.encode(encoder_text(article.summary, article.own)).ids)


def _targets(label: dict[str, Any], own: bool) -> Tensor:
    """Turn a label into the answers that the encoder should give."""
    about, event = label["relation"] != "mention", label["relation"] == "event"
    trouble = label.get("type") in ("incident", "legal") and label.get("trouble", True)
    answers = [
        UNKNOWN if own else about,
        event if about else UNKNOWN,
        trouble,
        label.get("weight", UNKNOWN) if event else UNKNOWN,
        TYPES.index(label["type"]) if event else UNKNOWN,
    ]
    return torch.tensor(answers, dtype=torch.float32)
