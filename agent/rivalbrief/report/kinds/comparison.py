"""The feature comparison: us against the rivals, feature by feature."""

from pathlib import PurePosixPath

from rivalbrief.domain.comparison import WHOLE_WATCHLIST, FeatureComparison
from rivalbrief.domain.report import Report
from rivalbrief.report import formatting, gaps
from rivalbrief.report.feature_table import feature_cell, feature_tables
from rivalbrief.report.gaps import named_problems
from rivalbrief.report.kinds.kind import Context, Cover, Kind
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.spreadsheets import CSV_NAME

COMPARISONS = "comparisons"


def context(show: Presenter) -> Context:
    """Build the context of a comparison.

    `tables` are FeatureTables of a few companies each, and `known` their FeatureCells that have a source.
    `nothing_on` names the rivals with no such cell. `proposed` says that the features were taken from the
    pricing pages. `problems` are what could not be read, and `spreadsheet` is the address of the CSV file.
    """
    report = show.report
    known = [cell for cell in report.cells if cell.origin]
    named = {cell.competitor for cell in known}
    return {
        "about": show.about,
        "tables": feature_tables(report.cells),
        "known": list(map(feature_cell, known)),
        "nothing_on": gaps.some_names(
            [rival.name for rival in report.competitors if rival.name not in named]
        ),
        "proposed": (report.comparison or FeatureComparison()).proposed,
        "problems": named_problems(report),
        "spreadsheet": show.links.file(CSV_NAME),
    }


def _folder_name(report: Report) -> str:
    return (report.comparison or FeatureComparison()).name


def _cover(report: Report) -> Cover:
    rivals = gaps.some_names([rival.name for rival in report.competitors])
    features = len({cell.feature for cell in report.cells})
    known = sum(cell.status != "unknown" for cell in report.cells)
    return Cover(
        title=f"Us against {'every rival' if _folder_name(report) == WHOLE_WATCHLIST else rivals}",
        coverage=f"{formatting.count(features, 'feature')}: {known} of {len(report.cells)} cells are known",
        complete=report.complete,
    )


COMPARISON = Kind(
    name="comparison",
    title="Feature comparisons",
    folder=lambda report: PurePosixPath(COMPARISONS, _folder_name(report)),
    folders=f"{COMPARISONS}/*",
    template="comparison",
    context=context,
    cover=_cover,
)
