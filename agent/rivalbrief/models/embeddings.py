"""Turns text into vectors, with a local ONNX model or an OpenAI-compatible server."""

import logging
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import digest
from rivalbrief.models import Embedder, Vectors
from rivalbrief.models.sessions import open_session
from rivalbrief.net.failures import service_error
from rivalbrief.net.retry import with_retries
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.research import EmbeddingSettings
from rivalbrief.workspace.settings.schema import Settings

# The revision of the default model that the weights in classify/ were fitted to.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
LONGEST_TOKENS = 256
LONGEST_TEXT = 2_000  # characters; more than any model here reads, and cheap to tokenise
REMEMBERED = 20_000  # vectors kept in memory, about 30 MB
SERVER_BATCH = 64


def load_embedder(workspace: Workspace) -> Embedder | None:
    """Load the workspace's embedding model, or return None if it is turned off. Raises `ServiceError`."""
    settings = workspace.settings.embeddings
    if settings.model.casefold() in ("none", ""):
        return None
    if settings.base_url:
        return ServerEmbedder(workspace.settings)
    folder = workspace.root / Path(settings.model).expanduser()
    model = str(folder) if folder.is_dir() else settings.model
    revision = settings.revision or (REVISION if model == EmbeddingSettings().model else None)
    return _local(model_file(model, settings.file, revision), model_file(model, "tokenizer.json", revision))


def model_file(repo_or_folder: str, filename: str, revision: str | None = None) -> Path:
    """Return the path of a model's file: in a folder, in the Hugging Face cache, or downloaded to it."""
    folder = Path(repo_or_folder).expanduser()
    if folder.is_dir() or folder.is_absolute():
        if not (folder / filename).is_file():
            raise ServiceError(f"the model folder {folder} has no {filename}", "rejected")
        return folder / filename

    from huggingface_hub import try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(repo_or_folder, filename, revision=revision)
    except ValueError:
        problem = "is neither a folder nor a Hugging Face repository such as Xenova/all-MiniLM-L6-v2"
        raise ServiceError(f"the model {repo_or_folder!r} {problem}", "rejected") from None
    return Path(cached) if isinstance(cached, str) else _download(repo_or_folder, filename, revision)


def _download(repo: str, filename: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it warns of every retry and of no token
    try:
        return Path(hf_hub_download(repo, filename, revision=revision))
    except Exception as error:
        if isinstance(error, LocalEntryNotFoundError):
            cause = "it is not in the cache, and Hugging Face cannot be reached or does not serve it"
        else:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"Hugging Face answered HTTP {status}" if status else f"{type(error).__name__}: {error}"
        raise ServiceError(f"{filename} of the model {repo} cannot be had: {cause}", "refused") from error


class LocalEmbedder:
    """A sentence-transformers model in ONNX form, with mean pooling."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        try:
            self._session = open_session(model)
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
        except Exception as error:
            problem = f"the embedding model in {tokenizer.parent} does not load ({type(error).__name__})"
            raise ServiceError(f"{problem}. Replace or delete that folder", "garbage") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(LONGEST_TOKENS)
        self._inputs = [expected.name for expected in self._session.get_inputs()]
        self._vector = lru_cache(REMEMBERED)(self._compute)
        self.name = f"onnx-{digest(model.resolve(), model.stat().st_size, model.stat().st_mtime_ns)}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Embed texts one at a time: in a quantised model, a vector would depend on the rest of its batch."""
        return _unit_vectors([self._vector(_embeddable(text)) for text in texts])

    def _compute(self, text: str) -> Vectors:
        tokens = self._tokenizer.encode(text)
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs if name in known}
        output: Vectors = self._session.run(None, feed)[0][0]
        return output.mean(axis=0) if output.ndim == 2 else output


class ServerEmbedder:
    """An embedding model behind `POST /embeddings`. It is asked once on loading, so a fault shows early."""

    def __init__(self, settings: Settings) -> None:
        import httpx

        own, chat = settings.embeddings, settings.model
        base = own.base_url.rstrip("/")
        key = own.api_key or (chat.api_key if chat.base_url.rstrip("/") == base else None)
        headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        self._client = httpx.Client(headers=headers, timeout=settings.limits.timeout_seconds)
        self._url, self._model, self._limits = f"{base}/embeddings", own.model, settings.limits
        self._known: dict[str, Vectors] = {}
        self.name = f"server-{digest(base, own.model, self.embed(['ready']).shape[1])}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Embed texts, asking the server in batches for those that it has not embedded yet."""
        texts = [_embeddable(text) for text in texts]
        missing = [text for text in dict.fromkeys(texts) if text not in self._known]
        for start in range(0, len(missing), SERVER_BATCH):
            batch = missing[start : start + SERVER_BATCH]
            vectors = with_retries(partial(self._ask, batch), self._limits)
            self._known.update(zip(batch, vectors, strict=True))
        return _unit_vectors([self._known[text] for text in texts])

    def _ask(self, texts: list[str]) -> Vectors:
        try:
            response = self._client.post(self._url, json={"model": self._model, "input": texts})
            rows = sorted(response.raise_for_status().json()["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
            if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
                raise TypeError("not one vector for each text")
        except Exception as error:
            raise service_error(f"the embeddings server at {self._url}", error) from error
        return vectors


_local = lru_cache(2)(LocalEmbedder)


def _embeddable(text: str) -> str:
    return text[:LONGEST_TEXT].encode("utf-8", "replace").decode().strip() or "."


def _unit_vectors(rows: Sequence[Vectors]) -> Vectors:
    if not rows:
        return np.zeros((0, 0), dtype=np.float32)
    vectors = np.array(rows, dtype=np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return vectors
