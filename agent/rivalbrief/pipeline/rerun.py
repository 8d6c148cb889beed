"""Merges a rerun with the earlier brief of its date, so that no reported event is lost."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from rivalbrief.domain.errors import RivalbriefError
from rivalbrief.domain.news import Document, Event, Evidence
from rivalbrief.domain.report import CompetitorReport, Report, SetAside
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.state import Correction, ModelCall, Retrieval, Step
from rivalbrief.models import Embedder
from rivalbrief.pipeline.corrections.applying import apply_corrections, joined, with_moves_brought_back
from rivalbrief.pipeline.corrections.briefs import Brief, load_brief
from rivalbrief.pipeline.request import Request, RunPlan
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.services import Services
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.store.state import State, present_competitors, slugs_of
from rivalbrief.stories.merging import unreported_stories
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.folder import Workspace

KEPT = "Kept from the earlier run of this date, though this run did not find it again"
REPEATS = "repeats a move from the earlier run of this date"


def earlier_brief(workspace: Workspace, plan: RunPlan) -> Brief | None:
    """Return the team's weekly brief of the plan's date, if there is one.

    Returns None for a run on one competitor, which takes nothing from it.
    """
    return load_brief(workspace, plan.as_of) if plan.request.competitor is None else None


def is_draft(workspace: Workspace, plan: RunPlan) -> bool:
    """Return whether this run's brief is a draft. One stays a draft through reruns until it is sent.

    A date that was run before and has no record may have been a draft, so it is held too.
    """
    if not plan.request.is_weekly:
        return False
    records, as_of = BriefRecords(workspace), plan.as_of
    if plan.request.draft or workspace.settings.delivery.hold or as_of in records.drafts():
        return True
    return not records.has(as_of) and as_of in State(workspace).briefs()


def keep_reported(
    services: Services,
    request: Request,
    earlier: Brief,
    corrections: Sequence[Correction],
    outcomes: Sequence[Outcome],
) -> list[Outcome]:
    """Add the events of this date's earlier brief to the outcomes of a rerun.

    An event that is found again keeps its id, and so its corrections. An external brief takes only the
    public articles that the team added.
    """
    earlier = Brief(report=with_moves_brought_back(earlier.report, corrections), documents=earlier.documents)
    if request.is_weekly:
        _refuse_a_worse_brief(earlier.report, outcomes, services.budget.trace)
    added = {correction.id for correction in corrections if correction.action == "add"}
    dropped = {event.id for event in apply_corrections(earlier.report, corrections).dropped}
    earlier_results = {result.slug: result for result in earlier.report.competitors}
    rivals = {rival.name: (rival, slugs) for rival, slugs in slugs_of(services.competitors).items()}
    corrected = _corrected_events(earlier.report, corrections, services.competitors)

    def with_earlier_events(outcome: Outcome) -> Outcome:
        competitor, slugs = rivals[outcome.report.name]
        before = next((earlier_results[slug] for slug in slugs if slug in earlier_results), None)
        if not before and competitor.name not in corrected:
            return outcome
        reported = []
        for event in before.events if before else corrected[competitor.name]:
            if not all(quote.document in earlier.documents for quote in event.quotes):
                continue
            if event.id in added or not _is_excluded(event, competitor, outcome.report, earlier.documents):
                reported.append(event.model_copy(update={"competitor": competitor.name}))
        if not request.is_weekly:
            public = services.gate.events(reported)
            reported = [event for event in public if event.id in added]
        events = _rerun_events(competitor, reported, dropped, outcome, services.embedder)
        return _with_events(outcome, events, (before or outcome.report).window, earlier.documents)

    return [with_earlier_events(outcome) for outcome in outcomes]


def _corrected_events(
    earlier: Report, corrections: Sequence[Correction], watchlist: Sequence[Competitor]
) -> dict[str, list[Event]]:
    """Return the earlier brief's events that the team has corrected, by their competitor's present name.

    A competitor that was renamed without an alias keeps these, and so its corrections.
    """
    ids = {event_id for correction in corrections for event_id in (correction.id, correction.into)}
    present, events = present_competitors(watchlist), dict[str, list[Event]]()
    for event in earlier.events:
        if event.id in ids:
            for competitor in present(event.competitor, f"{event.headline}\n{event.evidence[0].quote}")[:1]:
                events.setdefault(competitor.name, []).append(event)
    return events


def _refuse_a_worse_brief(earlier: Report, outcomes: Sequence[Outcome], trace: Sequence[Step]) -> None:
    """Raise if failed requests left this run with none of a competitor's news from the earlier brief."""
    had_news = {result.name for result in earlier.competitors if result.events}
    had_errors = {
        step.competitor
        for step in trace
        if (isinstance(step, Retrieval) and step.fault) or (isinstance(step, ModelCall) and step.error)
    }
    for result in (outcome.report for outcome in outcomes):
        if result.name in had_news & had_errors and not result.complete and not result.events:
            raise RivalbriefError(
                f"The brief of {earlier.as_of} has news on {result.name} that this run could not "
                f"check, so it was kept. {result.problems[0].rstrip('.')}. Fix that, and run it again."
            )


