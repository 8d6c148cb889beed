"""The editor: once a run, it orders the top moves and writes the summary and the so-whats."""

from rivalbrief.analysts.advisor import advise
from rivalbrief.domain.report import Report, Sentence
from rivalbrief.research.services import Services

HEADLINES_IN_SUMMARY = 3


def edit_report(report: Report, services: Services) -> Report:
    if model := services.metered(services.budget.for_competitor("")):
        report = advise(report, services.workspace.settings.company, model)
    return report.model_copy(update={"summary": headline_summary(report)})


def headline_summary(report: Report) -> tuple[Sentence, ...]:
    """The summary that needs no model."""
    headlines = {event.id: event.headline for event in report.events}
    return tuple(Sentence(text=headlines[each], events=(each,)) for each in report.top[:HEADLINES_IN_SUMMARY])
