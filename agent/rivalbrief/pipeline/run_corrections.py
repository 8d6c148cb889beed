"""`rivalbrief edit` and `rivalbrief send`: correcting a published weekly brief, and delivering it."""

from collections.abc import Sequence
from contextlib import closing
from datetime import date
from typing import get_args

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.news import Document, Event, EventType, Finding
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.state import Action, Correction
from rivalbrief.net.fetch import Fetcher
from rivalbrief.pipeline.corrections.applying import (
    Corrected,
    apply_corrections,
    same_story_elsewhere,
    top_by_score,
)
from rivalbrief.pipeline.corrections.briefs import Brief, load_brief, load_trace, publish_corrected
from rivalbrief.pipeline.lifecycle import open_run
from rivalbrief.pipeline.memory import restore_state
from rivalbrief.pipeline.request import DAY, Request, weekly_lock
from rivalbrief.pipeline.run_battlecards import refresh_battlecards
from rivalbrief.report.deliver import deliver
from rivalbrief.report.notes import write_notes
from rivalbrief.report.output_folder import check_owner, weekly_folders
from rivalbrief.report.templates import Templates
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.services import Services
from rivalbrief.research.state import ResearchState
from rivalbrief.research.writing.editor import headline_summary
from rivalbrief.sources.webpage import read_page
from rivalbrief.store.corrections import append_correction, load_corrections, set_label
from rivalbrief.store.state import State
from rivalbrief.stories.merging import unreported_stories
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line
from rivalbrief.verify.audit import audit
from rivalbrief.workspace.folder import Workspace

SHORTEST_ID = 4
LONGEST_HEADLINE = 300


def corrected_brief(workspace: Workspace, as_of: date) -> Corrected:
    """Return the weekly brief of a date with its corrections applied, and the events that they dropped."""
    return apply_corrections(_published_brief(workspace, as_of).report, load_corrections(workspace.root))


def correct(
    workspace: Workspace, as_of: date, action: Action, words: Sequence[str]
) -> tuple[Report, list[str]]:
    """Record one correction and publish the brief again. Returns the report and any warnings."""
    with weekly_lock(workspace):
        brief = _verified_brief(workspace, as_of)
        if action == "add":
            brief, event = _add_article(workspace, brief, *words)
            correction = _new_correction(as_of, action, event)
        else:
            correction, event = _parse_correction(
                load_corrections(workspace.root), brief.report, action, words
            )
        append_correction(workspace.root, correction)
        if action in ("drop", "retype", "restore"):
            set_label(
                workspace.root,
                event.id,
                _training_label(correction, brief.documents[event.evidence[0].document]),
            )
        return _publish_again(workspace, brief)


def send(workspace: Workspace, as_of: date | None) -> tuple[Report, list[str], list[str]]:
    """Mark a weekly brief as final, and deliver it to the addresses that have not had it.

    By default it is the newest brief. Returns the report, any warnings, and what could not be delivered.
    """
    with weekly_lock(workspace):
        as_of = as_of or max(weekly_folders(workspace.output), default=None)
        if as_of is None:
            raise InputError(f"There is no brief in {workspace.output}. Write one: rivalbrief run --draft")
        brief = _verified_brief(workspace, as_of)
        brief.report = brief.report.model_copy(update={"draft": False})
        report, warnings = _publish_again(workspace, brief)
        return report, warnings, deliver(workspace, report, workspace.output / str(as_of))


def _published_brief(workspace: Workspace, as_of: date) -> Brief:
    """Return the weekly brief of a date before corrections. Raises `InputError` if there is none."""
    if brief := load_brief(workspace, as_of):
        return brief
    dates = ", ".join(map(str, list(weekly_folders(workspace.output))[-3:]))
    remedy = f"The newest are of {dates}." if dates else "Write one: rivalbrief run --draft"
    raise InputError(f"There is no weekly brief of {as_of} in {workspace.output}. {remedy}")


def _verified_brief(workspace: Workspace, as_of: date) -> Brief:
    """Return the weekly brief of a date, after checking that it can be published again.

    Publishing writes new checksums, so a folder that was changed by hand is refused.
    """
    check_owner(workspace)
    brief, folder = _published_brief(workspace, as_of), workspace.output / str(as_of)
    if problems := audit(folder).problems:
        raise InputError(
            f"{folder} is not as it was written: {problems[0].rstrip('.')}. Restore it, or delete the folder "
            "and run that date again; then make the change with rivalbrief edit."
        )
    Templates(workspace).check()
    return brief


