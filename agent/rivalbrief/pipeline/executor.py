"""Researches competitors in parallel on threads, tier 1 first."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from itertools import groupby

from rivalbrief.domain.state import Progress
from rivalbrief.questions import answer_question
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.competitor import research
from rivalbrief.research.services import Services, span


def research_all(services: Services, assignments: Sequence[Assignment], progress: Progress) -> list[Outcome]:
    """Research all assignments in parallel, and return their outcomes in the same order."""

    def traced(assignment: Assignment) -> Outcome:
        with span(assignment.competitor.name, bool(services.chat)):
            return research(services, assignment, answer_question)

    outcomes: dict[str, Outcome] = {}
    progress("Researching", 0, len(assignments))
    # Twice the limit on model requests keeps it in use while other competitors search or check.
    pool = ThreadPoolExecutor(services.workspace.settings.limits.concurrency * (2 if services.chat else 1))
    try:
        for wave in _waves(assignments, has_caps=bool(services.budget.limit.caps)):
            futures = [pool.submit(copy_context().run, traced, assignment) for assignment in wave]
            for future in as_completed(futures):
                outcome = future.result()
                outcomes[outcome.report.name] = outcome
                progress("Researching", len(outcomes), len(assignments))
    except BaseException:
        services.budget.closed.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    return [outcomes[assignment.competitor.name] for assignment in assignments]


def _waves(assignments: Sequence[Assignment], has_caps: bool) -> list[list[Assignment]]:
    """Group the assignments into batches that run one after another, tier 1 first.

    Under a spending cap a tier ends before the next begins, so that lower tiers cannot use up tier 1's share.
    """
    by_tier = sorted(assignments, key=lambda assignment: assignment.competitor.tier)
    if not has_caps:
        return [by_tier]
    return [list(wave) for _, wave in groupby(by_tier, key=lambda assignment: assignment.competitor.tier)]
