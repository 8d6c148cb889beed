"""Settings for embeddings."""

from rivalbrief.workspace.settings.section import Section


class EmbeddingSettings(Section):
    """The model behind semantic search."""

    model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face repository or a folder with an ONNX model, or `none` for keywords alone."""
    chroma_url: str = ""
    """A Chroma server to use instead of the embedded store."""
