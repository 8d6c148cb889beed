"""The stories of the whole run: which lead the brief."""

from collections.abc import Mapping, Sequence

from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder

MOST_TOP = 5
TOP_PER_RIVAL = 2


def rank_run(
    report: Report,
    competitors: Sequence[Competitor],
    documents: Mapping[str, Document],
    priorities: Sequence[str],
    embedder: Embedder | None,
) -> Report:
    """The report with its top moves chosen."""
    return report.model_copy(update={"top": tuple(event.id for event in choose_top(report.events))})


def choose_top(events: Sequence[Event]) -> list[Event]:
    """The first of these events that may lead: nothing minor, and not all of one rival."""
    top: list[Event] = []
    for event in events:
        if event.type != "other" and sum(each.competitor == event.competitor for each in top) < TOP_PER_RIVAL:
            top.append(event)
    return top[:MOST_TOP]
