"""The files for other programs: events.csv and trace.jsonl."""

import csv
import io
import json
from collections.abc import Sequence

from rivalbrief.domain.report import Report
from rivalbrief.domain.trace import Step
from rivalbrief.report.escaping import spreadsheet_text

TRACE_FORMAT = 1
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel misreads everything but ASCII
COLUMNS = (
    "rank", "competitor", "tier", "date", "type", "stage", "novelty", "late", "headline", "quote",
    "title", "url", "other_urls", "previous_date", "previous_headline", "so_what", "action", "id",
    "top", "story", "facts", "priorities", "edits", "draft",
)  # fmt: skip


def events_csv(report: Report) -> str:
    tiers = {competitor.name: competitor.tier for competitor in report.competitors}
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for rank, event in enumerate(report.events, 1):
        first = event.evidence[0]
        others = dict.fromkeys(each.url for each in event.quotes if each.url != first.url)
        previous, analysis = event.previous, event.analysis
        row = (
            *(rank, event.competitor, tiers[event.competitor], event.date),
            *(event.type, event.stage, event.novelty, "yes" if event.late else "", event.headline),
            *(first.quote, first.title, first.url, " ".join(others)),
            *((previous.date, previous.headline) if previous else ("", "")),
            *((analysis.so_what, analysis.action) if analysis else ("", "")),
            event.id,
            report.top.index(event.id) + 1 if event.id in report.top else "",
            event.story,
            " | ".join(fact.headline for fact in event.facts),
            *("; ".join(event.priorities), "; ".join(event.edits), "yes" if report.draft else ""),
        )
        writer.writerow(spreadsheet_text(str(cell)) for cell in row)
    return BYTE_ORDER_MARK + file.getvalue()


def trace_jsonl(trace: Sequence[Step]) -> str:
    """One step a line. Each carries the format, so that any line can be read alone."""
    return "".join(json.dumps({"format": TRACE_FORMAT, **step.model_dump()}) + "\n" for step in trace)
