"""Rebuild the weightless ONNX graphs in `agent/rivalbrief/models/graphs`. For maintainers only.

A graph fits one revision of its model, so run this after changing a revision in `cross_encoder_specs.py`.
It needs torch, transformers, onnx and onnxscript, which belong in an environment of their own:

    PYTHONPATH=agent python scripts/export_graphs.py
"""

import hashlib
import io

import onnx
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from rivalbrief.models.cross_encoder import ENTAILMENT, RERANKER, Spec

INPUTS = ["inputs_embeds", "attention_mask", "token_type_ids"]


class Logits(torch.nn.Module):
    """Takes word vectors, not ids, so that the vocabulary (most of the weights) can stay on disk."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(INPUTS, inputs, strict=True))).logits


def export(spec: Spec) -> None:
    model = AutoModelForSequenceClassification.from_pretrained(
        spec.repo, revision=spec.revision, attn_implementation="eager"
    )
    tokenizer = AutoTokenizer.from_pretrained(spec.repo, revision=spec.revision)
    sample = tokenizer(
        ["A man is eating pizza", "Hi"],
        ["A man eats", "Hello"],
        padding=True,
        return_token_type_ids=True,
        return_tensors="pt",
    )
    vectors = model.get_input_embeddings()(sample["input_ids"]).detach()
    full = io.BytesIO()
    torch.onnx.export(
        Logits(model).eval(),
        (vectors, sample["attention_mask"], sample["token_type_ids"]),
        full,
        input_names=INPUTS,
        output_names=["logits"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in INPUTS} | {"logits": {0: "batch"}},
        opset_version=17,
        dynamo=False,
        do_constant_folding=False,  # folding would lose the names of the weights
    )
    graph = onnx.load_from_string(full.getvalue())
    for tensor in graph.graph.initializer:
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="supplied_at_load")
    for node in graph.graph.node:  # these hold stack traces, with the paths of the exporting machine
        node.ClearField("doc_string")
        node.ClearField("metadata_props")
    spec.graph.write_bytes(graph.SerializeToString())
    checksum = hashlib.sha256(spec.graph.read_bytes()).hexdigest()
    print(f"Record in cross_encoder_specs.py: {spec.graph.name} {checksum}, torch {torch.__version__}")


if __name__ == "__main__":
    export(ENTAILMENT)
    export(RERANKER)
