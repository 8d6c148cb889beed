"""Fine-tunes the article encoder on the labelled articles, and exports it to ONNX.

    python -m benchmarks.fit.encoder ARTICLES [--held-out FILE]

ARTICLES is a folder that holds the labelled articles, as JSON lines and feeds. A quarter of the companies
are held out of the first passes, so that their scores can be used to choose thresholds. A last pass learns
from every company. It needs the `fit` extra, and about 20 minutes of one core.
"""

import argparse
import gzip
import json
import random
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.fit.data import Pair, named_pairs
from benchmarks.fit.network import Network, base_file, export
from rivalbrief.classify.encoder import LONGEST_TOKENS, MODEL, OUTPUTS, TOKENIZER, TYPES, encoder_text
from rivalbrief.classify.features import article_features

# How often a row of each file is seen in one pass.
RATES = {
    "b2b": 1.0,
    "posts": 1.0,
    "newsrooms": 0.5,
    "journalism": 0.6,
    "press_releases": 0.5,
    "invented": 0.6,
    "invented_b2b": 1.5,
}
MOST_POSTS = 50  # of one company and relation in a pass, so that no company's style is learned
FOLDS = 4
FIRST_PASSES = 3
BATCH = 24
BATCHES_SORTED_TOGETHER = 16
FIRST_RATE = 2e-4
LAST_RATE = 1e-4
HEAD_BOOST = 10
WARM_UP = 0.08
SMOOTHING = 0.03  # the labels are a model's, and some are wrong
UNKNOWN = -1


class Example(NamedTuple):
    """A labelled pair, ready for the layers that are trained."""

    pair: Pair
    states: Tensor
    """The output of the frozen layers."""
    targets: Tensor
    """Subject, development, trouble, weight and the number of the type. Any may be `UNKNOWN`."""
    rate: float
    """How often it is seen in one pass."""


def is_held_out(pair: Pair) -> bool:
    """Return whether a pair's company is kept out of the first passes."""
    return zlib.crc32(pair.group.encode()) % FOLDS == 0


def targets_of(label: dict[str, Any], own: bool) -> Tensor:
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


def load_tokenizer() -> Tokenizer:
    """Load the pretrained model's tokenizer, set to cut long texts."""
    tokenizer = Tokenizer.from_file(base_file("tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(LONGEST_TOKENS)
    return tokenizer


@torch.no_grad()
def examples_of(pairs: Sequence[Pair], network: Network, tokenizer: Tokenizer) -> list[Example]:
    """Run the frozen layers over each pair. Namesakes are left out, since the encoder sees no name."""
    posts = Counter((pair.group, pair.label["relation"]) for pair in pairs if pair.label.get("own"))
    examples = []
    for pair in pairs:
        if pair.label["relation"] == "namesake":
            continue
        article = article_features(pair.competitor, pair.document)
        ids = tokenizer.encode(encoder_text(article.summary, article.own)).ids
        states = network.lower(torch.tensor([ids]))[0].half()
        rate = RATES[pair.document.source]
        if pair.label.get("own"):
            rate *= min(1, MOST_POSTS / posts[pair.group, pair.label["relation"]])
        examples.append(Example(pair, states, targets_of(pair.label, article.own), rate))
    return examples


def batches_of(examples: Sequence[Example], chance: random.Random) -> list[list[Example]]:
    """Draw one pass over the examples, in batches of about equal length."""
    drawn = [example for example in examples for _ in range(int(example.rate + chance.random()))]
    chance.shuffle(drawn)
    batches = []
    for start in range(0, len(drawn), BATCH * BATCHES_SORTED_TOGETHER):
        group = drawn[start : start + BATCH * BATCHES_SORTED_TOGETHER]
        group.sort(key=lambda example: len(example.states))
        batches += [group[first : first + BATCH] for first in range(0, len(group), BATCH)]
    chance.shuffle(batches)
    return batches


def scores_of(network: Network, batch: Sequence[Example]) -> Tensor:
    """Run the trained layers over a padded batch."""
    states = pad_sequence([example.states for example in batch], batch_first=True).float()
    lengths = torch.tensor([len(example.states) for example in batch])
    return network.upper(states, torch.arange(states.shape[1]) < lengths[:, None])


def loss_of(scores: Tensor, targets: Tensor) -> Tensor:
    """Add up the losses of every answer that the labels give."""
    known = targets != UNKNOWN
    smoothed = targets[:, :3] * (1 - SMOOTHING) + SMOOTHING / 2
    questions = functional.binary_cross_entropy_with_logits(scores[:, :3], smoothed, reduction="none")
    weight = (2 + scores[:, 3] - targets[:, 3]) ** 2
    kind = functional.cross_entropy(
        scores[:, 4:], targets[:, 4].long(), ignore_index=UNKNOWN, reduction="none", label_smoothing=SMOOTHING
    )
    losses = torch.column_stack([questions, weight, kind]) * torch.tensor([1.0, 2.0, 1.0, 1.0, 0.8])
    return (losses * known).sum() / BATCH


def train(network: Network, batches: Sequence[Sequence[Example]], rate: float) -> None:
    """Train on the batches in order, with a rate that rises briefly and then falls to zero."""
    groups = [
        {"params": network.trained.parameters(), "lr": rate},
        {"params": network.head.parameters(), "lr": rate * HEAD_BOOST},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    steps = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP * steps), (1 - step / steps) / (1 - WARM_UP))
    )
    network.train()
    for step, batch in enumerate(batches):
        loss = loss_of(scores_of(network, batch), torch.stack([example.targets for example in batch]))
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 25 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.2f}", flush=True)
    network.eval()


