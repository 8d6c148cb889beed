"""Fine-tunes the article encoder on the labelled articles, and exports it to ONNX.

    python -m benchmarks.fit.encoder ARTICLES [--held-out FILE]

ARTICLES is a folder that holds the labelled articles, as JSON lines and feeds. A teacher, too large to ship,
learns from the labels, and the encoder learns from both the labels and the teacher's scores. A quarter of the
companies are held out until a last pass, so that their scores can be used to choose thresholds.
It needs the `fit` extra, and about 90 minutes of one core that computes in bfloat16.
"""

import argparse
import gzip
import json
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.fit.data import named_pairs
from benchmarks.fit.encoder_examples import (
    BATCH,
    UNKNOWN,
    Example,
    batches_of,
    examples_of,
    unlabelled_parts,
    without_held_out,
)
from benchmarks.fit.network import Base, Network, export
from rivalbrief.classify.encoder import LONGEST_TOKENS, MODEL, OUTPUTS, TOKENIZER

# The two share a tokenizer.
TEACHER = Base(
    "intfloat/e5-base-v2", "f52bf8ec8c7124536f0efb74aca902b2995e5bcd", layers=12, frozen=4, word_step=0.1
)
STUDENT = Base(
    "intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52", layers=10, frozen=2, word_step=0.8
)
TEACHERS_TOKENS = 56
TEACHERS_RATE, FIRST_RATE, LAST_RATE = 6e-5, 1.3e-4, 5e-5
FIRST_PASSES = 3
INVENTED_LATER = 0.25  # of their rate, in a last pass: real articles are labelled a little differently
TEACHERS_SHARE = 0.6  # of the loss, where there is a label too
QUESTION_WEIGHTS = (1.0, 2.0, 1.0, 1.0, 0.8)  # in the order of an example's targets
HEAD_BOOST = 10
WARM_UP = 0.08
SMOOTHING = 0.03  # the labels are a model's, and some are wrong


def load_tokenizer(longest: int) -> Tokenizer:
    """Load the pretrained models' tokenizer, set to cut a text at `longest` tokens."""
    tokenizer = Tokenizer.from_file(STUDENT.file("tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(longest)
    return tokenizer


def scores_of(network: Network, batch: Sequence[Example]) -> Tensor:
    """Run a network over a padded batch. A text that is too long for it is cut before its closing token."""
    last = len(network.positions) - 1
    texts = [torch.cat([example.ids[:-1][:last], example.ids[-1:]]) for example in batch]
    ids, lengths = pad_sequence(texts, batch_first=True), torch.tensor(list(map(len, texts)))
    with torch.autocast("cpu", torch.bfloat16):
        scores: Tensor = network(ids, torch.arange(ids.shape[1]) < lengths[:, None])
    return scores


@torch.no_grad()
def scored_by(network: Network, examples: Sequence[Example]) -> list[tuple[Example, Tensor]]:
    """Return the examples, shortest first, each with a network's scores."""
    ordered = sorted(examples, key=lambda example: len(example.ids))
    batches = (ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH))
    return [scored for batch in batches for scored in zip(batch, scores_of(network, batch), strict=True)]


def label_losses(scores: Tensor, targets: Tensor) -> Tensor:
    """Return the loss of each answer that the labels give, for each example."""
    smoothed = targets[:, :3] * (1 - SMOOTHING) + SMOOTHING / 2
    questions = functional.binary_cross_entropy_with_logits(scores[:, :3], smoothed, reduction="none")
    weight = (2 + scores[:, 3] - targets[:, 3]) ** 2
    kind = functional.cross_entropy(
        scores[:, 4:], targets[:, 4].long(), ignore_index=UNKNOWN, reduction="none", label_smoothing=SMOOTHING
    )
    return torch.column_stack([questions, weight, kind]) * (targets != UNKNOWN)


def teacher_losses(scores: Tensor, taught: Tensor) -> Tensor:
    """Return how far each answer is from the teacher's. Type and weight count as far as it sees an event."""
    chances = taught[:, :3].sigmoid()
    questions = functional.binary_cross_entropy_with_logits(scores[:, :3], chances, reduction="none")
    weight = (scores[:, 3] - taught[:, 3]) ** 2
    kind = functional.cross_entropy(scores[:, 4:], taught[:, 4:].softmax(dim=1), reduction="none")
    is_event = chances[:, 1].sqrt()
    return torch.column_stack([questions, weight * is_event, kind * is_event])


def loss_of(network: Network, batch: Sequence[Example]) -> Tensor:
    """Add up a batch's losses against its labels and, if it has them, the teacher's scores."""
    scores = scores_of(network, batch)
    losses = label_losses(scores, torch.stack([example.targets for example in batch]))
    if taught := [example.taught for example in batch if example.taught is not None]:
        losses = losses.lerp(teacher_losses(scores, torch.stack(taught)), TEACHERS_SHARE)
    return (losses * torch.tensor(QUESTION_WEIGHTS)).sum() / BATCH


def train(network: Network, passes: Sequence[Sequence[Example]], rate: float) -> None:
    """Train on each list of examples in turn, with a rate that rises briefly and then falls to zero."""
    chance = random.Random(0)
    batches = [batch for examples in passes for batch in batches_of(examples, chance)]
    groups = [
        {"params": network.layers.parameters(), "lr": rate},
        {"params": network.head.parameters(), "lr": rate * HEAD_BOOST},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    steps = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP * steps), (1 - step / steps) / (1 - WARM_UP))
    )
    network.train()
    for step, batch in enumerate(batches):
        loss = loss_of(network, batch)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 25 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.2f}", flush=True)
    network.eval()


