"""`edit` and `send`: correcting a published weekly brief, and letting it go out."""

from collections.abc import Sequence
from datetime import date
from typing import get_args

from rivalbrief.domain.edits import Action, Edit
from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, Event, EventType
from rivalbrief.domain.report import Report
from rivalbrief.pipeline.battlecard import refresh_battlecards
from rivalbrief.pipeline.briefs import Brief, load_brief, load_trace, publish_edited
from rivalbrief.pipeline.edits import Edited, apply_edits, deal_of
from rivalbrief.pipeline.memory import restore_state
from rivalbrief.pipeline.request import weekly_turn
from rivalbrief.report.deliver import deliver
from rivalbrief.report.notes import write_notes
from rivalbrief.report.ownership import check_owner, weekly_folders
from rivalbrief.report.templates import Templates
from rivalbrief.store.edits import append_edit, load_edits, set_label
from rivalbrief.store.state import State
from rivalbrief.text.markup import one_line
from rivalbrief.verify.audit import audit
from rivalbrief.workspace.folder import Workspace

SHORTEST_ID = 4
LONGEST_HEADLINE = 300


def moves(workspace: Workspace, as_of: date) -> Edited:
    """The brief as edited, and what was dropped from it."""
    return apply_edits(_published(workspace, as_of).report, load_edits(workspace.root))


def edit(workspace: Workspace, as_of: date, action: Action, words: Sequence[str]) -> tuple[Report, list[str]]:
    """Record one edit and publish the brief again. Returns it, and any warnings."""
    with weekly_turn(workspace):
        brief = _untouched(workspace, as_of)
        if action == "add":
            from rivalbrief.pipeline.adding import add_article

            brief, event = add_article(workspace, brief, *words)
            change = _edit(as_of, action, event)
        else:
            change, event = _correction(load_edits(workspace.root), brief.report, action, words)
        append_edit(workspace.root, change)
        if action in ("drop", "retype", "restore"):
            set_label(workspace.root, event.id, _label(change, brief.documents[event.evidence[0].document]))
        return _publish_again(workspace, brief)


def send(workspace: Workspace, as_of: date | None) -> tuple[Report, list[str], list[str]]:
    """Take the draft mark off, by default the newest brief's, and deliver it to whoever has not had it.

    Returns the brief, any warnings, and what could not be delivered.
    """
    with weekly_turn(workspace):
        as_of = as_of or max(weekly_folders(workspace.output), default=None)
        if as_of is None:
            raise InputError(f"There is no brief in {workspace.output}. Write one: rivalbrief run --draft")
        brief = _untouched(workspace, as_of)
        brief.report = brief.report.model_copy(update={"draft": False})
        report, warnings = _publish_again(workspace, brief)
        return report, warnings, deliver(workspace, report, workspace.output / str(as_of))


def _published(workspace: Workspace, as_of: date) -> Brief:
    if brief := load_brief(workspace, as_of):
        return brief
    dates = ", ".join(map(str, list(weekly_folders(workspace.output))[-3:]))
    remedy = f"The newest are of {dates}." if dates else "Write one: rivalbrief run --draft"
    raise InputError(f"There is no weekly brief of {as_of} in {workspace.output}. {remedy}")


def _untouched(workspace: Workspace, as_of: date) -> Brief:
    """Publishing seals the record anew, so one that was changed by hand must not get that far."""
    check_owner(workspace)
    brief, folder = _published(workspace, as_of), workspace.output / str(as_of)
    if problems := audit(folder).problems:
        raise InputError(
            f"{folder} is not as it was written: {problems[0].rstrip('.')}. Restore it, or delete the folder "
            "and run that date again; then make the change with rivalbrief edit."
        )
    Templates(workspace).check()
    return brief


def _publish_again(workspace: Workspace, brief: Brief) -> tuple[Report, list[str]]:
    as_of, warnings = brief.report.as_of, restore_state(workspace)
    report, dropped = publish_edited(workspace, brief, load_trace(workspace.output / str(as_of)))
    events = [event.model_copy(update={"brief": as_of}) for event in (*report.events, *dropped)]
    State(workspace).replace_events(as_of, events)
    warnings += write_notes(workspace, report)
    return report, [*warnings, *refresh_battlecards(workspace, report, brief.documents)]


def _find(report: Report, name: str) -> Event:
    """By its id, or by the beginning of it."""
    found = [each for each in report.events if len(name) >= SHORTEST_ID and each.id.startswith(name.lower())]
    if len(found) != 1:
        many = "more than one move" if found else "no move"
        raise InputError(
            f"{name!r} is the id of {many} in the brief of {report.as_of}. "
            f"List them: rivalbrief edit {report.as_of}"
        )
    return found[0]


def _correction(
    edits: Sequence[Edit], report: Report, action: Action, words: Sequence[str]
) -> tuple[Edit, Event]:
    """The edit that the words ask for, and its move."""
    event, standing = _find(report, words[0]), {e.id: e for e in apply_edits(report, edits).report.events}
    other = _find(report, words[1]) if action == "merge" else event
    if action == "restore":
        if not any(each.is_undone_with(event.id) for each in edits):
            hint = "" if event.id in standing else " It went with its deal: restore the id that was dropped."
            raise InputError(f"The move {event.id} has no edit of its own to undo.{hint}")
    elif gone := {event.id, other.id} - standing.keys():
        raise InputError(
            f"The move {min(gone)} was dropped or merged into another. "
            f"To bring it back: rivalbrief edit {report.as_of} restore {min(gone)}"
        )
    details: dict[str, object] = {}
    match action:
        case "drop":
            deal = deal_of(standing[event.id], standing.values())
            details["rivals"] = tuple(each.competitor for each in deal)
            details["urls"] = _urls(standing[event.id], *deal)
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
    return _edit(report.as_of, action, event, **details), event


def _edit(as_of: date, action: Action, event: Event, **details: object) -> Edit:
    about = event.model_dump(include={"id", "competitor", "headline"})
    return Edit.model_validate({"brief": as_of, "action": action, **about, "urls": _urls(event), **details})


def _urls(*events: Event) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.url for event in events for each in event.evidence))


def _label(change: Edit, article: Document) -> dict[str, object] | None:
    """What the edit teaches, as a row on which the models can be fitted again."""
    if change.action == "restore":
        return None
    return {
        "competitor": change.competitor,
        "url": article.url,
        "published": str(article.published),
        "title": article.title,
        "text": article.text[:1_000],
        "relation": "minor" if change.action == "drop" else "event",
        "type": change.type,
    }
