"""Retrieval by meaning, through Chroma. Only the passages that a search has to rank are ever embedded."""

import logging
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Audience, Window, digest
from rivalbrief.models import Embedder, Vectors
from rivalbrief.net.failures import service_error
from rivalbrief.text.sentences import Span, sentence_spans
from rivalbrief.workspace.folder import Workspace

# Cuts an article into passages short enough for an embedding to keep what each one says.


SHORTEST = 120  # characters; a shorter paragraph, such as a heading, joins the next
LONGEST = 400


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A span of a document's content."""

    document: Document
    start: int
    end: int
    text: str


def passages_of(document: Document) -> list[Excerpt]:
    """The title, and then runs of whole sentences that end with their paragraph."""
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


T = TypeVar("T")

BATCH = 1_000
MOST_RETRIEVED = 500

log = logging.getLogger(__name__)


class VectorIndex:
    """Passages by company, date and audience, without their text. One collection for each embedding model.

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

    def nearest(
        self, query: str, passages: Sequence[Excerpt], company: str, window: Window, audience: Audience
    ) -> list[tuple[Excerpt, float]]:
        """Those of one company's passages that are most like the query, each with its cosine, best first."""
        by_id = {
            digest(company, each.document.id, each.document.internal, each.start, each.end): each
            for each in passages
            if each.document.published
        }
        if not by_id:
            return []
        conditions: list[dict[str, Any]] = [
            {"company": company},
            {"day": {"$gte": window.start.toordinal()}},
            {"day": {"$lte": window.end.toordinal()}},
            *([{"internal": False}] if audience == "external" else []),
        ]
        vector = self._embedder.embed([query])
        found = self._guarded(partial(self._query, vector, by_id, company, {"$and": conditions}))
        return [
            (by_id[name], 1 - far) for name, far in zip(found["ids"][0], found["distances"][0], strict=True)
        ]

    def check(self) -> None:
        """Raises `ServiceError` unless the store answers a query."""
        vector = self._embedder.embed(["a price cut"])
        self._guarded(lambda: self._open().query(vector, n_results=1))

    def close(self) -> None:
        self._disconnect()
        self._owner.release(force=True)

    def _query(
        self, vector: Vectors, passages: Mapping[str, Excerpt], company: str, where: dict[str, Any]
    ) -> Any:
        """Only among these ids, since the store also holds articles that were changed or removed."""
        collection, ids = self._open(), list(passages)
        missing = iter(sorted(passages.keys() - set(collection.get(ids, include=[])["ids"])))
        while batch := list(islice(missing, BATCH)):
            collection.upsert(
                batch,
                embeddings=self._embedder.embed([passages[name].text for name in batch]),
                metadatas=[_metadata(passages[name], company) for name in batch],
            )
        most = min(len(ids), MOST_RETRIEVED)
        return collection.query(vector, ids=ids, where=where, n_results=most, include=["distances"])

    def _guarded(self, request: Callable[[], T]) -> T:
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

    def _open(self) -> Any:
        if self._collection is None:
            self._client = self._connect()
            self._collection = self._client.get_or_create_collection(
                f"rivalbrief-passages-{digest(self._embedder.name)}",
                embedding_function=None,
                configuration={"hnsw": {"space": "cosine"}},
            )
        return self._collection

    def _connect(self) -> Any:
        import chromadb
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
        return chromadb.PersistentClient(self._folder, settings)

    def _disconnect(self) -> None:
        if self._client is not None:
            self._client.close()
        self._client = self._collection = None


def _metadata(passage: Excerpt, company: str) -> dict[str, str | int | bool]:
    document = passage.document
    assert document.published
    return {"company": company, "day": document.published.toordinal(), "internal": document.internal}