def mostly_real(examples: Sequence[Example]) -> list[Example]:
    """Return the examples with the invented ones made rarer."""
    return [
        example._replace(rate=example.rate * INVENTED_LATER) if example.is_invented else example
        for example in examples
    ]


def trained_teacher(examples: Sequence[Example]) -> Network:
    """Train the teacher on the labels of the companies that are not held out."""
    torch.manual_seed(0)
    teacher, kept = Network(TEACHER, len(OUTPUTS), TEACHERS_TOKENS), without_held_out(examples)
    train(teacher, [kept, mostly_real(kept)], TEACHERS_RATE)
    return teacher


def first_passes(examples: Sequence[Example]) -> Network:
    """Train the encoder on the companies that are not held out."""
    torch.manual_seed(0)
    network, kept = Network(STUDENT, len(OUTPUTS), LONGEST_TOKENS), without_held_out(examples)
    train(network, [kept] + [mostly_real(kept)] * (FIRST_PASSES - 1), FIRST_RATE)
    return network


def last_pass(network: Network, examples: Sequence[Example]) -> None:
    """Train the encoder on every company, with more of those that were held out."""
    weighted = [
        example._replace(rate=example.rate * (2 if example.is_held_out else 0.5))
        for example in mostly_real(examples)
    ]
    train(network, [weighted], LAST_RATE)


def write_held_out(network: Network, examples: Sequence[Example], path: Path) -> None:
    """Write each held-out label with a network's scores, as JSON lines."""
    with path.open("w", encoding="utf-8") as file:
        for example, values in scored_by(network, [example for example in examples if example.is_held_out]):
            scores = dict(zip(OUTPUTS, values.tolist(), strict=True))
            scores["weight"] += 2
            row = example.pair.label | {"cases": example.pair.document.source, "scores": scores}
            print(json.dumps(row), file=file)


def save(network: Network) -> None:
    """Write the encoder and its tokenizer to the package's weights."""
    export(network, MODEL)
    TOKENIZER.write_bytes(gzip.compress(load_tokenizer(LONGEST_TOKENS).to_str().encode(), mtime=0))


def main() -> None:
    """Train the teacher and then the encoder, and save the encoder."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--held-out", type=Path, metavar="FILE", help="write the held-out scores here")
    options = parser.parse_args()
    tokenizer = load_tokenizer(TEACHERS_TOKENS)
    labelled = examples_of(named_pairs(options.articles), tokenizer)
    scored = scored_by(trained_teacher(labelled), [*labelled, *unlabelled_parts(labelled, tokenizer)])
    examples = [example._replace(taught=scores) for example, scores in scored]
    network = first_passes(examples)
    if options.held_out:
        write_held_out(network, labelled, options.held_out)
    last_pass(network, examples)
    save(network)


if __name__ == "__main__":
    main()