def _rerun_events(
    competitor: Competitor,
    reported: Sequence[Event],
    dropped: Collection[str],
    outcome: Outcome,
    embedder: Embedder | None,
) -> list[Event]:
    """Return a competitor's events after a rerun: the reported ones under their ids, then new ones."""
    successors = _successors(reported, outcome.report.events)
    predecessor_counts = Counter(new.id for new in successors.values())
    cited = {quote.url for event in reported for quote in event.quotes}
    events, not_to_repeat = [], []
    for old in reported:
        new = successors.get(old.id)
        if new and predecessor_counts[new.id] == 1 and _addresses(new) >= _addresses(old):
            events.append(new.model_copy(update={"id": old.id, "story": old.story or new.story}))
            if old.id in dropped:
                not_to_repeat.append(old)
            continue
        # Some of its articles have gone, or this run takes it and another reported event for one story.
        events.append(_with_further_articles(old, new, cited) if new else old)
        cited |= {quote.url for quote in events[-1].quotes}
        not_to_repeat.append(old)
    documents = {document.id: document for document in outcome.documents}
    for event in outcome.report.events:
        if event.id in predecessor_counts:
            continue
        if not not_to_repeat or unreported_stories(competitor, [event], documents, not_to_repeat, embedder):
            events.append(event)
    return events


def _successors(reported: Sequence[Event], found: Sequence[Event]) -> dict[str, Event]:
    """Map each reported event's id to the event that the rerun found in its place.

    Events are matched by id, or else by quote, or else by article and type.
    """
    successors: dict[str, Event] = {}

    def pair(candidates: Sequence[Event], keys: Callable[[Event], list[object]]) -> None:
        index = {key: event for event in reversed(candidates) for key in keys(event)}
        for old in reported:
            if new := next((index[key] for key in keys(old) if key in index), None):
                successors.setdefault(old.id, new)

    pair(found, lambda event: [event.id])
    pair(found, lambda event: [(quote.url, quote.quote) for quote in event.quotes])
    taken = {new.id for new in successors.values()}
    rest = [event for event in found if event.id not in taken]
    pair(rest, lambda event: [(address, event.type) for address in sorted(_addresses(event))])
    return successors


def _addresses(event: Event) -> set[str]:
    """Return the URLs that an event cites.

    For a page change it returns document ids, since all changes of a watched page have one URL.
    """
    return {quote.document if event.is_page_change else quote.url for quote in event.quotes}


def _with_further_articles(old: Event, new: Event, cited: Collection[str]) -> Event:
    """Return the old event with those of the new one's articles and facts that are not cited yet."""
    facts = tuple(fact for fact in new.facts if fact.evidence.url not in cited)
    if new.evidence[0].url in cited:  # then its lead is reported, and adds nothing
        return old.model_copy(update={"facts": (*old.facts, *facts)})
    evidence = tuple(quote for quote in new.evidence if quote.url not in cited)
    return joined(old, new.model_copy(update={"evidence": evidence, "facts": facts}))


def _with_events(
    outcome: Outcome, events: Sequence[Event], window: Window, stored: Mapping[str, Document]
) -> Outcome:
    """Return the outcome with these events, the stored documents they cite, and remarks on kept ones."""
    result, found, cited = outcome.report, _quotes_by_url(outcome.report.events), _quotes_by_url(events)
    kept = [event.evidence[0].url for event in events if event.evidence[0].url not in found]
    needed = {quote.document for event in events for quote in event.quotes} & stored.keys()
    repeats = (
        SetAside(url=url, title=prompt_line(quote.title), reason=REPEATS)
        for url, quote in found.items()
        if url not in cited
    )
    changes: dict[str, object] = {
        "events": tuple(events),
        "set_aside": (*repeats, *(article for article in result.set_aside if article.url not in cited)),
        "remarks": (*result.remarks, *(f"{KEPT}: {url}" for url in kept)),
    }
    if kept:
        start, end = min(window.start, result.window.start), max(window.end, result.window.end)
        changes |= {
            "status": "news" if result.complete else "partial",
            "window": Window(start=start, end=end),
        }
    return outcome.model_copy(
        update={
            "report": result.model_copy(update=changes),
            "documents": (*(stored[name] for name in sorted(needed)), *outcome.documents),
            "dealt_with": tuple(sorted({*outcome.dealt_with, *needed})),
        }
    )


def _quotes_by_url(events: Sequence[Event]) -> dict[str, Evidence]:
    return {quote.url: quote for event in events for quote in event.quotes}


def _is_excluded(
    event: Event, competitor: Competitor, result: CompetitorReport, stored: Mapping[str, Document]
) -> bool:
    """Return whether the watchlist's `exclude` has since ruled out the event's lead article."""
    lead = stored[event.evidence[0].document]
    has_excluded_phrase = any(phrase.casefold() in lead.content.casefold() for phrase in competitor.exclude)
    return has_excluded_phrase and any(article.url == lead.url for article in result.set_aside)
