"""Which cross-encoders are used. Each bundled graph fits exactly the weights of its revision."""

from pathlib import Path
from typing import NamedTuple

GRAPHS = Path(__file__).with_name("graphs")


class Spec(NamedTuple):
    repo: str
    revision: str
    graph: Path


ENTAILMENT = Spec(
    "cross-encoder/nli-deberta-v3-small",
    "fa2804872c3b4bd748f38c0185cc85775361e735",
    GRAPHS / "entailment.onnx",
)
RERANKER = Spec(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    GRAPHS / "reranker.onnx",
)
