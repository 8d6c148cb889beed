"""`rivalbrief edit` and `rivalbrief send`: correcting a published weekly brief, and delivering it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import get_args

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, Event, EventType
from rivalbrief.domain.report import Report
from rivalbrief.domain.state import Action, Correction
from rivalbrief.pipeline.added_article import add_article
from rivalbrief.pipeline.corrections.applying import (
    Corrected,
    apply_corrections,
    same_story_elsewhere,
)
from rivalbrief.pipeline.corrections.briefs import Brief, brief_dates, load_brief, publish_corrected
from rivalbrief.pipeline.corrections.spreading import spread
from rivalbrief.pipeline.memory import restore_state
from rivalbrief.pipeline.request import weekly_lock
from rivalbrief.pipeline.run_battlecards import refresh_battlecards
from rivalbrief.report.deliver import deliver
from rivalbrief.report.notes import write_notes
from rivalbrief.report.output_folder import claim_output
from rivalbrief.report.publish import check_output
from rivalbrief.report.templates import Templates
from rivalbrief.store.briefs import BriefRecords, dated_folders, load_trace
from rivalbrief.store.corrections import append_correction, load_corrections, logged_corrections, set_label
from rivalbrief.store.reports import load_unchanged
from rivalbrief.store.state import State
from rivalbrief.stories.lessons import TEACHING
from rivalbrief.text.markup import one_line
from rivalbrief.workspace.folder import Workspace

SHORTEST_ID = 4
LONGEST_HEADLINE = 300
PINNED_WEIGHT = 3


def corrected_brief(workspace: Workspace, as_of: date) -> Corrected:
    """Return the weekly brief of a date with its corrections applied, and the events that they dropped."""
    return apply_corrections(_recorded_brief(workspace, as_of).report, load_corrections(workspace.root))


def correct(
    workspace: Workspace, as_of: date, action: Action, words: Sequence[str]
) -> tuple[Report, list[str]]:
    """Record one correction, and publish again the brief and whatever else shows the move.

    Returns the report and any warnings. Repeating a correction only publishes again, so one that was
    interrupted can be finished, and two people may make the same one.
    """
    with weekly_lock(workspace):
        brief, warnings = _open_brief(workspace, as_of)
        if action == "add":
            brief, event = add_article(workspace, brief, *words)
            correction = _new_correction(as_of, action, event)
        else:
            correction, event = _parse_correction(workspace, brief.report, action, words)
        if _is_in_force(correction, load_corrections(workspace.root)):
            warnings.append("That change was made already.")
        else:
            append_correction(workspace.root, correction)
        article = brief.documents[event.evidence[0].document]
        set_label(workspace.root, event.id, _training_label(event, article, load_corrections(workspace.root)))
        report, problems = _publish_again(workspace, brief)
        warnings += [*problems, *refresh_battlecards(workspace, report, brief.documents)]
        if action == "restore":
            warnings += _bring_back_later_moves(workspace, as_of, event.id)
        deal = same_story_elsewhere(event, brief.report.events)
        mentions = [event.id, *(side.id for side in deal), *correction.urls]
        return report, [*warnings, *spread(workspace, as_of, mentions)]


def send(workspace: Workspace, as_of: date | None) -> tuple[Report, list[str], list[str]]:
    """Mark a weekly brief as final, and deliver it to the addresses that have not had it.

    By default it is the newest brief. Returns the report, any warnings, and what could not be delivered.
    """
    with weekly_lock(workspace):
        as_of = as_of or max([*brief_dates(workspace), *dated_folders(workspace.output)], default=None)
        if as_of is None:
            raise InputError(f"There is no brief in {workspace.output}. Write one: rivalbrief run --draft")
        brief, warnings = _open_brief(workspace, as_of)
        brief.report = brief.report.model_copy(update={"draft": False})
        report, problems = _publish_again(workspace, brief)
        BriefRecords(workspace).release(as_of)
        warnings += [*problems, *refresh_battlecards(workspace, report, brief.documents)]
        warnings += spread(workspace, as_of, [event.id for event in report.events])
        return report, warnings, deliver(workspace, report, workspace.output / str(as_of))


def restore_folder(workspace: Workspace, folder: Path) -> list[str]:
    """Publish a weekly brief again from its record, if `folder` is its folder and is missing or damaged.

    Nothing is sent. Returns any warnings.
    """
    dates = {(workspace.output / str(day)).resolve(): day for day in BriefRecords(workspace).dates()}
    if not (as_of := dates.get(folder.resolve())):
        return []
    with suppress(InputError):
        load_unchanged(folder)
        return []
    with weekly_lock(workspace):
        brief, warnings = _open_brief(workspace, as_of)
        _, problems = _publish_again(workspace, brief)
    return [f"{folder} was missing or damaged, and was restored from the workspace.", *warnings, *problems]


def _recorded_brief(workspace: Workspace, as_of: date) -> Brief:
    """Return the weekly brief of a date before corrections. Raises `InputError` if there is none."""
    if brief := load_brief(workspace, as_of):
        return brief
    dates = ", ".join(map(str, brief_dates(workspace)[-3:]))
    remedy = f"The newest are of {dates}. " if dates else ""
    raise InputError(
        f"There is no weekly brief of {as_of}. {remedy}To write it: rivalbrief run --draft --as-of {as_of}"
    )


def _open_brief(workspace: Workspace, as_of: date) -> tuple[Brief, list[str]]:
    """Return the weekly brief of a date and any warnings, after checking that it can be published again."""
    brief = _recorded_brief(workspace, as_of)
    Templates(workspace).check()
    check_output(workspace)
    claim_output(workspace)
    return brief, restore_state(workspace)


def _publish_again(workspace: Workspace, brief: Brief) -> tuple[Report, list[str]]:
    """Bring the state, the published folder and the notes in line with a weekly brief and its corrections.

    Returns the report and any warnings. The state comes first, so that answers follow a correction even if
    the output folder is out of reach.
    """
    as_of = brief.report.as_of
    trace = load_trace(BriefRecords(workspace).folder(as_of))
    report, dropped = apply_corrections(brief.report, load_corrections(workspace.root))
    events = [event.model_copy(update={"brief": as_of}) for event in (*report.events, *dropped)]
    State(workspace).replace_events(as_of, events)
    report = publish_corrected(workspace, brief, trace).report
    return report, write_notes(workspace, report)


def _bring_back_later_moves(workspace: Workspace, as_of: date, restored: str) -> list[str]:
    """Publish again the later briefs that set a move aside for being like a drop. Returns any warnings."""
    warnings = []
    for day in BriefRecords(workspace).dates():
        later = load_brief(workspace, day) if day > as_of else None
        if later and any(restored in move.drops for move in later.report.muted):
            warnings += _publish_again(workspace, later)[1]
    return warnings


def _is_in_force(correction: Correction, corrections: Sequence[Correction]) -> bool:
    """Return whether a correction would change nothing, given those in force."""
    if correction.action == "restore":
        return not any(earlier.is_undone_with(correction.id) for earlier in corrections)
    alike = [earlier for earlier in corrections if earlier.action == correction.action]
    if correction.action != "pin":  # the last pin of any move leads, so pinning again may change the order
        alike = [earlier for earlier in alike if earlier.id == correction.id]
    effect = {"id", "type", "text", "into"}
    return bool(alike) and alike[-1].model_dump(include=effect) == correction.model_dump(include=effect)


def _parse_correction(
    workspace: Workspace, report: Report, action: Action, words: Sequence[str]
) -> tuple[Correction, Event]:
    """Build the correction that a command's words ask for, and return it with its event."""
    corrections, event = load_corrections(workspace.root), _find_event(report, words[0])
    corrected = apply_corrections(report, corrections).report
    muted = {move.event.id: move.event for move in corrected.muted}
    remaining = {kept.id: kept for kept in corrected.events} | muted
    if action == "restore" and event.id in muted:
        return _new_correction(report.as_of, "add", event), event
    if action == "restore":
        # An edit that was undone already counts, so that an interrupted restore can be repeated.
        edits = logged_corrections(workspace.root) if event.id in remaining else corrections
        if not any(edit.is_undone_with(event.id) for edit in edits):
            hint = "" if event.id in remaining else " It went with its deal: restore the id that was dropped."
            raise InputError(f"The move {event.id} has no edit of its own to undo.{hint}")
        return _new_correction(report.as_of, action, event), event
    other = _find_event(report, words[1]) if action == "merge" else event
    if gone := {event.id, other.id} - remaining.keys():
        for made in corrections:
            is_repeat = (made.action, made.id, made.into or made.id) == (action, other.id, event.id)
            if is_repeat and action in ("drop", "merge"):
                return made, other
        raise InputError(
            f"The move {min(gone)} was dropped or merged into another. "
            f"To bring it back: rivalbrief edit {report.as_of} restore {min(gone)}"
        )
    if action == "merge":
        if other is event:
            raise InputError("A move cannot be merged with itself. Give two ids.")
        return _new_correction(report.as_of, action, other, into=event.id), other
    details = _details(action, words, remaining[event.id], remaining.values())
    return _new_correction(report.as_of, action, event, **details), event


