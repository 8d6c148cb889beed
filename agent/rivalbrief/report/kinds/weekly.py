"""The weekly brief, with its full lists and a dossier on each competitor."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.report import charts, formatting, gaps, patterns, views
from rivalbrief.report.charts import moved, numbers_that_moved
from rivalbrief.report.kinds import dossier
from rivalbrief.report.kinds.kind import DATED, Context, Cover, Kind, ReportPage
from rivalbrief.report.presenter import Presenter, omission, query
from rivalbrief.report.selection import BriefMaterial, fit_to_length, one_per_story

CITED_PER_PATTERN = 3


def material(show: Presenter) -> BriefMaterial:
    report = show.report

    def prominence(competitor: CompetitorReport) -> tuple[int, float, bool]:
        return (
            competitor.tier,
            -max((each.score for each in competitor.events), default=-1),
            competitor.complete,
        )

    competitors = sorted(report.competitors, key=prominence)
    moves = [show.move(event) for event in report.events]
    is_ranked = report.top or any(event.story for event in report.events)
    by_id = {move.id: move for move in moves}
    return BriefMaterial(
        rivals=[show.rival(each) for each in competitors],
        moves=moves,
        numbers=[show.number(each, figure, run) for each, figure, run in numbers_that_moved(report)],
        queries=[query(each, result) for each in competitors for result in each.queries],
        patterns=[pattern(show, cluster) for cluster in patterns.clusters(report)],
        questions=questions(show),
        gaps=gaps.gaps(report),
        warnings=gaps.once_each(report.warnings),
        withheld=gaps.withheld(report),
        top=[by_id[each] for each in report.top if each in by_id] if is_ranked else None,
        summary=[show.statement(sentence) for sentence in report.summary],
        answers=[
            show.reply(answer, each)
            for each in competitors
            for answer in each.answers
            if answer.passages or answer.figures
        ],
    )


def questions(show: Presenter) -> list[views.Question]:
    """Every open story once, by tier and weight."""
    stories = [
        (competitor.tier, story)
        for competitor in show.report.competitors
        for story in patterns.open_stories(competitor, show.report.window.end)
    ]
    stories.sort(key=lambda each: (each[0], -each[1].event.score))
    moves = {story.event.id: (story.question, show.move(story.event)) for _, story in stories}
    return [views.Question(*moves[move.id]) for move in one_per_story(move for _, move in moves.values())]


def pattern(show: Presenter, cluster: patterns.Cluster) -> views.Pattern:
    moves = [show.move(event) for event in cluster.events[:CITED_PER_PATTERN]]
    return views.Pattern(cluster.claim, moves, len(cluster.events) - len(moves))


def context(show: Presenter) -> Context:
    """For the brief and its full lists."""
    report, everything = show.report, material(show)
    return {
        "about": show.about,
        "edition": fit_to_length(everything),
        "activity": charts.activity(report.competitors, report.window.end),
        "rivals": everything.rivals,
        "moves": everything.moves,
        "numbers": everything.numbers,
        "questions": everything.questions,
        "queries": everything.queries,
        "warnings": list(report.warnings),
        "withheld": [omission(each) for each in report.withheld],
        "stories": one_per_story(everything.moves),
        "answers": everything.answers,
        "prices": [
            [show.plan(each, price) for price in each.prices]
            for each in sorted(report.competitors, key=lambda each: (each.tier, each.name))
            if each.prices
        ],
    }


def notes(show: Presenter, competitor: CompetitorReport) -> Context | None:
    """None if there is nothing to note. A gap's cause is left out, since it can quote unchecked text."""
    moves = [show.move(event) for event in competitor.events]
    numbers = [show.number(competitor, figure) for figure, _ in moved(competitor)]
    still_open = dossier.questions(show, competitor)
    answers = [show.reply(each, competitor) for each in competitor.answers if each.passages]
    if not (moves or numbers or still_open or answers) and competitor.complete:
        return None
    return {
        "about": show.about,
        "rival": show.rival(competitor),
        "moves": moves,
        "numbers": numbers,
        "questions": still_open,
        "answers": answers,
    }


def pages(show: Presenter, shared: Context) -> Iterator[ReportPage]:
    for name in ("events.html", "coverage.html"):
        yield ReportPage(name, name, shared)
    if show.about.prices:
        yield ReportPage("prices.html", "prices.html", shared)
    below = show.seen_from("../")
    for competitor in show.report.competitors:
        yield ReportPage(
            f"dossiers/{competitor.slug}.html", "dossier.html", dossier.context(below, competitor)
        )


def cover(report: Report) -> Cover:
    title, coverage = formatting.span(report.window), formatting.coverage(report)
    return Cover(title=title, coverage=coverage, complete=report.complete, lead=formatting.lead(report))


def samples(busy: Report) -> list[Report]:
    quiet = tuple(each for each in busy.competitors if each.status == "quiet")
    return [busy, Report(as_of=busy.as_of, window=busy.window, analyst="local", competitors=quiet)]


WEEKLY = Kind(
    name="weekly",
    title="Weekly",
    folder=lambda report: PurePosixPath(str(report.as_of)),
    folders=DATED,
    template="brief",
    context=context,
    cover=cover,
    extra_sections="brief-sections",
    pages=pages,
    samples=samples,
)
