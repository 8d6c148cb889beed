"""The article encoder as a torch network, and its export to ONNX.

It is the first five layers of all-MiniLM-L6-v2 with one linear head. Only the upper layers are trained.
"""

import tempfile
import zlib
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BASE_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
WIDTH = 384
INNER_WIDTH = 1536
ATTENTION_HEADS = 12
LAYERS = 5
FROZEN_LAYERS = 2
NORM_EPSILON = 1e-12
WORD_STEP = 0.45  # word vectors are rounded to this many standard deviations, so that they compress well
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


def base_file(name: str) -> str:
    """Return the path of one file of the pretrained model, downloading it if need be."""
    return hf_hub_download(BASE_MODEL, name, revision=BASE_REVISION)


class Layer(nn.Module):
    """One transformer layer, with the pretrained weights of the layer that has this number."""

    def __init__(self, pretrained: dict[str, Tensor], number: int) -> None:
        super().__init__()
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.mix_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.widen = nn.Linear(WIDTH, INNER_WIDTH)
        self.narrow = nn.Linear(INNER_WIDTH, WIDTH)
        self.narrow_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.load_state_dict(
            {
                f"{name}.{part}": pretrained[f"encoder.layer.{number}.{base_name}.{part}"]
                for name, base_name in BASE_NAMES.items()
                for part in ("weight", "bias")
            }
        )

    def forward(self, states: Tensor, attended: Tensor | None = None) -> Tensor:
        """Transform the tokens' states. `attended` marks the tokens that are not padding."""
        by_head = (states.shape[0], -1, ATTENTION_HEADS, WIDTH // ATTENTION_HEADS)
        query, key, value = (
            projection(states).view(by_head).transpose(1, 2)
            for projection in (self.query, self.key, self.value)
        )
        mask = None if attended is None else attended[:, None, None, :]
        context = functional.scaled_dot_product_attention(query, key, value, mask)
        states = self.mix_norm(states + self.mix(context.transpose(1, 2).flatten(2)))
        output: Tensor = self.narrow_norm(states + self.narrow(functional.gelu(self.widen(states))))
        return output


class Network(nn.Module):
    """Maps token ids to one score for each output."""

    def __init__(self, outputs: int, longest_tokens: int) -> None:
        super().__init__()
        pretrained = load_file(base_file("model.safetensors"))
        words = pretrained["embeddings.word_embeddings.weight"]
        self.word_step = WORD_STEP * float(words.std())
        self.words = nn.Buffer((words / self.word_step).round().clamp(-127, 127).to(torch.int8))
        self.positions = nn.Buffer(
            pretrained["embeddings.position_embeddings.weight"][:longest_tokens]
            + pretrained["embeddings.token_type_embeddings.weight"][0]
        )
        self.norm = nn.LayerNorm(WIDTH, NORM_EPSILON).requires_grad_(False)
        self.norm.load_state_dict(
            {part: pretrained[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")}
        )
        layers = [Layer(pretrained, number) for number in range(LAYERS)]
        self.frozen = nn.Sequential(*layers[:FROZEN_LAYERS]).requires_grad_(False)
        self.trained = nn.ModuleList(layers[FROZEN_LAYERS:])
        self.head = nn.Linear(WIDTH, outputs)

    def lower(self, ids: Tensor) -> Tensor:
        """Run the frozen layers, whose output is the same in every pass over the examples."""
        vectors = functional.embedding(ids, self.words).float() * self.word_step
        states: Tensor = self.frozen(self.norm(vectors + self.positions[: ids.shape[1]]))
        return states

    def upper(self, states: Tensor, attended: Tensor | None = None) -> Tensor:
        """Run the trained layers, and score the mean of the tokens' states."""
        for layer in self.trained:
            states = layer(states, attended)
        if attended is None:
            pooled = states.mean(dim=1)
        else:
            pooled = (states * attended[:, :, None]).sum(dim=1) / attended.sum(dim=1, keepdim=True)
        scores: Tensor = self.head(functional.dropout(pooled, 0.1, self.training))
        return scores

    def forward(self, ids: Tensor) -> Tensor:
        return self.upper(self.lower(ids))


def export(network: Network, path: Path) -> None:
    """Write the network as a gzipped ONNX model that scores one text at a time.

    Weights take seven bits, because eight can overflow on processors without VNNI.
    """
    from onnxruntime.quantization import quantize_dynamic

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
        # Weights hold no repeated runs, so Huffman coding alone gives the smallest gzip file.
        compressor = zlib.compressobj(wbits=31, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
        path.write_bytes(compressor.compress(quantised.read_bytes()) + compressor.flush())
