"""Lets Dask workers call objects that stay with the coordinator, through the scheduler's queues."""

import io
import pickle
import threading
import uuid
from collections.abc import Iterable, Iterator
from functools import partial
from inspect import getattr_static
from typing import Any

from distributed import Client, Queue

from rivalbrief.budget import CompetitorBudget
from rivalbrief.domain.errors import RivalbriefError, explain

Reference = tuple[int, frozenset[str]]
"""An object's key at the coordinator, and the names of its methods."""

PATIENCE_SECONDS = 10  # after which a waiting worker asks whether the coordinator is still there


class Host:
    """The coordinator's side. The objects that it shares go to workers as references, all else as copies."""

    def __init__(self, client: Client, objects: Iterable[object]) -> None:
        self.address = f"rivalbrief-{uuid.uuid4().hex}", client.id
        self._client = client
        self._requests = Queue(self.address[0], client)
        self._replies: dict[str, Queue] = {}
        self._objects = {id(each): each for each in objects}

    def serve(self) -> None:
        """Answer each call in a thread of its own, until `stop`."""
        while call := self._requests.get():
            threading.Thread(target=self._answer, args=call, daemon=True).start()

    def stop(self) -> None:
        self._requests.put(None)

    def dumps(self, value: object) -> bytes:
        return _dumps(value, self._reference)

    def close(self) -> None:
        for queue in (self._requests, *self._replies.values()):
            queue.close()

    def _answer(self, caller: str, request: bytes) -> None:
        try:
            target, name, call = _loads(request, self._objects.__getitem__)
            value = getattr(target, name)
            reply = self.dumps((value(*call[0], **call[1]) if call else value, None))
        except Exception as error:
            failure = error if isinstance(error, RivalbriefError) else RivalbriefError(explain(error))
            reply = self.dumps((None, (type(failure), failure.args, vars(failure))))
        if caller not in self._replies:
            self._replies[caller] = Queue(caller, self._client)
        self._replies[caller].put(reply)

    def _reference(self, value: object) -> Reference | None:
        if isinstance(value, CompetitorBudget):
            self._objects |= {id(value): value, id(value.steps): value.steps}
        elif id(value) not in self._objects:
            return None
        return id(value), frozenset(name for name in dir(value) if callable(getattr_static(value, name)))


class Channel:
    """A worker's side. Safe to call from many threads: each call in flight has a queue for its reply."""

    def __init__(self, client: Client, address: tuple[str, str]) -> None:
        self._client = client
        self._requests, self._coordinator = Queue(address[0], client), address[1]
        self._idle: list[Queue] = []
        self._lock = threading.Lock()

    def loads(self, data: bytes) -> Any:
        return _loads(data, partial(Remote, self))

    def request(self, target: "Remote", name: str, call: tuple[object, object] | None) -> Any:
        with self._lock:
            replies = self._idle.pop() if self._idle else Queue(client=self._client)
        request = _dumps((target, name, call), lambda value: value.key if isinstance(value, Remote) else None)
        self._requests.put((replies.name, request))
        value, failure = self.loads(self._wait(replies))
        self._idle.append(replies)
        if failure:
            kind, arguments, attributes = failure
            error = kind.__new__(kind, *arguments)
            vars(error).update(attributes)
            raise error
        return value

    def _wait(self, replies: Queue) -> Any:
        while True:
            try:
                return replies.get(timeout=PATIENCE_SECONDS)
            except TimeoutError:
                if not self._client.run_on_scheduler(_is_connected, self._coordinator):
                    raise RivalbriefError("the coordinator has gone") from None


class Remote:
    """Stands for one of the coordinator's objects."""

    def __init__(self, channel: Channel, reference: Reference) -> None:
        self._channel = channel
        self.key, self._methods = reference

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._methods:
            return self._channel.request(self, name, None)
        return lambda *args, **kwargs: self._channel.request(self, name, (args, kwargs))

    def __iter__(self) -> Iterator[Any]:
        yield from self.copy()


def _is_connected(client: str, dask_scheduler: Any) -> bool:
    return client in dask_scheduler.clients


def _dumps(value: object, reference: Any) -> bytes:
    class Pickler(pickle.Pickler):
        persistent_id = staticmethod(reference)

    Pickler(data := io.BytesIO()).dump(value)
    return data.getvalue()


def _loads(data: bytes, resolve: Any) -> Any:
    class Unpickler(pickle.Unpickler):
        persistent_load = staticmethod(resolve)

    return Unpickler(io.BytesIO(data)).load()
