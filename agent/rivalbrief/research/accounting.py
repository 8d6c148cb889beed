"""What became of every article that names a competitor and is not cited, and what was searched."""

from collections.abc import Mapping, Sequence

from rivalbrief.domain.memory import is_dropped
from rivalbrief.domain.news import Document, Event, Withheld
from rivalbrief.domain.report import SetAside
from rivalbrief.domain.trace import Retrieval, Step
from rivalbrief.research.shortlist import Shortlist

MOST_SET_ASIDE = 200  # listed for one competitor; the rest are counted

NO_ROOM = "not read, since research.max_articles went to weightier stories"
NO_FINDING = "was read, and reports no development of the company"
PASSED_OVER = "came up in a follow-up search, and the agent chose not to have it read"
ANOTHER = "another report of"
NOT_READ = "was not read"


def reading_reasons(
    documents: Mapping[str, Document],
    read: Sequence[str],
    failures: Mapping[str, str],
    withheld: Sequence[Withheld],
) -> dict[str, str]:
    """By id, why an article that went to an analyst would be uncited."""
    refused = {each.url: each.reason for each in withheld if each.what == "finding"}
    reasons = {name: f"could not be read: {error}" for name, error in failures.items()}
    for name in read:
        reason = refused.get(documents[name].url)
        reasons[name] = f"its finding failed a check. {reason.rstrip('.')}" if reason else NO_FINDING
    return reasons


def repeat_reasons(repeats: Mapping[str, Event]) -> dict[str, str]:
    """The words of what the team's editor dropped stay out of later briefs."""
    return {
        name: f"repeats a move that the editor dropped from the brief of {told.brief}"
        if is_dropped(told)
        else f"repeats what the brief of {told.brief or told.date} told: {told.headline}"
        for name, told in repeats.items()
    }


def skipped_reasons(
    shortlist: Shortlist, events: Sequence[Event], reasons: Mapping[str, str]
) -> dict[str, str]:
    """An article that was not read shares the fate of those of its story that were."""
    citing = {each.document: event for event in reversed(events) for each in event.quotes}
    skipped: dict[str, str] = {}
    for story in shortlist.stories:
        if not story.reading:
            reason = NO_ROOM
        elif event := next((citing[each.id] for each in story.reading if each.id in citing), None):
            reason = f"{ANOTHER}: {event.headline}"
        else:
            first = story.reading[0]
            reason = f"tells the same story as {first.url} ({reasons.get(first.id, NOT_READ)})"
        skipped |= {each.id: reason for each in story.skipped}
    return skipped


def uncited(
    documents: Mapping[str, Document],
    events: Sequence[Event],
    reasons: Mapping[str, str],
    doubted: Sequence[SetAside],
) -> list[SetAside]:
    """What the search kept, and what it `doubted`. Other reports of cited stories come last."""
    cited = {each.url for event in events for each in event.quotes}
    kept = [
        SetAside(url=each.url, title=each.title, reason=reasons.get(name, NOT_READ))
        for name, each in documents.items()
    ]
    found: dict[tuple[str, str], SetAside] = {}
    for each in (*kept, *doubted):
        if each.url not in cited:
            found.setdefault((each.url, each.title), each)
    return sorted(found.values(), key=lambda each: each.reason.startswith(ANOTHER))


def searched(steps: Sequence[Step]) -> list[str]:
    """A line for each query, with the sources that answered it."""
    sources: dict[str, dict[str, None]] = {}
    for step in steps:
        if isinstance(step, Retrieval) and step.status != "failed" and step.source != "cache":
            sources.setdefault(step.query, {})[step.source] = None
    return [f"{', '.join(names)}: “{query}”" for query, names in sources.items()]
