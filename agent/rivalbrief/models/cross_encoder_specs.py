"""Which cross-encoders are used. Each bundled graph fits exactly the weights of its revision."""

from pathlib import Path
from typing import NamedTuple

GRAPHS = Path(__file__).with_name("graphs")


class Spec(NamedTuple):
    repo: str
    revision: str
    graph: Path
    sha256: str
    """Of the graph, which was exported by torch 2.13.0 at ONNX opset 17."""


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
