"""Records the team's correction of a cell of the feature comparison, and shows it wherever the cell is."""

from collections.abc import Sequence
from datetime import date
from difflib import get_close_matches
from functools import cache, partial
from itertools import chain

from rivalbrief.domain.comparison import Cell, CellStatus
from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.secrets import without_secrets, without_secrets_in
from rivalbrief.pipeline.lifecycle import open_run
from rivalbrief.pipeline.request import Request
from rivalbrief.report.formatting import web_address
from rivalbrief.report.kinds.comparison import COMPARISONS
from rivalbrief.report.output_folder import BATTLECARDS, check_owner
from rivalbrief.report.publish import publish, report_folder
from rivalbrief.research.features.cells import CompanyReader
from rivalbrief.store.briefs import load_trace
from rivalbrief.store.cells import forget_cell, keep_cells, kept_cells
from rivalbrief.store.reports import REPORT, load_unchanged
from rivalbrief.text.markup import one_line
from rivalbrief.text.words import fold
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.editing import change_settings

STATUSES: dict[str, CellStatus] = {"yes": "yes", "no": "no", "unknown": "unknown"}
LONGEST_PLAN, LONGEST_REASON, LONGEST_ADDRESS = 60, 300, 2_000  # characters


def set_features(workspace: Workspace, features: Sequence[str]) -> None:
    """Replace `company.features`."""
    change_settings(workspace.root, {"company.features": list(filter(None, map(one_line, features))) or None})


def correct_cell(
    workspace: Workspace,
    company: str,
    feature: str,
    status: str,
    plan: str = "",
    why: str = "",
    url: str = "",
) -> list[str]:
    """Set a cell until the correction is undone. Returns a warning for each page that cannot show it yet."""
    rival, feature = _company(workspace, company), _feature(workspace, feature)
    plan, why, url = one_line(plan), one_line(why), url.strip()
    if fold(status) not in STATUSES:
        raise InputError(f"A cell is yes, no or unknown, not {one_line(status)[:40]!r}.")
    if plan and fold(status) != "yes":
        raise InputError("Only a yes has a plan. Leave the plan out.")
    if len(plan) > LONGEST_PLAN or len(why) > LONGEST_REASON:
        raise InputError(
            f"Give the plan in at most {LONGEST_PLAN} characters, and the reason in {LONGEST_REASON}."
        )
    if url and (len(url) > LONGEST_ADDRESS or not web_address(url)):
        raise InputError("The source must be a web address that starts with https://. Or leave it out.")
    cell = Cell(
        competitor=(rival or workspace.settings.company.as_competitor()).name,
        feature=feature,
        status=STATUSES[fold(status)],
        plan=plan,
        quote=without_secrets_in(why),
        url=without_secrets(url),
        seen=date.today(),
        origin="correction",
        ours=rival is None,
    )
    keep_cells(workspace, rival, [cell])
    return _republish(workspace, rival, feature)


def undo_correction(workspace: Workspace, company: str, feature: str) -> list[str]:
    """Let the sources decide a cell again. Returns a warning for each page that cannot show that yet."""
    rival, feature = _company(workspace, company), _feature(workspace, feature)
    corrected = (cell for cell in kept_cells(workspace, rival) if cell.origin == "correction")
    if fold(feature) not in {fold(cell.feature) for cell in corrected}:
        raise InputError(f"The cell of {one_line(company)} for {feature} was not corrected.")
    forget_cell(workspace, rival, feature)
    return _republish(workspace, rival, feature)


def _company(workspace: Workspace, name: str) -> Competitor | None:
    """Return the rival of that name, or None for our own name or "us"."""
    watchlist = workspace.watchlist()
    is_us = fold(name) in ("us", fold(workspace.settings.company.as_competitor().name))
    return None if is_us and not watchlist.find(name) else watchlist.require(name)


def _feature(workspace: Workspace, name: str) -> str:
    """Return the entry of `company.features` that a name means."""
    features = {fold(feature): feature for feature in workspace.settings.company.features}
    if feature := features.get(fold(name)):
        return feature
    close = [features[match] for match in get_close_matches(fold(name)[:100], features, 1)]
    remedy = (
        f"Did you mean {close[0]}?" if close else "Add it to features under [company] in rivalbrief.toml."
    )
    raise InputError(f"{one_line(name)[:100]} is not among the features that are compared. {remedy}")


def _republish(workspace: Workspace, rival: Competitor | None, feature: str) -> list[str]:
    """Publish again each comparison and battlecard that has a cell, with that cell read afresh."""
    check_owner(workspace)
    names = {fold(name) for name in (rival.name, *rival.aliases)} if rival else set()

    def is_it(cell: Cell) -> bool:
        is_company = fold(cell.competitor) in names and not cell.ours if rival else cell.ours
        return is_company and fold(cell.feature) == fold(feature)

    @cache
    def read_on(as_of: date, day: date) -> Cell:
        with open_run(workspace, Request(as_of=as_of), "read", last_day=day) as run:
            return CompanyReader(run.services, rival, day).cells([feature])[0]

    def afresh(report: Report, cell: Cell) -> Cell:
        headings = {"competitor": cell.competitor, "feature": cell.feature}
        return read_on(report.as_of, report.window.end).model_copy(update=headings) if is_it(cell) else cell

    warnings = []
    for record in chain(
        *(workspace.output.glob(f"{part}/*/{REPORT}") for part in (COMPARISONS, BATTLECARDS))
    ):
        try:
            report, documents = load_unchanged(record.parent)
        except InputError as error:
            warnings.append(f"A page does not show the change: {error}")
            continue
        is_readers_copy = report_folder(workspace, report) != record.parent
        if not is_readers_copy and (updated := report.with_cells(partial(afresh, report))) != report:
            publish(workspace, updated, documents, load_trace(record.parent))
    return warnings
