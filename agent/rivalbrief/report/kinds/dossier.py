"""One competitor: a page of the weekly brief, or the whole of an on-demand one."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from rivalbrief.domain.report import Answer, CompetitorReport, Note, Report
from rivalbrief.domain.scope import digest
from rivalbrief.report import charts, formatting, gaps, patterns, views
from rivalbrief.report.formatting import web_address
from rivalbrief.report.kinds.kind import DATED, Context, Cover, Kind
from rivalbrief.report.presenter import Presenter, newest_first, omission, query, site
from rivalbrief.report.selection import Some

LEADING = 3  # moves that a long timeline is headed by
PARAGRAPH_BREAK = re.compile(r"\n\s*\n|^\s*[-*] |^#+ (.*)", re.MULTILINE)


def context(show: Presenter, competitor: CompetitorReport) -> Context:
    report = show.report
    alone = report.kind == "on-demand"
    moves = [show.move(event) for event in newest_first(competitor.events)]
    weightiest = sorted(competitor.events, key=lambda event: -event.score)
    roles = charts.open_roles(competitor)
    current = {move.id for move in moves}
    return {
        "about": show.about,
        "rival": show.rival(competitor),
        "answer": show.reply(report.answer) if report.answer else None,
        "moves": moves,
        "leading": [show.move(event) for event in weightiest[:LEADING] if len(moves) >= 2 * LEADING],
        "earlier": [
            show.move(event) for event in newest_first(competitor.history) if event.id not in current
        ],
        "questions": questions(show, competitor),
        "activity": charts.activity([competitor], report.window.end),
        "series": [
            [show.number(competitor, figure, run if figure is run[0] else ()) for figure in run]
            for run in charts.series(competitor)
        ],
        "queries": [query(competitor, result) for result in competitor.queries],
        "notes": [(origin(note), paragraphs(note.text, competitor.name)) for note in competitor.notes],
        "warnings": gaps.once_each(report.warnings) if alone else [],
        "withheld": [omission(each) for each in report.withheld if each.competitor == competitor.name],
        "earlier_more": competitor.history_more,
        "history": show.links.history(competitor),
        "answers": [show.reply(answer, competitor) for answer in competitor.answers],
        "highlights": [show.number(competitor, figure) for figure in competitor.highlights],
        "roles": show.number(competitor, roles[0], roles) if roles else None,
        "prices": [show.plan(competitor, price) for price in competitor.prices],
        "searched": list(competitor.searched),
        "set_aside": Some(
            [
                views.Aside(each.title, site(each.url), web_address(each.url), each.reason)
                for each in competitor.set_aside
            ],
            competitor.set_aside_more,
        ),
    }


def origin(note: Note) -> str:
    written = formatting.day(note.written, year=True) if note.written else ""
    return ", ".join(filter(None, [note.path, note.place, written]))


def paragraphs(note: str, name: str) -> list[str]:
    """A note without Markdown's bullets and heading marks, or a title that only repeats the name."""
    parts = (" ".join(part.split()) for part in PARAGRAPH_BREAK.split(note) if part)
    return [part for part in parts if part not in ("", name)]


def questions(show: Presenter, competitor: CompetitorReport) -> list[views.Question]:
    stories = patterns.open_stories(competitor, show.report.window.end)
    return [views.Question(story.question, show.move(story.event)) for story in stories]


def folder(report: Report) -> PurePosixPath:
    question = f"-question-{digest(report.answer.question)[:8]}" if report.answer else ""
    return PurePosixPath("on-demand", report.competitors[0].slug, f"{report.as_of}{question}")


def cover(report: Report) -> Cover:
    competitor = report.competitors[0]
    return Cover(
        title=competitor.name,
        coverage="A question" if report.answer else formatting.verdict(competitor),
        complete=report.complete,
        lead=report.answer.question if report.answer else formatting.lead(report),
    )


def samples(weekly: Report) -> Iterator[Report]:
    busy, quiet, *_, failed = weekly.competitors
    found = busy.answers[0].model_copy(update={"figures": busy.figures[:1]})
    nothing = Answer(question="What changed?", searched=("notes",))
    for competitor, answer in ((busy, found), (failed, nothing), (quiet, None)):
        yield weekly.model_copy(update={"kind": "on-demand", "competitors": (competitor,), "answer": answer})


DOSSIER = Kind(
    name="on-demand",
    title="On demand",
    folder=folder,
    folders=f"on-demand/*/{DATED}*",
    template="dossier",
    context=lambda show: context(show, show.report.competitors[0]),
    cover=cover,
    samples=samples,
)
