"""Semantic similarity through Chroma. Only texts that a search has left over are ever embedded."""

import logging
import shutil
import threading
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from rivalbrief.domain.base import digest
from rivalbrief.domain.errors import ServiceError
from rivalbrief.models.protocols import Embedder
from rivalbrief.net.failures import service_error
from rivalbrief.workspace.folder import Workspace

BATCH = 1_000

log = logging.getLogger(__name__)


class VectorIndex:
    """Vectors by content hash, in one collection for each embedding model. Opened on first use.

    The embedded store is unsafe across processes, so a process that finds it in use keeps its vectors in
    memory. The store is a cache: that costs some embedding and loses nothing.
    """

    def __init__(self, workspace: Workspace, embedder: Embedder) -> None:
        self._embedder = embedder
        self._url = workspace.settings.embeddings.chroma_url
        self._folder = workspace.cache / "chroma"
        self._owner = FileLock(workspace.cache / "chroma.lock", thread_local=False)
        self._lock = threading.Lock()
        self._client: Any = None
        self._collection: Any = None

    def similarities(self, query: str, texts: Sequence[str]) -> list[float]:
        """The cosine of each text to the query."""
        by_id = {digest(text): text for text in texts}
        vector = self._embedder.embed([query])
        with self._lock:
            try:
                cosines = self._query(vector, by_id)
            except (ServiceError, KeyboardInterrupt):
                raise
            except BaseException as error:  # a damaged store can panic in Chroma's Rust code
                if self._url:
                    raise service_error(f"Chroma at {self._url}", RuntimeError(error)) from error
                if not self._owner.is_locked:
                    raise
                log.warning("The vector cache in %s was damaged and is being rebuilt.", self._folder)
                self._disconnect()
                shutil.rmtree(self._folder)
                cosines = self._query(vector, by_id)
        return [cosines[digest(text)] for text in texts]

    def close(self) -> None:
        self._disconnect()
        self._owner.release(force=True)

    def _query(self, vector: Any, texts: dict[str, str]) -> dict[str, float]:
        collection = self._open()
        cosines: dict[str, float] = {}
        everything = list(texts)
        for first in range(0, len(everything), BATCH):
            ids = everything[first : first + BATCH]
            if missing := sorted(set(ids) - set(collection.get(ids, include=[])["ids"])):
                collection.upsert(missing, embeddings=self._embedder.embed([texts[each] for each in missing]))
            found = collection.query(vector, ids=ids, n_results=len(ids), include=["distances"])
            cosines |= dict.fromkeys(ids, 0.0)  # the index is approximate, and may leave out the farthest
            cosines |= {id_: 1 - far for id_, far in zip(found["ids"][0], found["distances"][0], strict=True)}
        return cosines

    def _open(self) -> Any:
        if self._collection is None:
            self._client = self._connect()
            self._collection = self._client.get_or_create_collection(
                f"rivalbrief-{digest(self._embedder.name)}",
                embedding_function=None,
                configuration={"hnsw": {"space": "cosine"}},
            )
        return self._collection

    def _connect(self) -> Any:
        import chromadb
        from chromadb.config import Settings

        settings = Settings(anonymized_telemetry=False, _env_file=None)
        if self._url:
            url = urlsplit(self._url)
            secure = url.scheme == "https"
            port = url.port or (443 if secure else 80)
            return chromadb.HttpClient(url.hostname or "", port, secure, settings=settings)
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._owner.acquire(blocking=False)
        except Timeout:
            log.warning("Another run is using the vector cache, so this one keeps its vectors in memory.")
            return chromadb.EphemeralClient(settings)
        return chromadb.PersistentClient(self._folder, settings)

    def _disconnect(self) -> None:
        if self._client is not None:
            self._client.close()
        self._client = self._collection = None
