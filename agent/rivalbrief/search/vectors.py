"""Cuts articles into passages, and finds those nearest in meaning to a query through Chroma.

Only the passages that a search has to rank are ever embedded. Chroma also keeps the vectors of the other
pieces of articles that a question is compared with.
"""

import logging
import shutil
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from filelock import FileLock, Timeout

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Window, digest
from rivalbrief.models import Embedder, Vectors
from rivalbrief.net.failures import service_error
from rivalbrief.text.sentences import Span, sentence_spans
from rivalbrief.workspace.folder import Workspace

SHORTEST = 120  # characters; a shorter paragraph, such as a heading, joins the next
LONGEST = 400  # so that a passage's embedding keeps what it says
BATCH = 1_000  # passages embedded and stored at once
WORTH_STORING = 100  # texts; fewer are embedded sooner than Chroma is loaded
# How each collection is indexed. Texts are only fetched by id, and "l2" returns a vector exactly as it was.
INDEXES: dict[str, dict[str, object]] = {
    "passages": {"space": "cosine"},
    "texts": {"space": "l2", "ef_construction": 4, "max_neighbors": 4},
}

T = TypeVar("T")
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A span of a document's content."""

    document: Document
    start: int
    end: int
    text: str


def passages_of(document: Document) -> list[Excerpt]:
    """Cut a document into passages: its title, then runs of whole sentences that end with their paragraph."""
    content = document.content
    offset = len(content) - len(document.text)
    spans = [(0, len(document.title))] if document.title.strip() else []
    spans += [(start + offset, end + offset) for start, end in _runs(document.text)]
    return [Excerpt(document, start, end, content[start:end]) for start, end in spans]


def _runs(text: str) -> Iterator[Span]:
    run: Span | None = None
    for start, end in sentence_spans(text):
        if run and run[1] - run[0] >= SHORTEST and (end - run[0] > LONGEST or "\n" in text[run[1] : start]):
            yield run
            run = None
        run = (run[0] if run else start, end)
    if run:
        yield run


def cosines(embedder: Embedder, query: str, texts: Sequence[str]) -> list[float]:
    """Return the cosine between a query and each text, without storing a vector."""
    vectors = embedder.embed([query, *texts])
    return list(map(float, vectors[1:] @ vectors[0]))