def _publish_again(workspace: Workspace, brief: Brief) -> tuple[Report, list[str]]:
    """Publish a weekly brief again, and update the state, notes and battlecards to match.

    Returns the report and any warnings.
    """
    as_of, warnings = brief.report.as_of, restore_state(workspace)
    report, dropped = publish_corrected(workspace, brief, load_trace(workspace.output / str(as_of)))
    events = [event.model_copy(update={"brief": as_of}) for event in (*report.events, *dropped)]
    State(workspace).replace_events(as_of, events)
    warnings += write_notes(workspace, report)
    return report, [*warnings, *refresh_battlecards(workspace, report, brief.documents)]


def _parse_correction(
    corrections: Sequence[Correction], report: Report, action: Action, words: Sequence[str]
) -> tuple[Correction, Event]:
    """Build the correction that a command's words ask for, and return it with its event."""
    event = _find_event(report, words[0])
    remaining = {kept.id: kept for kept in apply_corrections(report, corrections).report.events}
    other = _find_event(report, words[1]) if action == "merge" else event
    if action == "restore":
        if not any(correction.is_undone_with(event.id) for correction in corrections):
            hint = "" if event.id in remaining else " It went with its deal: restore the id that was dropped."
            raise InputError(f"The move {event.id} has no edit of its own to undo.{hint}")
    elif gone := {event.id, other.id} - remaining.keys():
        raise InputError(
            f"The move {min(gone)} was dropped or merged into another. "
            f"To bring it back: rivalbrief edit {report.as_of} restore {min(gone)}"
        )
    details: dict[str, object] = {}
    match action:
        case "drop":
            deal = same_story_elsewhere(remaining[event.id], remaining.values())
            details["rivals"] = tuple(side.competitor for side in deal)
            details["urls"] = _urls(remaining[event.id], *deal)
        case "retype":
            if words[1].lower() not in get_args(EventType):
                raise InputError(f"{words[1]!r} is not a type. Use one of {', '.join(get_args(EventType))}.")
            details["type"] = words[1].lower()
        case "reword":
            if not 0 < len(text := one_line(words[1])) <= LONGEST_HEADLINE:
                raise InputError(f"Give the new headline, in at most {LONGEST_HEADLINE} characters.")
            details["text"] = text
        case "merge":
            if other is event:
                raise InputError("A move cannot be merged with itself. Give two ids.")
            event, details["into"] = other, event.id
    return _new_correction(report.as_of, action, event, **details), event


def _find_event(report: Report, prefix: str) -> Event:
    """Return the one event whose id begins with `prefix`, or raise `InputError`."""
    found = [
        event for event in report.events if len(prefix) >= SHORTEST_ID and event.id.startswith(prefix.lower())
    ]
    if len(found) != 1:
        many = "more than one move" if found else "no move"
        raise InputError(
            f"{prefix!r} is the id of {many} in the brief of {report.as_of}. "
            f"List them: rivalbrief edit {report.as_of}"
        )
    return found[0]


def _new_correction(as_of: date, action: Action, event: Event, **details: object) -> Correction:
    """Build a correction of an event. `details` are the action's own fields."""
    about = event.model_dump(include={"id", "competitor", "headline"})
    return Correction.model_validate(
        {"brief": as_of, "action": action, **about, "urls": _urls(event), **details}
    )


def _urls(*events: Event) -> tuple[str, ...]:
    return tuple(dict.fromkeys(source.url for event in events for source in event.evidence))


def _training_label(correction: Correction, article: Document) -> dict[str, object] | None:
    """Return the labelled row that a drop or a retype gives for refitting, or None for a restore."""
    if correction.action == "restore":
        return None
    return {
        "competitor": correction.competitor,
        "url": article.url,
        "published": str(article.published),
        "title": article.title,
        "text": article.text[:1_000],
        "relation": "minor" if correction.action == "drop" else "event",
        "type": correction.type,
    }


