"""The article encoder as a torch network, and its export to ONNX.

It is a pretrained BERT model with one linear head. Only the upper layers are trained.
"""

import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx import numpy_helper
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

ATTENTION_HEADS = 12
NORM_EPSILON = 1e-12
WEIGHT_STEP = 0.27  # weights are rounded to this many standard deviations, so that they compress well
MOST_STEPS = 63  # seven bits, because eight can overflow on processors without VNNI
BASE_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "narrow_norm": "output.LayerNorm",
}


class Base(NamedTuple):
    """A pretrained model on Hugging Face, and how it is fine-tuned."""

    name: str
    revision: str
    layers: int
    """How many of its layers are kept, from the bottom."""
    frozen: int
    """How many of those are not trained."""
    word_step: float
    """Its word vectors are rounded to this many standard deviations."""

    def file(self, name: str) -> str:
        """Return the path of one of the model's files, downloading it if need be."""
        return hf_hub_download(self.name, name, revision=self.revision)


class Layer(nn.Module):
    """One transformer layer, with the pretrained weights of the layer that has this number."""

    def __init__(self, pretrained: dict[str, Tensor], number: int) -> None:
        super().__init__()
        inner_width, width = pretrained[f"encoder.layer.{number}.intermediate.dense.weight"].shape
        self.head_width = width // ATTENTION_HEADS
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.mix = nn.Linear(width, width)
        self.mix_norm = nn.LayerNorm(width, NORM_EPSILON)
        self.widen = nn.Linear(width, inner_width)
        self.narrow = nn.Linear(inner_width, width)
        self.narrow_norm = nn.LayerNorm(width, NORM_EPSILON)
        self.load_state_dict(
            {
                f"{name}.{part}": pretrained[f"encoder.layer.{number}.{base_name}.{part}"]
                for name, base_name in BASE_NAMES.items()
                for part in ("weight", "bias")
            }
        )

    def forward(self, states: Tensor, attended: Tensor | None = None) -> Tensor:
        """Transform the tokens' states. `attended` marks the tokens that are not padding."""
        by_head = (states.shape[0], -1, ATTENTION_HEADS, self.head_width)
        query, key, value = (
            projection(states).view(by_head).transpose(1, 2)
            for projection in (self.query, self.key, self.value)
        )
        # Written out, since torch's own attention takes twice as long to train on a CPU.
        affinities = query @ key.transpose(2, 3) * self.head_width**-0.5
        if attended is not None:
            affinities = affinities.masked_fill(~attended[:, None, None, :], -torch.inf)
        context = affinities.softmax(dim=-1) @ value
        states = self.mix_norm(states + self.mix(context.transpose(1, 2).flatten(2)))
        output: Tensor = self.narrow_norm(states + self.narrow(functional.gelu(self.widen(states))))
        return output


class Network(nn.Module):
    """Maps token ids to one score for each output."""

    def __init__(self, base: Base, outputs: int, longest_tokens: int) -> None:
        super().__init__()
        pretrained = load_file(base.file("model.safetensors"))
        words = pretrained["embeddings.word_embeddings.weight"]
        mean_word = words.mean(dim=0)
        self.word_step = base.word_step * float((words - mean_word).std())
        self.words = nn.Buffer(((words - mean_word) / self.word_step).round().clamp(-127, 127).to(torch.int8))
        self.positions = nn.Buffer(
            pretrained["embeddings.position_embeddings.weight"][:longest_tokens]
            + pretrained["embeddings.token_type_embeddings.weight"][0]
            + mean_word
        )
        self.norm = nn.LayerNorm(words.shape[1], NORM_EPSILON).requires_grad_(False)
        self.norm.load_state_dict(
            {part: pretrained[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")}
        )
        self.layers = nn.ModuleList(Layer(pretrained, number) for number in range(base.layers))
        self.layers[: base.frozen].requires_grad_(False)
        self.head = nn.Linear(words.shape[1], outputs)

    def forward(self, ids: Tensor, attended: Tensor | None = None) -> Tensor:
        """Score the mean of the tokens' last states. `attended` marks the tokens that are not padding."""
        vectors = functional.embedding(ids, self.words).float() * self.word_step
        states = self.norm(vectors + self.positions[: ids.shape[1]])
        for layer in self.layers:
            states = layer(states, attended)
        if attended is None:
            pooled = states.mean(dim=1)
        else:
            pooled = (states * attended[:, :, None]).sum(dim=1) / attended.sum(dim=1, keepdim=True)
        scores: Tensor = self.head(functional.dropout(pooled, 0.1, self.training)).float()
        return scores


def export(network: Network, path: Path) -> None:
    """Write the network as a gzipped, quantised ONNX model that scores one text at a time."""
    with tempfile.TemporaryDirectory() as folder:
        exact, quantised = Path(folder, "exact.onnx"), Path(folder, "quantised.onnx")
        torch.onnx.export(
            network.eval(),
            (torch.ones(1, 8, dtype=torch.int64),),
            exact,
            input_names=["ids"],
            output_names=["scores"],
            dynamic_axes={"ids": {1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )
        quantize_dynamic(exact, quantised, ["MatMul"], per_channel=True, reduce_range=True)
        model = onnx.load(quantised)
        _round_coarsely(model, onnx.load(exact))
    # Weights hold no repeated runs, so Huffman coding alone gives the smallest gzip file.
    compressor = zlib.compressobj(wbits=31, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    path.write_bytes(compressor.compress(model.SerializeToString()) + compressor.flush())


def _round_coarsely(quantised: onnx.ModelProto, exact: onnx.ModelProto) -> None:
    """Quantise each matrix again in steps of `WEIGHT_STEP`, which leaves four bits a weight to store."""
    tensors = {tensor.name: tensor for tensor in quantised.graph.initializer}
    for original in exact.graph.initializer:
        if f"{original.name}_quantized" in tensors:
            weights = numpy_helper.to_array(original)
            steps = np.maximum(WEIGHT_STEP * weights.std(), abs(weights).max(axis=0) / MOST_STEPS)
            for suffix, values in (("quantized", np.rint(weights / steps).astype(np.int8)), ("scale", steps)):
                name = f"{original.name}_{suffix}"
                tensors[name].CopyFrom(numpy_helper.from_array(values, name))
