"""The process in which one run of the web app takes place. It reports on stdout, as lines of JSON.

A process of its own keeps the app quick during a run, and returns the run's memory afterwards.
"""

import json
import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from urllib.parse import quote

from rivalbrief.domain.errors import InputError, RivalbriefError, explain
from rivalbrief.domain.report import Report
from rivalbrief.domain.state import Progress
from rivalbrief.pipeline.request import Request, weekly_lock
from rivalbrief.pipeline.run_battlecards import battlecard
from rivalbrief.pipeline.run_brief import run
from rivalbrief.pipeline.run_compare import compare
from rivalbrief.pipeline.run_recap import recap
from rivalbrief.report.formatting import count, coverage
from rivalbrief.report.publish import report_folder
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.web.files import REPORTS
from rivalbrief.web.runner import was_sent
from rivalbrief.workspace.folder import Workspace

Result = tuple[str, str]
"""A sentence on what a run wrote, and the path at which the app shows it."""


def main(root: Path, kind: str, subject: str) -> None:
    """Carry out one run, once no weekly run of a command or a scheduler is going."""
    channel, sys.stdout = sys.stdout, sys.stderr  # so that no library's printing is taken for a report

    def tell(**fields: object) -> None:
        print(json.dumps(fields), file=channel, flush=True)

    def progress(label: str, done: int, total: int) -> None:
        is_researched = label == "Researching" and done == total
        tell(step="Writing it up" if is_researched else label, done=done, total=total)

    try:
        workspace = Workspace.open(root)
        progress("Waiting for another run to finish", 0, 0)
        with ExitStack() as held:
            held.enter_context(weekly_lock(workspace))
            if kind == "draft":
                held.close()  # a weekly run takes the lock itself
            progress("Getting ready", 0, 0)
            result, link = _KINDS[kind](workspace, subject, progress)
        tell(result=result, link=link)
    except Exception as error:
        if not isinstance(error, RivalbriefError | OSError):
            logging.exception("The run failed")
        tell(error=explain(error))


def _draft(workspace: Workspace, _: str, progress: Progress) -> Result:
    if was_sent(BriefRecords(workspace), date.today()):
        raise InputError("Today’s brief has been sent already. The next can be written tomorrow.")
    report = run(workspace, Request(draft=True), progress)
    result = f"The draft is ready: {coverage(report)}. Nothing goes to readers until you send it."
    return result, f"/review/{report.as_of}"


def _dossier(workspace: Workspace, name: str, progress: Progress) -> Result:
    report = run(workspace, Request(name), progress)
    if (rival := report.competitors[0]).status == "failed":
        raise InputError(f"Nothing could be checked of {rival.name}. " + " ".join(rival.problems[:1]))
    return _published(workspace, report, f"The dossier is ready, with {count(len(report.events), 'move')}.")


def _recap(workspace: Workspace, period: str, progress: Progress) -> Result:
    return _published(workspace, recap(workspace, period, progress=progress), "The recap is ready.")


def _battlecards(workspace: Workspace, name: str, progress: Progress) -> Result:
    """Write one rival's battlecard or, with no name, those of tier 1."""
    if name:
        card = battlecard(workspace, name, progress=progress)
        return _published(workspace, card, "The battlecard is ready.")
    names = [rival.name for rival in workspace.watchlist().competitors if rival.tier == 1]
    if not names:
        raise InputError("No rival is in tier 1. Choose one by name, or set tiers under Rivals.")
    with_gaps = 0
    for done, rival in enumerate(names):
        progress("Writing battlecards", done, len(names))
        with_gaps += not battlecard(workspace, rival).complete
    gaps = f", {with_gaps} with gaps" if with_gaps else ""
    return f"Wrote {count(len(names), 'battlecard')}{gaps}.", "/briefs#battlecards"


def _comparison(workspace: Workspace, _: str, progress: Progress) -> Result:
    return _published(workspace, compare(workspace, progress=progress), "The comparison is published.")


def _published(workspace: Workspace, report: Report, sentence: str) -> Result:
    folder = report_folder(workspace, report).relative_to(workspace.output)
    gaps = "" if report.complete else " Some sources could not be checked, and it says which."
    return sentence + gaps, REPORTS + quote(f"{folder.as_posix()}/brief.html")


_KINDS: dict[str, Callable[[Workspace, str, Progress], Result]] = {
    "draft": _draft,
    "dossier": _dossier,
    "recap": _recap,
    "battlecards": _battlecards,
    "comparison": _comparison,
}

if __name__ == "__main__":
    main(Path(sys.argv[1]), *json.loads(sys.argv[2]))
