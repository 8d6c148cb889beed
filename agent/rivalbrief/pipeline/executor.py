"""Researches competitors in parallel, tier 1 first: on threads, or on Dask workers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from importlib.util import find_spec
from itertools import groupby
from queue import SimpleQueue

from rivalbrief.domain.errors import InputError, explain
from rivalbrief.domain.state import Progress
from rivalbrief.questions import answer_question
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.competitor import failed_outcome, research
from rivalbrief.research.services import Services, span

Submit = Callable[[Assignment], Future[Outcome]]


def research_all(services: Services, assignments: Sequence[Assignment], progress: Progress) -> list[Outcome]:
    """Research all assignments in parallel, and return their outcomes in the same order."""
    outcomes: dict[str, Outcome] = {}
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
    progress("Researching", 0, len(assignments))
    with _executor(services, len(assignments)) as submit:
        try:
            for wave in _waves(assignments, has_caps=bool(services.budget.limit.caps)):
                futures = {submit(assignment): assignment for assignment in wave}
                for future in futures:
                    future.add_done_callback(finished.put)
                for _ in futures:
                    future = finished.get()
                    assignment = futures[future]
                    outcome = _outcome(future, assignment, services.workspace.redact)
                    outcomes[assignment.competitor.name] = outcome
                    progress("Researching", len(outcomes), len(assignments))
        except BaseException:
            services.budget.closed.set()
            raise
    return [outcomes[assignment.competitor.name] for assignment in assignments]


def _waves(assignments: Sequence[Assignment], has_caps: bool) -> list[list[Assignment]]:
    """Group the assignments into batches that run one after another, tier 1 first.

    Under a spending cap a tier ends before the next begins, so that lower tiers cannot use up tier 1's share.
    """
    by_tier = sorted(assignments, key=lambda assignment: assignment.competitor.tier)
    if not has_caps:
        return [by_tier]
    return [list(wave) for _, wave in groupby(by_tier, key=lambda assignment: assignment.competitor.tier)]


def _executor(services: Services, competitors: int) -> AbstractContextManager[Submit]:
    """Open Dask workers if they are configured and there are several competitors, or else threads."""
    if not services.workspace.settings.workers.scheduler or competitors == 1:
        return _threads(services)
    if not find_spec("distributed"):
        raise InputError('workers.scheduler needs the workers extra: pip install ".[workers]"')
    if services.approver or services.tools:
        raise InputError("Workers cannot ask for approval or use your own tools. Remove workers.scheduler.")
    from rivalbrief.pipeline.workers import cluster

    return cluster(services)


@contextmanager
def _threads(services: Services) -> Iterator[Submit]:
    """Open a thread pool, and yield a function that submits an assignment to it."""

    def traced(assignment: Assignment) -> Outcome:
        with span(assignment.competitor.name, bool(services.chat)):
            return research(services, assignment, answer_question)

    # Twice the limit on model requests keeps it in use while other competitors search or check.
    pool = ThreadPoolExecutor(services.workspace.settings.limits.concurrency * (2 if services.chat else 1))
    try:
        yield lambda assignment: pool.submit(copy_context().run, traced, assignment)
    finally:
        pool.shutdown(cancel_futures=True)


def _outcome(future: Future[Outcome], assignment: Assignment, redact: Callable[[str], str]) -> Outcome:
    """Return a finished future's outcome, or a failed one if its worker died.

    Research itself never raises.
    """
    try:
        return future.result()
    except CancelledError:
        cause = "no worker was left"
    except Exception as error:
        cause = f"its worker failed ({redact(explain(error))})"
    return failed_outcome(assignment, f"Not checked: {cause}.")
