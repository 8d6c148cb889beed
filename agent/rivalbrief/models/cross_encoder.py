"""Runs the entailment model and the reranker without torch: a bundled graph with the publisher's weights."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.models.embeddings import model_file
from rivalbrief.models.sessions import open_session

GRAPHS = Path(__file__).with_name("graphs")
MAX_TOKENS = 384
INSTALL = 'Install it from the checkout with: pip install ".[checker]"'
LOADING = threading.Lock()


class Spec(NamedTuple):
    """Where a cross-encoder's weights are, and the bundled graph that fits exactly that revision."""

    repo: str
    revision: str
    graph: Path
    sha256: str
    """The checksum of the graph, which was exported by torch 2.13.0 at ONNX opset 17."""


ENTAILMENT = Spec(
    "cross-encoder/nli-deberta-v3-small",
    "fa2804872c3b4bd748f38c0185cc85775361e735",
    GRAPHS / "entailment.onnx",
    "7b4eec075698ed1bd96edbec81e3b361ba16c2751e247d24d361400eb6dfab4b",
)
RERANKER = Spec(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    GRAPHS / "reranker.onnx",
    "3193dedda55265621f3d88b47d96a8cb740a63de46678e30e575c13344ac0ffb",
)


class CrossEncoder:
    """A model that scores a pair of texts. Safe to call from many threads; it runs two pairs at a time."""

    def __init__(self, spec: Spec) -> None:
        import onnxruntime
        from safetensors import safe_open
        from tokenizers import Tokenizer

        path = model_file(spec.repo, "model.safetensors", spec.revision)
        with safe_open(path, "numpy") as weights:
            names = weights.keys()
            vocabulary = next(name for name in names if name.endswith("word_embeddings.weight"))
            layers = {
                f"model.{name}": onnxruntime.OrtValue.ortvalue_from_numpy(weights.get_tensor(name))
                for name in names
                if name != vocabulary and not name.endswith("position_ids")
            }
        options = onnxruntime.SessionOptions()
        options.enable_cpu_mem_arena = False
        options.add_external_initializers(list(layers), list(layers.values()))
        self._session = open_session(spec.graph, options)
        layers.clear()  # the session has its own copy
        # Most of the weights are word vectors. They stay on disk, and only the rows in use are read.
        self._vocabulary = safe_open(path, "numpy").get_slice(vocabulary)  # type: ignore[no-untyped-call]
        self._tokenizer = Tokenizer.from_file(str(model_file(spec.repo, "tokenizer.json", spec.revision)))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._turns = threading.Semaphore(2)

    def logits(self, first: str, second: str) -> NDArray[np.float32]:
        """Return the model's raw scores for a pair of texts."""
        first, second = (text.encode("utf-8", "replace").decode() for text in (first, second))
        pair = self._tokenizer.encode(first, second)
        with self._turns:
            inputs = {
                "inputs_embeds": np.stack([self._vocabulary[row : row + 1] for row in pair.ids], axis=1),
                "attention_mask": np.array([pair.attention_mask], np.int64),
                "token_type_ids": np.array([pair.type_ids], np.int64),
            }
            feed = {expected.name: inputs[expected.name] for expected in self._session.get_inputs()}
            return np.asarray(self._session.run(None, feed)[0][0], np.float32)


class Reranker(CrossEncoder):
    """A cross-encoder that scores passages against a query."""

    def log_odds(self, query: str, passage: str) -> float:
        """Return the log-odds that a passage answers the query."""
        return float(self.logits(query, passage)[0])

    def scores(self, query: str, passages: Sequence[str]) -> list[float]:
        """Score how well each passage answers the query, from 0 to 1."""
        return [float(1 / (1 + np.exp(-self.logits(query, passage)[0]))) for passage in passages]


def checker_installed() -> bool:
    """Return whether the `checker` extra is installed."""
    return find_spec("safetensors") is not None


def load_entailment() -> CrossEncoder:
    """Load the entailment model, once per process.

    Raises `InputError` without the `checker` extra, and `ServiceError` if the weights cannot be had.
    """
    require_checker("The local entailment model")
    with LOADING:
        return _entailment()


def load_reranker() -> Reranker:
    """Load the reranker, once per process. Raises the same errors as `load_entailment`."""
    require_checker("[research] rerank")
    with LOADING:
        return _reranker()


def require_checker(feature: str) -> None:
    """Raise `InputError`, naming the feature that needs it, if the `checker` extra is not installed."""
    if not checker_installed():
        raise InputError(f"{feature} needs the checker extra. {INSTALL}")


@cache
def _entailment() -> CrossEncoder:
    with _explained(ENTAILMENT):
        return CrossEncoder(ENTAILMENT)


@cache
def _reranker() -> Reranker:
    with _explained(RERANKER):
        return Reranker(RERANKER)


@contextmanager
def _explained(spec: Spec) -> Iterator[None]:
    """Turn any failure to load a model into a `ServiceError`. The libraries share no exception type."""
    try:
        yield
    except ServiceError:
        raise
    except Exception as error:
        remedy = "delete it from the Hugging Face cache to have it fetched again"
        raise ServiceError(
            f"the model {spec.repo} cannot be loaded ({error}); {remedy}", "rejected"
        ) from error
