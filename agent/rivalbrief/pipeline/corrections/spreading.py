"""Carries a change to a weekly brief into the published reports that show its moves."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from pathlib import Path

from rivalbrief.domain.comparison import Cell
from rivalbrief.domain.errors import RivalbriefError
from rivalbrief.domain.report import Report
from rivalbrief.domain.state import Correction, without_dropped_changes
from rivalbrief.pipeline.corrections.applying import apply_corrections
from rivalbrief.pipeline.corrections.briefs import (
    corrections_in_force,
    load_brief,
    publish_brief_again,
    with_current_history,
)
from rivalbrief.pipeline.corrections.recaps import publish_recap_again, record_of
from rivalbrief.report.kinds import KINDS
from rivalbrief.report.output_folder import audience_folder
from rivalbrief.report.publish import publish, report_folder
from rivalbrief.store.briefs import BriefRecords, load_trace
from rivalbrief.store.reports import REPORT, load_unchanged
from rivalbrief.workspace.folder import Workspace


def spread(workspace: Workspace, as_of: date, mentions: Collection[str]) -> list[str]:
    """Publish again the reports that correcting or sending a brief has outdated. Returns any problems.

    Those are the later drafts, the newest brief and every report that is not a weekly brief, if they hold one
    of the `mentions`: the ids and addresses of the moves concerned. Nothing is researched or sent.
    """
    records, problems = BriefRecords(workspace), []
    dates, drafts = records.dates(), records.drafts()
    later = [day for day in dates if day > as_of and (day == dates[-1] or day in drafts)]
    corrections = corrections_in_force(workspace)
    for folder in (*map(records.folder, later), *_other_report_folders(workspace)):
        try:
            stored = (record_of(workspace, folder) / REPORT).read_text("utf-8", "replace")
            if not any(mention in stored for mention in mentions):
                continue
            if folder.parent == records.root:
                brief = load_brief(workspace, date.fromisoformat(folder.name))
                assert brief
                problems += publish_brief_again(workspace, brief)[1]
            else:
                _update_report(workspace, folder, corrections)
        except (RivalbriefError, OSError) as error:
            problems.append(f"{folder} does not show this change: {error}")
    return problems


def _other_report_folders(workspace: Workspace) -> Iterator[Path]:
    """Yield the folder of every published report but the team's weekly briefs."""
    for kind in KINDS:
        roots = [workspace.output / audience_folder("external")]
        if kind.name != "weekly":
            roots.append(workspace.output)
        for root in roots:
            yield from sorted(path.parent for path in root.glob(f"{kind.folders}/{REPORT}"))


def _update_report(workspace: Workspace, folder: Path, corrections: Sequence[Correction]) -> None:
    """Apply the corrections to a published dossier, recap, battlecard or external brief."""
    from rivalbrief.research.gate import corrections_for

    report, documents = load_unchanged(record_of(workspace, folder))
    if report_folder(workspace, report) != folder:
        return  # a reader's copy
    if report.recap:
        publish_recap_again(workspace, folder)
        return
    corrections = corrections_for(report.audience, corrections)
    updated = with_current_history(workspace, _corrected(report, corrections))
    if updated != report:
        publish(workspace, updated, documents, load_trace(folder))


def _without_dropped_tips(report: Report, corrections: Sequence[Correction]) -> Report:
    """Take the dropped tips out of the notes that a report quotes, as a battlecard does."""
    paths = {path for correction in corrections if correction.action == "drop" for path in correction.urls}
    rivals = tuple(
        rival.model_copy(update={"notes": tuple(note for note in rival.notes if note.path not in paths)})
        for rival in report.competitors
    )
    return report.model_copy(update={"competitors": rivals})


def _without_dropped_cells(report: Report, corrections: Sequence[Correction]) -> Report:
    """Make unknown each cell of a comparison that quotes the article of a dropped move."""
    urls = {url for correction in corrections if correction.action == "drop" for url in correction.urls}
    return report.with_cells(
        lambda cell: (
            Cell(competitor=cell.competitor, feature=cell.feature, ours=cell.ours)
            if cell.origin in ("article", "note") and cell.url in urls
            else cell
        )
    )


def _corrected(report: Report, corrections: Sequence[Correction]) -> Report:
    """Apply the corrections to a report's events, and to the parts of a battlecard that rest on them."""
    report = _without_dropped_cells(_without_dropped_tips(report, corrections), corrections)
    corrected, dropped, *_ = apply_corrections(report, corrections)
    if report.kind in ("weekly", "on-demand"):
        return corrected
    if corrected.events == report.events:
        return report
    headlines = {event.id: event.headline for event in corrected.events}
    outdated = {event.id for event in report.events if headlines.get(event.id) != event.headline}
    changes: dict[str, object] = {}
    if card := report.battlecard:
        card = card.model_copy(
            update={
                "tactics": () if outdated else card.tactics,  # advice does not say which moves it rests on
                "price_changes": without_dropped_changes(card.price_changes, dropped),
            }
        )
        rivals = tuple(rival.model_copy(update={"set_aside": ()}) for rival in corrected.competitors)
        changes |= {"battlecard": card, "competitors": rivals, "top": (), "summary": ()}
    return corrected.model_copy(update=changes)
