"""What each template is given."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rivalbrief.domain.news import Document, Evidence
from rivalbrief.domain.report import CompetitorReport, Passage
from rivalbrief.report import charts, formatting, gaps, patterns, series, views
from rivalbrief.report.escaping import web_address
from rivalbrief.report.presenter import Presenter, omission, query, site
from rivalbrief.report.selection import Material, edit

Context = dict[str, object]

CITED_PER_PATTERN = 3
PARAGRAPH_BREAK = re.compile(r"\n\s*\n|^\s*[-*] |^#+ (.*)", re.MULTILINE)


def material(show: Presenter) -> Material:
    report = show.report

    def prominence(competitor: CompetitorReport) -> tuple[int, float, bool]:
        return (
            competitor.tier,
            -max((each.score for each in competitor.events), default=-1),
            competitor.complete,
        )

    competitors = sorted(report.competitors, key=prominence)
    stories = [
        (competitor.tier, story)
        for competitor in report.competitors
        for story in patterns.open_stories(competitor, report.window.end)
    ]
    stories.sort(key=lambda each: (each[0], -each[1].event.score))
    return Material(
        rivals=[show.rival(each) for each in competitors],
        moves=[show.move(event) for event in report.events],
        numbers=[show.number(each, figure, run) for each, figure, run in series.numbers_that_moved(report)],
        queries=[query(each, result) for each in competitors for result in each.queries],
        patterns=[pattern(show, cluster) for cluster in patterns.clusters(report)],
        questions=[views.Question(story.question, show.move(story.event)) for _, story in stories],
        gaps=gaps.gaps(report),
        warnings=gaps.once_each(report.warnings),
        withheld=gaps.withheld(report),
    )


def pattern(show: Presenter, cluster: patterns.Cluster) -> views.Pattern:
    moves = [show.move(event) for event in cluster.events[:CITED_PER_PATTERN]]
    return views.Pattern(cluster.claim, moves, len(cluster.events) - len(moves))


def weekly(show: Presenter) -> Context:
    """For the brief and its two full lists."""
    report, everything = show.report, material(show)
    return {
        "about": show.about,
        "edition": edit(everything),
        "activity": charts.activity(report.competitors, report.window.end),
        "rivals": everything.rivals,
        "moves": everything.moves,
        "numbers": everything.numbers,
        "questions": everything.questions,
        "queries": everything.queries,
        "warnings": list(report.warnings),
        "withheld": [omission(each) for each in report.withheld],
    }


def dossier(show: Presenter, competitor: CompetitorReport) -> Context:
    report = show.report
    alone = report.kind == "on-demand"
    moves = [
        show.move(event) for event in sorted(competitor.events, key=lambda each: each.date, reverse=True)
    ]
    current = {move.id for move in moves}
    return {
        "about": show.about,
        "rival": show.rival(competitor),
        "answer": show.reply(report.answer) if report.answer else None,
        "moves": moves,
        "earlier": [show.move(event) for event in competitor.history if event.id not in current],
        "questions": questions(show, competitor),
        "activity": charts.activity([competitor], report.window.end),
        "series": [
            [show.number(competitor, figure, run if figure is run[0] else ()) for figure in run]
            for run in series.series(competitor)
        ],
        "queries": [query(competitor, result) for result in competitor.queries],
        "notes": [(note.path, paragraphs(note.text, competitor.name)) for note in competitor.notes],
        "warnings": gaps.once_each(report.warnings) if alone else [],
        "withheld": [omission(each) for each in report.withheld if each.competitor == competitor.name],
    }


def paragraphs(note: str, name: str) -> list[str]:
    """A note without Markdown's bullets and heading marks, or a title that only repeats the name."""
    parts = (" ".join(part.split()) for part in PARAGRAPH_BREAK.split(note) if part)
    return [part for part in parts if part not in ("", name)]


def notes(show: Presenter, competitor: CompetitorReport) -> Context | None:
    """None if there is nothing to note. A gap's cause is left out, since it can quote unchecked text."""
    moves = [show.move(event) for event in competitor.events]
    numbers = [show.number(competitor, figure) for figure, _ in series.moved(competitor)]
    still_open = questions(show, competitor)
    if not (moves or numbers or still_open) and competitor.complete:
        return None
    rival = show.rival(competitor)
    return {"about": show.about, "rival": rival, "moves": moves, "numbers": numbers, "questions": still_open}


def questions(show: Presenter, competitor: CompetitorReport) -> list[views.Question]:
    stories = patterns.open_stories(competitor, show.report.window.end)
    return [views.Question(story.question, show.move(story.event)) for story in stories]


def source(show: Presenter, document: Document, quotes: list[Evidence | Passage]) -> Context:
    spans = {
        (each.start, each.end) for each in quotes if document.content[each.start : each.end] == each.quote
    }
    title_end = len(document.title)
    return {
        "about": show.about,
        "source": views.Source(
            site=site(document.url),
            url=web_address(document.url),
            address=document.url,
            published=document.published,
            internal=document.internal,
            name=formatting.clip(document.title, 20) or site(document.url),
            title=list(pieces(document.content, 0, title_end, spans)),
            text=list(pieces(document.content, title_end + 2, len(document.content), spans)),
        ),
    }


def pieces(content: str, start: int, end: int, quotes: set[tuple[int, int]]) -> Iterator[views.Piece]:
    """A stretch of a document, cut wherever a quote begins or ends."""
    cuts = sorted({start, end} | {edge for quote in quotes for edge in quote if start < edge < end})
    beginnings = {first for first, _ in quotes}
    for left, right in pairwise(cuts):
        quoted = any(first <= left < last for first, last in quotes)
        yield views.Piece(content[left:right], quoted, f"q{left}" if left in beginnings else "")