def first_passes(network: Network, examples: Sequence[Example]) -> None:
    """Train on the companies that are not held out."""
    chance = random.Random(0)
    torch.manual_seed(0)
    kept = [example for example in examples if not is_held_out(example.pair)]
    train(network, [batch for _ in range(FIRST_PASSES) for batch in batches_of(kept, chance)], FIRST_RATE)


def last_pass(network: Network, examples: Sequence[Example]) -> None:
    """Train on every company, with more of those that were held out."""
    torch.manual_seed(1)
    weighted = [
        example._replace(rate=example.rate * (2 if is_held_out(example.pair) else 0.6))
        for example in examples
    ]
    train(network, batches_of(weighted, random.Random(1)), LAST_RATE)


@torch.no_grad()
def write_held_out(network: Network, examples: Sequence[Example], path: Path) -> None:
    """Write each held-out label with the encoder's scores, as JSON lines."""
    with path.open("w", encoding="utf-8") as file:
        for example in examples:
            if is_held_out(example.pair):
                scores = dict(zip(OUTPUTS, scores_of(network, [example])[0].tolist(), strict=True))
                scores["weight"] += 2
                row = example.pair.label | {"cases": example.pair.document.source, "scores": scores}
                print(json.dumps(row), file=file)


def new_network() -> Network:
    """Build the pretrained network with a fresh head."""
    torch.manual_seed(0)
    return Network(len(OUTPUTS), LONGEST_TOKENS).eval()


def save(network: Network, tokenizer: Tokenizer) -> None:
    """Write the network and its tokenizer to the package's weights."""
    export(network, MODEL)
    TOKENIZER.write_bytes(gzip.compress(tokenizer.to_str().encode(), mtime=0))


def main() -> None:
    """Train the encoder and save it."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--held-out", type=Path, metavar="FILE", help="write the held-out scores here")
    options = parser.parse_args()
    network, tokenizer = new_network(), load_tokenizer()
    examples = examples_of(named_pairs(options.articles), network, tokenizer)
    first_passes(network, examples)
    if options.held_out:
        write_held_out(network, examples, options.held_out)
    last_pass(network, examples)
    save(network, tokenizer)


if __name__ == "__main__":
    main()