def _details(
    action: Action, words: Sequence[str], event: Event, events: Iterable[Event]
) -> dict[str, object]:
    """Return the fields of a correction that belong to its action. `events` are all of the brief's."""
    details: dict[str, object] = {}
    match action:
        case "drop":
            deal = same_story_elsewhere(event, events)
            details["rivals"] = tuple(side.competitor for side in deal)
            details["urls"] = _urls(event, *deal)
        case "retype":
            if words[1].lower() not in get_args(EventType):
                raise InputError(f"{words[1]!r} is not a type. Use one of {', '.join(get_args(EventType))}.")
            details["type"] = words[1].lower()
        case "reword":
            if not 0 < len(text := one_line(words[1])) <= LONGEST_HEADLINE:
                raise InputError(f"Give the new headline, in at most {LONGEST_HEADLINE} characters.")
            details["text"] = text
    return details


def _find_event(report: Report, prefix: str) -> Event:
    """Return the one event, muted or not, whose id begins with `prefix`, or raise `InputError`."""
    events = [*report.events, *(move.event for move in report.muted)]
    found = [event for event in events if len(prefix) >= SHORTEST_ID and event.id.startswith(prefix.lower())]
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


def _training_label(
    event: Event, article: Document, corrections: Sequence[Correction]
) -> dict[str, object] | None:
    """Return the labelled row that an event's drop, retype, pin or addition gives, or None if it has none."""
    made = {correction.action: correction for correction in corrections if correction.id == event.id}
    if made.keys().isdisjoint(TEACHING):
        return None
    is_dropped = "drop" in made
    return {
        "competitor": event.competitor,
        "url": article.url,
        "published": str(article.published),
        "title": article.title,
        "text": article.text[:1_000],
        "relation": "minor" if is_dropped else "event",
        "type": None if is_dropped else made["retype"].type if "retype" in made else event.type,
        "weight": PINNED_WEIGHT if "pin" in made and not is_dropped else None,
    }
