"""Settings for embeddings."""

from pydantic import SecretStr

from rivalbrief.workspace.settings.section import Address, Section


class EmbeddingSettings(Section):
    """The model behind semantic search, telling namesakes apart, typing events and merging stories."""

    model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face repository or a folder with an ONNX model, a model at `base_url`, or `none`."""
    file: str = "onnx/model_quantized.onnx"
    """The ONNX file within that repository or folder. `tokenizer.json` must be there too."""
    revision: str = ""
    """The repository's commit, tag or branch. The default model is pinned; any other follows `main`."""
    base_url: Address = ""
    """An OpenAI-compatible server to ask instead, such as `http://localhost:11434/v1`."""
    api_key: SecretStr | None = None
    """That server's key. By default the chat model's, if both have the same `base_url`."""
    chroma_url: Address = ""
    """A Chroma server to use instead of the embedded store. It may have a path."""
