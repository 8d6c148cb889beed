"""Researches competitors on Dask workers.

Workers judge, read and check. Sources, exports, notes, the response cache and the budget stay with the
coordinator, so caps and rate limits hold as in one process, and no worker needs or writes the workspace.
Workers call those objects through the scheduler's queues.
"""

import io
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, fields
from functools import partial
from inspect import getattr_static
from pathlib import Path
from typing import Any

from distributed import Client, Queue, Semaphore, WorkerPlugin, get_client, get_worker

from rivalbrief.domain.errors import RivalbriefError, explain
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.net.retry import Once
from rivalbrief.questions import answer_question
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.competitor import research
from rivalbrief.research.services import Services, with_models
from rivalbrief.workspace.folder import Workspace

Reference = tuple[int, frozenset[str]]
"""An object's key at the coordinator, and the names of its methods."""

PATIENCE_SECONDS = 10  # after which a waiting worker asks whether the coordinator is still there


@contextmanager
def cluster(services: Services) -> Iterator[Callable[[Assignment], Future[Outcome]]]:
    """Connect to the Dask cluster, and yield a function that submits an assignment to its workers."""
    workspace, inputs, settings = services.workspace, services.inputs, services.workspace.settings.workers
    shared = [inputs.budget, inputs.responses, inputs.client, inputs.market, inputs.notes, inputs.sources]
    shared.append(inputs.query_gate)
    pending: list[Future[Outcome]] = []
    stopped = threading.Event()
    with (
        _connected(settings.scheduler, settings.wait_seconds) as client,
        closing(Host(client, [*shared, *inputs.sources.news])) as host,
    ):
        values = {field.name: getattr(workspace, field.name) for field in fields(workspace)}
        plugin = RunPlugin(host.address, host.dumps((values, inputs)))
        client.register_plugin(plugin)
        serving = threading.Thread(target=host.serve, daemon=True)
        watching = threading.Thread(
            target=_cancel_without_workers,
            args=(client, pending, stopped, settings.wait_seconds),
            daemon=True,
        )
        serving.start()
        watching.start()
        executor = client.get_executor(pure=False)

        def submit(assignment: Assignment) -> Future[Outcome]:
            pending.append(executor.submit(partial(_research, plugin.name), assignment))
            return pending[-1]

        try:
            yield submit
        finally:
            stopped.set()
            host.stop()
            serving.join()
            watching.join()
            client.unregister_worker_plugin(plugin.name)


