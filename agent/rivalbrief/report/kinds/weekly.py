"""The weekly brief, with its full lists and a dossier on each competitor."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.report import charts, formatting, gaps
from rivalbrief.report.kinds import dossier
from rivalbrief.report.kinds.kind import DATED, Context, Cover, Kind, ReportPage
from rivalbrief.report.output_folder import dossier_page
from rivalbrief.report.presenter import Presenter, omission
from rivalbrief.report.selection import FullLists, fit_to_length, one_per_story
from rivalbrief.report.team_words import whole_tips


def context(show: Presenter) -> Context:
    """Build the context of the weekly brief and of its pages of full lists.

    `edition` is what fits in the brief. The other lists are whole, with the most important first. `stories`
    is `moves` with a shared deal only once, and `prices` has a list of plans for each rival. `muted` holds
    the moves of kinds that the team does not want. `causes` pairs each cause of a gap with its rivals.
    `operators_notes` holds the warnings, remedies and remarks, which readers have no use for.
    """
    report, lists = show.report, FullLists(show)
    priced = [rival for rival in report.competitors if rival.prices]
    priced.sort(key=lambda rival: (rival.tier, rival.name))
    return {
        "about": show.about,
        "edition": fit_to_length(lists),
        "activity": charts.recent_activity(report.competitors, report.window.end),
        "rivals": lists.rivals,
        "moves": lists.moves,
        "numbers": lists.numbers,
        "questions": lists.questions,
        "queries": lists.queries,
        "causes": gaps.causes(report, gaps.without_remedy),
        "operators_notes": gaps.operators_notes(report),
        "warnings": list(report.warnings),
        "withheld": [omission(claim) for claim in report.withheld],
        "muted": [show.unwanted(move) for move in report.muted],
        "stories": one_per_story(lists.moves),
        "answers": lists.answers,
        "tips": whole_tips(show.links),
        "prices": [[show.plan(rival, price) for price in rival.prices] for rival in priced],
    }


def notes_context(show: Presenter, competitor: CompetitorReport) -> Context | None:
    """Build the context of a competitor's note for next week, or return None if there is nothing to note.

    The bundled note leaves out a gap's cause, since that can quote unchecked text.
    """
    moves = [show.move(event) for event in competitor.events]
    numbers = [show.number(competitor, figure) for figure, _ in charts.figures_that_moved(competitor)]
    questions = dossier.open_questions(show, competitor)
    answers = [show.reply(answer, competitor) for answer in competitor.answers if answer.passages]
    if competitor.complete and not (moves or numbers or questions or answers):
        return None
    return {
        "about": show.about,
        "rival": show.rival(competitor),
        "moves": moves,
        "numbers": numbers,
        "questions": questions,
        "answers": answers,
    }


def _further_pages(show: Presenter, brief_context: Context) -> Iterator[ReportPage]:
    for name in ("events.html", "coverage.html"):
        yield ReportPage(name, name, brief_context)
    if show.about.prices:
        yield ReportPage("prices.html", "prices.html", brief_context)
    from_subfolder = show.seen_from("../")
    for rival in show.report.competitors:
        yield ReportPage(dossier_page(rival.slug), "dossier.html", dossier.context(from_subfolder, rival))


def _cover(report: Report) -> Cover:
    title, coverage = formatting.span(report.window), formatting.coverage(report)
    return Cover(title=title, coverage=coverage, complete=report.complete, lead=formatting.lead(report))


WEEKLY = Kind(
    name="weekly",
    title="Weekly",
    folder=lambda report: PurePosixPath(str(report.as_of)),
    folders=DATED,
    template="brief",
    context=context,
    cover=_cover,
    extra_sections="brief-sections",
    pages=_further_pages,
)
