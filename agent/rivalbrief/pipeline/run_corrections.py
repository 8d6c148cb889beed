"""`rivalbrief edit` and `rivalbrief send`: correcting a published weekly brief, and delivering it.

A correction is recorded at once, and published afterwards. Until then the workspace marks it as unpublished,
so whatever publishes next finishes the work. The modules that research are imported only where they are
needed, since importing them takes longer than most corrections.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Report
from rivalbrief.domain.state import Action, Correction
from rivalbrief.pipeline.corrections.applying import Corrected, apply_corrections
from rivalbrief.pipeline.corrections.briefs import (
    Brief,
    Check,
    brief_dates,
    publish_brief_again,
    store_corrected_events,
    uncorrected_report,
    update_state,
    with_added_moves,
)
from rivalbrief.pipeline.corrections.parsing import (
    Parser,
    article_urls,
    correction_of,
)
from rivalbrief.pipeline.corrections.spreading import spread
from rivalbrief.pipeline.corrections.tips import take_in_tips, unseen_tip_warnings
from rivalbrief.pipeline.memory import restore_state
from rivalbrief.pipeline.request import weekly_lock
from rivalbrief.report.deliver import deliver
from rivalbrief.report.output_folder import claim_output
from rivalbrief.report.publish import check_output
from rivalbrief.report.templates import Templates
from rivalbrief.store.briefs import BriefRecords, Unpublished, dated_folders
from rivalbrief.store.cards import with_standing_cards
from rivalbrief.store.corrections import (
    append_corrections,
    corrections_lock,
    in_force,
    load_corrections,
    logged_corrections,
    set_label,
    with_keys,
)
from rivalbrief.store.reports import load_unchanged
from rivalbrief.stories.lessons import TEACHING
from rivalbrief.workspace.folder import Workspace

PINNED_WEIGHT = 3


class Recorded(NamedTuple):
    """The result of recording an edit."""

    corrected: Corrected
    """The brief as it then stands."""
    keys: tuple[str, ...]
    """The keys by which `undo` takes the edit back. There are none if it changed nothing."""
    warnings: list[str]


def corrected_brief(workspace: Workspace, as_of: date) -> Corrected:
    """Return the weekly brief of a date with every recorded correction applied, and what they dropped.

    A draft first takes in any new tips. `send` takes in none, so that no tip goes out unseen.
    """
    take_in_tips(workspace)
    corrections = load_corrections(workspace.root)
    return apply_corrections(_recorded_report(workspace, as_of, corrections), corrections)


def brief_corrections(workspace: Workspace, as_of: date) -> list[Correction]:
    """Return the corrections of one weekly brief that are in force, oldest first."""
    return [correction for correction in load_corrections(workspace.root) if correction.brief == as_of]


def record_correction(
    workspace: Workspace,
    as_of: date,
    action: Action,
    words: Sequence[str],
    *,
    seen: str | None = None,
    public_only: bool = False,
) -> Recorded:
    """Record an edit in the log and the state, without publishing it or waiting for any publication.

    `seen` is the text that the person saw before changing it. If somebody else has changed it since, nothing
    is recorded and `EditConflict` is raised. Two people may make the same edit. With `public_only`, an
    article is not fetched from a private address.
    """
    records = BriefRecords(workspace)
    take_in_tips(workspace)
    added = None
    if action == "add":  # reading the article takes long, so it comes before the lock
        from rivalbrief.pipeline.added_article import add_article

        report = _recorded_report(workspace, as_of, load_corrections(workspace.root))
        name, url = words
        added = add_article(workspace, report, name, url, public_only)
    elif not records.has(as_of):
        _recorded_report(workspace, as_of, ())  # records a brief of an earlier release, or says there is none
    with corrections_lock(workspace.state):
        log = logged_corrections(workspace.root)
        researched = _recorded_report(workspace, as_of, ())
        parser = Parser(with_added_moves(records, researched, in_force(log)), log)
        edits = [correction_of(added, as_of, "add")] if added else parser.parse(action, words, seen)
        _check_can_be_undone(edits, log, researched)
        longer_log = with_keys([*log, *edits])
        corrections = in_force(longer_log)
        corrected = apply_corrections(with_added_moves(records, researched, corrections), corrections)
        if not edits or (corrected == parser.corrected and action != "undo"):
            return Recorded(corrected, (), ["That change was made already."])
        # The mark comes first, so that no kill leaves a correction that nothing knows to publish.
        records.mark_unpublished(as_of, _change(edits, parser.corrected, corrected))
        append_corrections(workspace.root, edits)
        store_corrected_events(workspace, corrected)
    return Recorded(corrected, tuple(edit.key for edit in longer_log[len(log) :]), [])


def unpublished_dates(workspace: Workspace) -> list[date]:
    """Return the dates of the weekly briefs whose published folders are behind the workspace."""
    take_in_tips(workspace)
    return BriefRecords(workspace).unpublished_dates()


def publish_corrections(workspace: Workspace) -> list[str]:
    """Publish every correction that is recorded and not yet published. Returns any warnings."""
    if not unpublished_dates(workspace):
        return []
    with weekly_lock(workspace):
        return _publish_unpublished(workspace)


def correct(
    workspace: Workspace, as_of: date, action: Action, words: Sequence[str]
) -> tuple[Report, list[str]]:
    """Record an edit, and publish again the brief and whatever else shows its moves.

    Returns the report and any warnings. Repeating an edit only publishes again.
    """
    warnings = record_correction(workspace, as_of, action, words).warnings
    try:
        with weekly_lock(workspace):
            warnings += _publish_unpublished(workspace, but=as_of)
            report, problems = publish_changes(workspace, as_of)
    except RivalbriefError as error:
        error.args = (f"{error} Your edit is saved: the next edit, send or run publishes it.",)
        raise
    return report, [*warnings, *problems]


def send(
    workspace: Workspace, as_of: date | None, check: Check | None = None
) -> tuple[Report, list[str], list[str]]:
    """Mark a weekly brief as final, and deliver it with every correction to those who have not had it.

    By default it is the newest brief. Returns the report, any warnings, and what could not be delivered.
    With a `check`, readers get the report that passed it, and any later correction stays unpublished.
    """
    records = BriefRecords(workspace)
    with weekly_lock(workspace):
        as_of = as_of or max([*brief_dates(workspace), *dated_folders(workspace.output)], default=None)
        if as_of is None:
            raise InputError(f"There is no brief in {workspace.output}. Write one: rivalbrief run --draft")
        warnings = _publish_unpublished(workspace, but=as_of)
        report, problems = publish_changes(workspace, as_of, final=True, check=check)
        while as_of in records.unpublished_dates():  # somebody corrected it meanwhile
            if check:
                problems.append("The brief was changed while it was being sent. Readers got it as previewed.")
                break
            report, problems = publish_changes(workspace, as_of)
        problems += unseen_tip_warnings(workspace, as_of)
        return report, [*warnings, *problems], deliver(workspace, report, workspace.output / str(as_of))


def publish_changes(
    workspace: Workspace, as_of: date, final: bool = False, check: Check | None = None
) -> tuple[Report, list[str]]:
    """Publish a weekly brief with its corrections, and whatever else shows the moves that they changed.

    With `final`, the draft mark is taken off. Returns the report and any warnings. The caller holds
    `weekly_lock`.
    """
    records = BriefRecords(workspace)
    with corrections_lock(workspace.state):  # so that each change listed here is in the log already
        changes = records.unpublished(as_of)
    brief, warnings = _open_brief(workspace, as_of)
    if final:
        brief.report = brief.report.model_copy(update={"draft": False})
    moves = {move for change in changes.values() for move in change.moves}
    _write_labels(workspace, brief, moves)
    report, problems = _publish_again(workspace, brief, check)
    if final:
        with corrections_lock(workspace.state):
            records.release(as_of)
            records.keep_tips(as_of, brief.report.tips)  # any that the draft took in since are for the next
        moves |= {event.id for event in report.events}
    urls = {url for change in changes.values() for url in change.urls}
    warnings += [
        *problems,
        *_refresh_cards(workspace, report, brief, urls if changes and not final else None),
    ]
    reconsidered = {move for change in changes.values() for move in change.reconsidered}
    warnings += _reconsider_later_moves(workspace, as_of, reconsidered)
    warnings += spread(workspace, as_of, moves | urls)
    with corrections_lock(workspace.state):
        for path in changes:
            path.unlink()
    return report, warnings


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


def _publish_unpublished(workspace: Workspace, but: date | None = None) -> list[str]:
    """Publish the briefs that are behind the workspace, except one. Returns any warnings."""
    dates = [as_of for as_of in BriefRecords(workspace).unpublished_dates() if as_of != but]
    return [warning for as_of in dates for warning in publish_changes(workspace, as_of)[1]]


def _recorded_report(workspace: Workspace, as_of: date, corrections: Sequence[Correction]) -> Report:
    """Return the report of a weekly brief before corrections. Raises `InputError` if there is none."""
    if report := uncorrected_report(workspace, as_of, corrections):
        return report
    dates = ", ".join(map(str, brief_dates(workspace)[-3:]))
    remedy = f"The newest are of {dates}. " if dates else ""
    raise InputError(
        f"There is no weekly brief of {as_of}. {remedy}To write it: rivalbrief run --draft --as-of {as_of}"
    )


def _open_brief(workspace: Workspace, as_of: date) -> tuple[Brief, list[str]]:
    """Return the weekly brief of a date and any warnings, after checking that it can be published again."""
    report = _recorded_report(workspace, as_of, load_corrections(workspace.root))
    brief = Brief(report=report, documents=BriefRecords(workspace).documents(as_of))
    Templates(workspace).check()
    check_output(workspace)
    claim_output(workspace)
    return brief, restore_state(workspace)


def _publish_again(
    workspace: Workspace, brief: Brief, check: Check | None = None
) -> tuple[Report, list[str]]:
    """Bring the state, the published folder and the notes in line with a weekly brief and its corrections.

    Returns the report and any warnings.
    """
    update_state(workspace, [brief.report.as_of])
    return publish_brief_again(workspace, brief, check)


def _refresh_cards(workspace: Workspace, report: Report, brief: Brief, urls: set[str] | None) -> list[str]:
    """Refresh the standing battlecards: all or, given `urls`, those of rivals whose moves cite one."""
    rivals = with_standing_cards(workspace, report)
    if urls is not None:
        events = (*brief.report.events_and_muted, *BriefRecords(workspace).added(report.as_of))
        concerned = {event.competitor for event in events if urls.intersection(article_urls(event))}
        rivals = tuple(rival for rival in rivals if rival.name in concerned)
    if report.draft or not rivals:
        return []
    from rivalbrief.pipeline.run_battlecards import refresh_battlecards

    return refresh_battlecards(workspace, report.model_copy(update={"competitors": rivals}), brief.documents)


def _reconsider_later_moves(workspace: Workspace, as_of: date, drops: set[str]) -> list[str]:
    """Publish again the later briefs that set a move aside for being like these. Returns any warnings."""
    if not drops:
        return []
    records, warnings = BriefRecords(workspace), []
    for day in records.dates():
        if day > as_of and any(drops.intersection(move.drops) for move in records.load(day).muted):
            warnings += _publish_again(workspace, _open_brief(workspace, day)[0])[1]
    return warnings


def _check_can_be_undone(edits: Sequence[Correction], log: Sequence[Correction], researched: Report) -> None:
    """Raise `InputError` if an edit undoes the adding of a move that a rerun has since made its own."""
    undone = {edit.undoes for edit in edits}
    for edit in log:
        if (
            edit.key in undone
            and edit.action == "add"
            and any(move.id == edit.id for move in researched.events)
        ):
            raise InputError(
                f"The brief was run again after the move {edit.id} was added, so that cannot be undone. "
                "Drop the move instead."
            )


def _change(edits: Sequence[Correction], before: Corrected, after: Corrected) -> Unpublished:
    """Return what other reports must know of an edit: the moves that it names or changes.

    A comment concerns no article, so it gives no address and outdates no battlecard.
    """
    old, new = ({event.id: event for event in brief.report.events} for brief in (before, after))
    moves = {move for edit in edits for move in (edit.id, edit.into, *edit.top) if move}
    moves |= {move for move in old.keys() | new.keys() if old.get(move) != new.get(move)}
    old_facts, new_facts = (
        {event.model_copy(update={"comment": ""}) for event in events.values() if event.id in moves}
        for events in (old, new)
    )
    urls = {
        *article_urls(*old_facts ^ new_facts),
        *(tip.path for tip in after.dropped_tips if tip.id in moves),
    }
    takes_back = any(edit.action in ("restore", "undo") for edit in edits)
    reconsidered = old.keys() ^ new.keys() if takes_back else ()
    return Unpublished(moves=sorted(moves), urls=sorted(urls), reconsidered=sorted(reconsidered))


def _write_labels(workspace: Workspace, brief: Brief, moves: Collection[str]) -> None:
    """Bring the rows of these moves in `labels.jsonl` in line with their corrections."""
    corrections = load_corrections(workspace.root)
    events = {event.id: event for event in brief.report.events_and_muted}
    for move in sorted(moves):
        row = None
        if event := events.get(move):
            row = _training_label(event, brief.documents[event.evidence[0].document], corrections)
        set_label(workspace.root, move, row)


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