@contextmanager
def _connected(scheduler: str, seconds: float) -> Iterator[Client]:
    """Connect to the scheduler, and yield the client once it has a worker."""
    remedy = "Start it and its workers, or remove workers.scheduler to research on this machine."
    try:
        client = Client(scheduler, timeout=seconds, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RivalbriefError(
            f"The Dask scheduler {scheduler} cannot be reached: {error}. {remedy}"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, seconds)
        except TimeoutError:
            raise RivalbriefError(f"The Dask scheduler {scheduler} has no worker. {remedy}") from None
        yield client


def _cancel_without_workers(
    client: Client, pending: list[Future[Outcome]], stopped: threading.Event, patience: float
) -> None:
    """Cancel the pending tasks once the cluster has had no worker for `patience` seconds.

    Dask redoes a dead worker's tasks on another, but with none left they would wait for ever.
    """
    seen = time.monotonic()
    while not stopped.wait(1):
        now = time.monotonic()
        if client.nthreads():
            seen = now
        if now - seen > patience:
            for future in pending:
                future.cancel()


def _research(run: str, assignment: Assignment) -> Outcome:
    """Research one assignment on a worker, and add that worker's warnings to the outcome."""
    plugin = get_worker().plugins[run]
    assert isinstance(plugin, RunPlugin)
    services = plugin.services()
    outcome = research(services, assignment, answer_question)
    return outcome.model_copy(update={"warnings": tuple(services.model_warnings())})


class RunPlugin(WorkerPlugin):
    """Holds one run's services on a worker, including a worker that joins later."""

    def __init__(self, address: tuple[str, str], inputs: bytes) -> None:
        self.name, self._address, self._inputs = address[0], address, inputs

    def setup(self, worker: object) -> None:
        """Prepare a worker for the run. Its first task opens the services."""
        self._stack, self._services = ExitStack(), Once[Services]()

    def teardown(self, worker: object) -> None:
        """Close the worker's services."""
        self._stack.close()

    def services(self) -> Services:
        """Return the worker's services, opening them on first use."""
        return self._services.get(self.name, self._open)

    def _open(self) -> Services:
        values, inputs = Channel(get_client(), self._address).loads(self._inputs)
        local = Path(get_worker().local_directory) / "rivalbrief"
        local.mkdir(exist_ok=True)
        workspace = WorkerWorkspace(**values, local=local)
        services = self._stack.enter_context(with_models(workspace, inputs))
        if services.chat:
            services.chat.slots = Semaphore(workspace.settings.limits.concurrency, self.name)
        return services


@dataclass(frozen=True)
class WorkerWorkspace(Workspace):
    """The coordinator's settings, with a cache on the worker's own disk."""

    local: Path = Path()

    @property
    def cache(self) -> Path:
        """The cache folder on the worker's disk."""
        return self.local


class Host:
    """Answers workers' calls on the coordinator's objects.

    The objects that it shares go to workers as references, and all else as copies.
    """

    def __init__(self, client: Client, objects: Iterable[object]) -> None:
        self.address = f"rivalbrief-{uuid.uuid4().hex}", client.id
        self._client = client
        self._requests = Queue(self.address[0], client)
        self._replies: dict[str, Queue] = {}
        self._objects = {id(shared): shared for shared in objects}

    def serve(self) -> None:
        """Answer field call in a thread of its own, until `stop`."""
        while call := self._requests.get():
            threading.Thread(target=self._answer, args=call, daemon=True).start()

    def stop(self) -> None:
        """Make `serve` return."""
        self._requests.put(None)

    def dumps(self, value: object) -> bytes:
        """Pickle a value for a worker, with references in place of the shared objects."""
        return _dumps(value, self._reference)

    def close(self) -> None:
        """Release the request queue and the reply queues."""
        for queue in (self._requests, *self._replies.values()):
            queue.close()

    def _answer(self, caller: str, request: bytes) -> None:
        """Carry out one worker's call, and put the result or the error in its reply queue."""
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
        """Return the reference to a shared object, or None for a value that is to be copied.

        A competitor's budget becomes shared when it is first sent.
        """
        if isinstance(value, CompetitorBudget):
            self._objects |= {id(value): value, id(value.steps): value.steps}
        elif id(value) not in self._objects:
            return None
        return id(value), frozenset(name for name in dir(value) if callable(getattr_static(value, name)))


class Channel:
    """Carries a worker's calls to the coordinator.

    It is safe to use from many threads, since every call in flight has its own reply queue.
    """

    def __init__(self, client: Client, address: tuple[str, str]) -> None:
        self._client = client
        self._requests, self._coordinator = Queue(address[0], client), address[1]
        self._idle: list[Queue] = []
        self._lock = threading.Lock()

    def loads(self, data: bytes) -> Any:
        """Unpickle a value from the coordinator, with a `Remote` in place of each reference."""
        return _loads(data, partial(Remote, self))

    def request(self, target: "Remote", name: str, call: tuple[object, object] | None) -> Any:
        """Call a method of a coordinator's object or, if `call` is None, read an attribute.

        An error at the coordinator is raised here.
        """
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
        """Return the next reply in the queue. Raises if the coordinator has disconnected."""
        while True:
            try:
                return replies.get(timeout=PATIENCE_SECONDS)
            except TimeoutError:
                if not self._client.run_on_scheduler(_is_connected, self._coordinator):
                    raise RivalbriefError("the coordinator has gone") from None


class Remote:
    """A worker's proxy for one of the coordinator's objects."""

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
    """Pickle a value, writing `reference(part)` in place of any part for which that is not None."""

    class Pickler(pickle.Pickler):
        persistent_id = staticmethod(reference)

    Pickler(data := io.BytesIO()).dump(value)
    return data.getvalue()


def _loads(data: bytes, resolve: Any) -> Any:
    """Unpickle a value, reading `resolve(reference)` in place of each reference."""

    class Unpickler(pickle.Unpickler):
        persistent_load = staticmethod(resolve)

    return Unpickler(io.BytesIO(data)).load()
