"""Writes a report's moves, and a comparison's cells, as CSV files that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from rivalbrief.domain.comparison import Cell
from rivalbrief.domain.report import Report
from rivalbrief.text.markup import one_line

CSV_NAME = "comparison.csv"
CELL_COLUMNS = ("competitor", "feature", "status", "plan", "quote", "url", "seen", "origin")
EVENT_COLUMNS = (
    "rank", "competitor", "tier", "date", "type", "stage", "novelty", "late", "headline", "quote",
    "title", "url", "other_urls", "previous_date", "previous_headline", "so_what", "action", "id",
    "top", "story", "facts", "priorities", "edits", "draft", "comment",
)  # fmt: skip
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel misreads everything but ASCII
FORMULA_START = tuple("=+-@＝＋－＠")


def events_csv(report: Report) -> str:
    """Return `events.csv`: one row for each event, the most important first."""
    return _csv(EVENT_COLUMNS, _event_rows(report))


def cells_csv(cells: Sequence[Cell]) -> str:
    """Return a comparison's cells as CSV, one on each row."""
    return _csv(CELL_COLUMNS, ([getattr(cell, column) or "" for column in CELL_COLUMNS] for cell in cells))


def spreadsheet_text(text: str) -> str:
    """Escape the text of a cell so that no spreadsheet takes it for a formula."""
    text = one_line(text)
    return f"'{text}" if text.startswith(FORMULA_START) else text


def _csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(columns)
    for row in rows:
        writer.writerow(spreadsheet_text(str(value)) for value in row)
    return BYTE_ORDER_MARK + file.getvalue()


def _event_rows(report: Report) -> Iterator[Sequence[object]]:
    tiers = {competitor.name: competitor.tier for competitor in report.competitors}
    for rank, event in enumerate(report.events, 1):
        first = event.evidence[0]
        others = dict.fromkeys(evidence.url for evidence in event.quotes if evidence.url != first.url)
        previous, analysis = event.previous, event.analysis
        yield (
            *(rank, event.competitor, tiers[event.competitor], event.date),
            *(event.type, event.stage, event.novelty, "yes" if event.late else "", event.headline),
            *(first.quote, first.title, first.url, " ".join(others)),
            *((previous.date, previous.headline) if previous else ("", "")),
            *((analysis.so_what, analysis.action) if analysis else ("", "")),
            event.id,
            report.top.index(event.id) + 1 if event.id in report.top else "",
            event.story,
            " | ".join(fact.headline for fact in event.facts),
            "; ".join(event.priorities),
            "; ".join(event.edits),
            "yes" if report.draft or event.draft else "",
            event.comment,
        )
