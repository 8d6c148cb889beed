"""The page of the feature comparison, where the team chooses its rows and corrects its cells."""

from starlette.responses import Response

from rivalbrief.pipeline.corrected_cells import correct_cell, set_features, undo_correction
from rivalbrief.pipeline.run_compare import current_comparison
from rivalbrief.report.feature_table import feature_tables
from rivalbrief.report.gaps import named_problems
from rivalbrief.report.spreadsheets import CSV_NAME, cells_csv
from rivalbrief.web.runs import runner_of
from rivalbrief.web.visit import Screen, Visit

PAGE = "/compare"
screen = Screen("Compare", PAGE)


@screen.get(PAGE)
def comparison(visit: Visit) -> Response:
    """Show the comparison as the stored pages, articles and notes give it today."""
    report = current_comparison(visit.workspace)
    tables = feature_tables(report.cells)
    companies = list(dict.fromkeys(cell.competitor for cell in report.cells))
    shown = {company for table in tables for company in table.companies}
    context = {
        "tables": tables,
        "companies": companies,
        "zip": zip,
        "nothing_on": [company for company in companies if company not in shown],
        "features": list(dict.fromkeys(cell.feature for cell in report.cells)),
        "proposed": not visit.workspace.settings.company.features,
        "warnings": [*named_problems(report), *report.warnings],
    }
    return visit.page("comparison.html", context)


@screen.get(f"{PAGE}/{CSV_NAME}")
def spreadsheet(visit: Visit) -> Response:
    """Send the comparison as a CSV file."""
    content = cells_csv(current_comparison(visit.workspace).cells).encode("utf-8", "replace")
    return Response(content, headers={"Content-Disposition": "attachment"}, media_type="text/csv")


@screen.post(f"{PAGE}/features", form_on=comparison)
def save_features(visit: Visit) -> Response:
    """Save the features, which are typed one on each line."""
    set_features(visit.workspace, visit.text("features").splitlines())
    return visit.redirect(PAGE, "The features are saved. The shared page follows when you publish it.")


@screen.post(f"{PAGE}/cell", form_on=comparison)
def correct(visit: Visit) -> Response:
    """Correct a cell, or undo its correction."""
    cell = visit.workspace, visit.text("company"), visit.text("feature")
    if visit.text("undo"):
        return visit.redirect(
            PAGE, " ".join(["The sources decide that cell again.", *undo_correction(*cell)])
        )
    warnings = correct_cell(*cell, *map(visit.text, ("status", "plan", "why", "url")))
    return visit.redirect(PAGE, " ".join(["Corrected. It holds until you undo it.", *warnings]))


@screen.post(f"{PAGE}/publish", form_on=comparison)
def publish(visit: Visit) -> Response:
    """Start a run that looks at the rivals' pages and feeds, and publishes the comparison."""
    runner_of(visit).start("The feature comparison", "comparison")
    return visit.redirect("/runs")
