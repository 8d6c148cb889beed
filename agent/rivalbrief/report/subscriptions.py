"""Cuts a weekly brief down to what one subscription asked for."""

from collections.abc import Collection
from pathlib import Path

from rivalbrief.domain.report import CompetitorReport, Report, Sentence
from rivalbrief.report import formatting
from rivalbrief.report.messages import ChatLine, Message, brief_link, brief_message
from rivalbrief.stories.top import MOST_TOP, choose_top
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.subscribers import Subscriber

# Only these fields are copied, so that a section that is added to the brief cannot bring other moves along.
REPORT_FIELDS = ("kind", "audience", "as_of", "window", "analyst", "reader", "company", "sources", "usage")
COMPETITOR_FIELDS = ("name", "tier", "description", "window", "status")
GAP = "Some of its sources could not be read. The full brief says which."


def cut_down(report: Report, subscriber: Subscriber) -> Report:
    """Return a brief with only the moves that pass a subscriber's filter, and nothing that tells of others.

    A competitor stays if it has such a move, or was not fully checked and so may have one.
    """
    parts = (
        _part(rival, subscriber) for rival in report.competitors if subscriber.follows(rival.name, rival.tier)
    )
    competitors = tuple(part for part in parts if part.events or not part.complete)
    cut = Report(**{name: getattr(report, name) for name in REPORT_FIELDS}, competitors=competitors)
    kept = {event.id for event in cut.events}
    leading = [event for event in cut.events if event.id in report.top]
    stories = {event.story or event.id for event in leading}
    top = [event_id for event_id in report.top if event_id in kept]
    top += [event.id for event in choose_top(cut.events) if (event.story or event.id) not in stories]
    summary = tuple(sentence for sentence in report.summary if _rests_on(sentence, kept))
    return cut.model_copy(update={"top": tuple(top[:MOST_TOP]), "summary": summary})


def subscription_message(
    workspace: Workspace, cut: Report, folder: Path, fresh: Collection[str], subscription: str
) -> Message:
    """Build the message that gives a subscription its part of a brief, without the whole brief's files."""
    if cut.competitors:
        return brief_message(workspace, cut, folder, fresh, subscription)
    text = f"{formatting.span(cut.window)}: no move of the kinds that “{subscription}” follows."
    title = f"Competitor brief for {subscription}, {cut.as_of}"
    return Message(title, [ChatLine(text)], "info", brief_link(workspace, cut, folder))


def _part(rival: CompetitorReport, subscriber: Subscriber) -> CompetitorReport:
    """Return a competitor's report with the subscriber's moves alone, this week's and earlier ones."""
    wants_prices = "pricing" in subscriber.settings.types or not subscriber.settings.types
    return CompetitorReport(
        **{name: getattr(rival, name) for name in COMPETITOR_FIELDS},
        events=tuple(event for event in rival.events if subscriber.wants(event, rival.tier)),
        history=tuple(event for event in rival.history if subscriber.wants(event, rival.tier)),
        prices=rival.prices if wants_prices else (),
        problems=() if rival.complete else (GAP,),
    )


def _rests_on(sentence: Sentence, kept: set[str]) -> bool:
    """Return whether a sentence of the summary is a checked fact about these moves alone.

    A model's reading of the week may speak of moves that it does not cite.
    """
    return bool(sentence.events) and not sentence.interpretation and kept.issuperset(sentence.events)
