"""Scores an article's masked headline and opening with a small fine-tuned encoder.

`benchmarks.fit.encoder` makes its weights. It needs no download and no embedding model.
"""

import gzip
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rivalbrief.domain.loading import loaded_once
from rivalbrief.domain.scope import digest
from rivalbrief.models.sessions import open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

MODEL = Path(__file__).with_name("weights") / "encoder.onnx.gz"
TOKENIZER = MODEL.with_name("encoder_tokenizer.json.gz")
LONGEST_TOKENS = 48
ENCODERS_SHARE = 0.65  # of a score that the word models give too; chosen on held-out companies
TYPES = (
    "product", "pricing", "funding", "acquisition", "partnership", "customer", "leadership",
    "workforce", "results", "expansion", "legal", "incident", "other",
)  # fmt: skip
OUTPUTS = ("subject", "development", "trouble", "weight", *TYPES)


class EncoderScores(NamedTuple):
    """The encoder's scores for one article. Each supposes that the name means the company."""

    subject: float
    """The log-odds that the article is about the company. Not fitted for its own posts."""
    development: float
    """The log-odds that it tells a development, if it is about the company."""
    trouble: float
    """The log-odds that it tells of the company's own incident, or of legal action against it."""
    weight: float
    """From about 1 to 3, if it tells a development."""
    types: dict[str, float]
    """The logit of each type, if it tells a development."""


def encoder_text(summary: str, own: bool) -> str:
    """Mark a masked summary as the company's own post or as somebody else's report."""
    text = f"blog: {summary}" if own else f"news: {summary}"
    return text.encode("utf-8", "replace").decode()


@lru_cache(20_000)
def encoder_scores(summary: str, own: bool) -> EncoderScores:
    """Score one masked summary. In a quantised model, a batch would let texts affect each other."""
    session, tokenizer = _load()
    ids = np.array([tokenizer.encode(encoder_text(summary, own)).ids], dtype=np.int64)
    subject, development, trouble, weight, *types = session.run(None, {"ids": ids})[0][0].tolist()
    return EncoderScores(subject, development, trouble, 2 + weight, dict(zip(TYPES, types, strict=True)))


def blended(by_words: float, by_encoder: float) -> float:
    """Return the weighted mean of a word model's score and the encoder's."""
    return by_words + ENCODERS_SHARE * (by_encoder - by_words)


def encoder_edition() -> str:
    """Return an identifier that differs whenever the encoder's scores would."""
    files = [(path.stat().st_size, path.stat().st_mtime_ns) for path in (MODEL, TOKENIZER, Path(__file__))]
    return digest(files)


@loaded_once
def _load() -> tuple["InferenceSession", "Tokenizer"]:
    """Load the encoder and its tokenizer from `weights/`."""
    from tokenizers import Tokenizer

    session = open_session(gzip.decompress(MODEL.read_bytes()))
    return session, Tokenizer.from_str(gzip.decompress(TOKENIZER.read_bytes()).decode())
