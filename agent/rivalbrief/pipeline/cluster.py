"""Researches competitors on Dask workers.

Workers judge, read and check. Sources, exports, notes, the response cache and the budget stay with the
coordinator, so caps and rate limits hold as in one process, and no worker needs or writes the workspace.
"""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

from distributed import Client, Semaphore, WorkerPlugin, get_client, get_worker

from rivalbrief.domain.errors import RivalbriefError
from rivalbrief.net.once import Once
from rivalbrief.pipeline.executor import Submit
from rivalbrief.pipeline.remote import Channel, Host
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.competitor import research
from rivalbrief.research.services import Services, with_models
from rivalbrief.workspace.folder import Workspace


@dataclass(frozen=True)
class WorkerWorkspace(Workspace):
    """The coordinator's settings, with a cache on the worker's own disk."""

    local: Path = Path()

    @property
    def cache(self) -> Path:
        return self.local


class RunPlugin(WorkerPlugin):
    """One run's services on a worker, opened by its first task. A worker that joins later gets them too."""

    def __init__(self, address: tuple[str, str], inputs: bytes) -> None:
        self.name, self._address, self._inputs = address[0], address, inputs

    def setup(self, worker: object) -> None:
        self._stack, self._services = ExitStack(), Once[Services]()

    def teardown(self, worker: object) -> None:
        self._stack.close()

    def services(self) -> Services:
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


@contextmanager
def cluster(services: Services) -> Iterator[Submit]:
    workspace, inputs, settings = services.workspace, services.inputs, services.workspace.settings.workers
    shared = [inputs.budget, inputs.responses, inputs.client, inputs.market, inputs.notes, inputs.sources]
    pending: list[Future[Outcome]] = []
    stopped = threading.Event()
    with (
        _connected(settings.scheduler, settings.wait_seconds) as client,
        closing(Host(client, [*shared, *inputs.sources.news])) as host,
    ):
        values = {each.name: getattr(workspace, each.name) for each in fields(workspace)}
        plugin = RunPlugin(host.address, host.dumps((values, inputs)))
        client.register_plugin(plugin)
        serving = threading.Thread(target=host.serve, daemon=True)
        watching = threading.Thread(
            target=_watch, args=(client, pending, stopped, settings.wait_seconds), daemon=True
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


def _research(run: str, assignment: Assignment) -> Outcome:
    plugin = get_worker().plugins[run]
    assert isinstance(plugin, RunPlugin)
    services = plugin.services()
    return research(services, assignment).model_copy(update={"warnings": tuple(services.model_warnings())})


def _watch(client: Client, pending: list[Future[Outcome]], stopped: threading.Event, patience: float) -> None:
    """Dask redoes a dead worker's tasks on another. Where none is left, they would wait for ever."""
    seen = time.monotonic()
    while not stopped.wait(1):
        now = time.monotonic()
        seen = now if client.nthreads() else seen
        if now - seen > patience:
            for future in pending:
                future.cancel()


@contextmanager
def _connected(scheduler: str, seconds: float) -> Iterator[Client]:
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
