"""Researches competitors in parallel, tier 1 first."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from itertools import groupby

from rivalbrief.domain.progress import Progress
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.competitor import research
from rivalbrief.research.services import Services
from rivalbrief.research.tracing import span


def research_all(services: Services, assignments: Sequence[Assignment], progress: Progress) -> list[Outcome]:
    """The outcomes, in the order of the assignments."""
    limits = services.workspace.settings.limits
    by_tier = sorted(assignments, key=lambda each: each.competitor.tier)
    # Under a cap, a tier ends before the next begins, so that the long tail cannot use up tier 1's share.
    waves = groupby(by_tier, key=lambda each: each.competitor.tier if services.budget.limit.caps else 0)
    outcomes: dict[str, Outcome] = {}
    progress("Researching", 0, len(assignments))
    # Twice the limit on model requests keeps it in use while other competitors search or check.
    with ThreadPoolExecutor(limits.concurrency * (2 if services.chat else 1)) as pool:
        try:
            for _, wave in waves:
                for done in as_completed(
                    [pool.submit(copy_context().run, _traced, services, each) for each in wave]
                ):
                    outcomes[done.result().report.name] = done.result()
                    progress("Researching", len(outcomes), len(assignments))
        except BaseException:
            services.budget.closed.set()
            pool.shutdown(cancel_futures=True)
            raise
    return [outcomes[assignment.competitor.name] for assignment in assignments]


def _traced(services: Services, assignment: Assignment) -> Outcome:
    with span(assignment.competitor.name, bool(services.chat)):
        return research(services, assignment)