def _add_article(workspace: Workspace, brief: Brief, name: str, url: str) -> tuple[Brief, Event]:
    """Read and check an article that the team names. Returns the brief with its event, and that event."""
    report, watchlist = brief.report, workspace.watchlist()
    competitor = watchlist.find(name)
    results = {result.slug: result for result in report.competitors}
    result = results.get(competitor.slug) if competitor else None
    if not competitor or not result:
        close = " or ".join(watchlist.close_names(name)) if not competitor else ""
        remedy = f"Did you mean {close}?" if close else "Put it on the watchlist, and run that date again."
        raise InputError(f"{name} is not in the brief of {report.as_of}. {remedy}")
    with open_run(workspace, Request(as_of=report.as_of), "read", last_day=result.window.end) as run:
        services = run.services
        document = _in_archive(services, competitor, result.window, url) or _fetch_article(workspace, url)
        _check_is_new(document, result, report)
        event = _read_event(services, competitor, result.window, document)
    documents = brief.documents | {document.id: document}
    return Brief(report=_with_event(report, result, event), documents=documents), event


def _in_archive(services: Services, competitor: Competitor, window: Window, url: str) -> Document | None:
    """Return the archive's article with this URL, if it is in the window or late for it."""
    if not (archive := services.sources.archive):
        return None
    reach = Window(start=window.start - DAY * services.workspace.settings.research.late_days, end=window.end)
    documents = archive.search(competitor, competitor.name, reach).documents
    return next(
        (document for document in documents if document.url.rstrip("/") == url.strip().rstrip("/")), None
    )


def _fetch_article(workspace: Workspace, url: str) -> Document:
    """Download the article at a URL. Raises `InputError` if it is no web page that can be read."""
    if not host_of(url):
        raise InputError(f"{url} is neither a web address nor an article of these days in {workspace.news}.")
    with closing(Fetcher(workspace, [url])) as fetcher:
        try:
            return read_page(fetcher.get(url, conditional=False).text(), url).document("editor")
        except ValueError as error:
            raise InputError(
                f"{url} cannot be added: {error}. Save the article in {workspace.news}."
            ) from None


def _check_is_new(document: Document, result: CompetitorReport, report: Report) -> None:
    """Raise `InputError` if the article is undated, later than the brief, or already cited."""
    if document.published is None:
        raise InputError(
            f"{document.url} gives no date, and none is guessed. Save the article in data/news/ with its "
            "address and date, and add it again."
        )
    if document.published > result.window.end:
        raise InputError(
            f"{document.url} is of {document.published}, after this brief's last day, {result.window.end}. "
            "Add it to a later brief."
        )
    for event in result.events:
        if any(quote.url == document.url for quote in event.quotes):
            raise InputError(
                f"The move {event.id} cites that article already. If it was dropped, bring it back: "
                f"rivalbrief edit {report.as_of} restore {event.id}"
            )


def _read_event(services: Services, competitor: Competitor, window: Window, document: Document) -> Event:
    """Read an article into one checked event.

    A person has judged that it is news, so if the analyst finds none, its title is the finding.
    """
    assert document.published
    state = ResearchState(services, Assignment(competitor=competitor, window=window))
    documents = state.search.documents = {document.id: document}
    title = Finding(document=document.id, type="other", headline=document.title, quote=document.title)
    findings = state.read(document).findings or [title]
    reach = Window(start=min(document.published, window.start), end=window.end)
    checked = services.verifier.check(competitor, findings, documents, reach, state.model)
    if not (events := unreported_stories(competitor, checked.events, documents, [], services.embedder)):
        reason = next((claim.reason for claim in checked.withheld), "")
        raise RivalbriefError(f"Nothing in {document.url} passed the checks, so it was not added. {reason}")
    return events[0].model_copy(update={"late": document.published < window.start})


def _with_event(report: Report, result: CompetitorReport, event: Event) -> Report:
    """Add an event to a competitor's part of the report.

    The top events and the summary are updated too, unless the editor wrote them.
    """
    changed = result.model_copy(
        update={"events": (*result.events, event), "status": "news" if result.complete else "partial"}
    )
    added = report.model_copy(
        update={"competitors": tuple(changed if other is result else other for other in report.competitors)}
    )
    if report.top != top_by_score(report):
        return added  # a model chose the order, and `pin` overrules it
    added = added.model_copy(update={"top": top_by_score(added)})
    is_plain = report.summary == headline_summary(report)
    return added.model_copy(update={"summary": headline_summary(added)}) if is_plain else added
