"""A brief in a few lines of plain text, for terminals and notifications."""

from collections import Counter

from rivalbrief.domain.report import Report
from rivalbrief.report.escaping import one_line


def summary(report: Report) -> str:
    counts = Counter(competitor.status for competitor in report.competitors)
    lines = [f"{report.window}: " + ", ".join(f"{count} {status}" for status, count in counts.items())]
    lines += [f"{event.competitor}: {event.headline}" for event in report.events[:5]]
    lines += [f"{each.name}: {problem}" for each in report.competitors for problem in each.problems][:5]
    return "\n".join(map(one_line, [*lines, *report.warnings]))