class VectorIndex:
    """Stores passages' vectors in Chroma by company and date, without their text.

    Each embedding model has its own collections. The embedded store is unsafe across processes, so a process
    that finds it in use keeps its vectors in memory. The store is a cache: that costs some embedding and
    loses nothing.
    """

    def __init__(self, workspace: Workspace, embedder: Embedder) -> None:
        self._embedder = embedder
        self._url = workspace.settings.embeddings.chroma_url
        self._folder = workspace.cache / "chroma"
        self._owner = FileLock(workspace.cache / "chroma.lock", thread_local=False)
        self._lock = threading.Lock()
        self._client: Any = None
        self._collections: dict[str, Any] = {}

    def nearest(
        self,
        query: str,
        passages: Mapping[str, Sequence[Excerpt]],
        window: Window,
        most: int,
    ) -> dict[Excerpt, float]:
        """Return the `most` passages nearest to the query, each with its cosine, best first.

        `passages` is keyed by company name. Those that are undated or outside the window are never returned.
        """
        by_id = {
            _passage_id(company, passage): (company, passage)
            for company, own in passages.items()
            for passage in own
            if passage.document.published
        }
        if not by_id:
            return {}
        conditions: list[dict[str, Any]] = [
            {"company": {"$in": list(passages)}},
            {"day": {"$gte": window.start.toordinal()}},
            {"day": {"$lte": window.end.toordinal()}},
        ]
        vector = self._embedder.embed([query])
        found = self._guarded(partial(self._query, vector, by_id, {"$and": conditions}, most))
        distances = zip(found["ids"][0], found["distances"][0], strict=True)
        return {by_id[passage_id][1]: 1 - distance for passage_id, distance in distances}

    def vectors(self, texts: Collection[str]) -> dict[str, Vectors]:
        """Return each text's vector from Chroma, after storing those that it lacks under the text's hash.

        The result is empty for so few texts that Chroma is not worth loading.
        """
        if self._client is None and len(texts) < WORTH_STORING:
            return {}
        return self._guarded(partial(self._fetch, {digest(text): text for text in texts}))

    def check(self) -> None:
        """Raise `ServiceError` unless the store answers a query."""
        vector = self._embedder.embed(["a price cut"])
        self._guarded(lambda: self._open("passages").query(vector, n_results=1))

    def close(self) -> None:
        """Disconnect from Chroma, and let other processes use the embedded store."""
        self._disconnect()
        self._owner.release(force=True)

    def _query(
        self, vector: Vectors, passages: Mapping[str, tuple[str, Excerpt]], where: dict[str, Any], most: int
    ) -> Any:
        """Store the passages that Chroma lacks, then query among these passages alone.

        The store also holds articles that have since been changed or removed.
        """
        collection, ids = self._open("passages"), list(passages)
        missing = iter(sorted(passages.keys() - set(collection.get(ids, include=[])["ids"])))
        while batch := list(islice(missing, BATCH)):
            entries = [passages[passage_id] for passage_id in batch]
            collection.upsert(
                batch,
                embeddings=self._embedder.embed([passage.text for _, passage in entries]),
                metadatas=[_metadata(passage, company) for company, passage in entries],
            )
        most = min(len(ids), most)
        return collection.query(vector, ids=ids, where=where, n_results=most, include=["distances"])

    def _fetch(self, texts: Mapping[str, str]) -> dict[str, Vectors]:
        """Return the vectors of texts, which are given by id, and store those that had to be embedded."""
        collection, ids = self._open("texts"), iter(texts)
        vectors: dict[str, Vectors] = {}
        while batch := list(islice(ids, BATCH)):
            stored = collection.get(batch, include=["embeddings"])
            vectors.update(zip(stored["ids"], np.asarray(stored["embeddings"], np.float32), strict=True))
            if missing := [text_id for text_id in batch if text_id not in vectors]:
                embedded = self._embedder.embed([texts[text_id] for text_id in missing])
                collection.upsert(missing, embeddings=embedded)
                vectors.update(zip(missing, embedded, strict=True))
        return {text: vectors[text_id] for text_id, text in texts.items()}

    def _guarded(self, request: Callable[[], T]) -> T:
        """Make a request to Chroma under the lock. A damaged embedded store is rebuilt, and asked again."""
        with self._lock:
            try:
                return request()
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
                return request()

    def _open(self, kind: str) -> Any:
        if self._client is None:
            self._client = self._connect()
        if kind not in self._collections:
            self._collections[kind] = self._client.get_or_create_collection(
                f"rivalbrief-{kind}-{digest(self._embedder.name)}",
                embedding_function=None,
                configuration={"hnsw": dict(INDEXES[kind])},
            )
        return self._collections[kind]

    def _connect(self) -> Any:
        import chromadb
        from chromadb.api.shared_system_client import SharedSystemClient
        from chromadb.config import Settings

        settings = Settings(anonymized_telemetry=False, _env_file=None)
        if self._url:
            # Given a whole address, the client keeps its port and path.
            secure = self._url.startswith("https:")
            return chromadb.HttpClient(self._url.rstrip("/"), ssl=secure, settings=settings)
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._owner.acquire(blocking=False)
        except Timeout:
            log.warning("Another run is using the vector cache, so this one keeps its vectors in memory.")
            return chromadb.EphemeralClient(settings)
        try:
            return chromadb.PersistentClient(self._folder, settings)
        except BaseException:
            # Chroma would hand its half-started system to the next client of this folder.
            SharedSystemClient.clear_system_cache()
            raise

    def _disconnect(self) -> None:
        if self._client is not None:
            self._client.close()
        self._client, self._collections = None, {}


class PreloadedEmbedder:
    """An embedding model that already has some texts' vectors, and embeds only the others."""

    def __init__(self, embedder: Embedder, vectors: Mapping[str, Vectors]) -> None:
        self.name = embedder.name
        self._embedder, self._vectors = embedder, vectors

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return one unit vector for each text."""
        missing = [text for text in texts if text not in self._vectors]
        embedded = iter(self._embedder.embed(missing))
        rows = [self._vectors[text] if text in self._vectors else next(embedded) for text in texts]
        return np.array(rows, dtype=np.float32)


def _metadata(passage: Excerpt, company: str) -> dict[str, str | int | bool]:
    document = passage.document
    assert document.published
    return {"company": company, "day": document.published.toordinal()}


def _passage_id(company: str, passage: Excerpt) -> str:
    return digest(company, passage.document.id, passage.document.internal, passage.start, passage.end)
