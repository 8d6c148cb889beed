"""The dossier on one competitor: a page of the weekly brief, or the whole of an on-demand one."""

import re
from pathlib import PurePosixPath

from rivalbrief.domain.report import CompetitorReport, Note, Report
from rivalbrief.domain.scope import digest
from rivalbrief.report import charts, formatting, gaps, patterns, views
from rivalbrief.report.formatting import web_address
from rivalbrief.report.kinds.kind import DATED, Context, Cover, Kind
from rivalbrief.report.presenter import Presenter, newest_first, omission, query, site

LEADING = 3  # how many moves head a long timeline
PARAGRAPH_BREAK = re.compile(r"\n\s*\n|^\s*[-*] |^#+ (.*)", re.MULTILINE)


def context(show: Presenter, competitor: CompetitorReport) -> Context:
    """Build the context of one competitor's dossier.

    `answer` replies to the question of an on-demand run, and `answers` to those in the team's notes.
    `leading` heads a long timeline. `earlier` holds the moves of earlier briefs, `earlier_more` counts the
    still earlier ones, and `history` is the address of the page that has them all. `series` has each metric's
    figures, newest first. `notes` pairs the origin of each note with its paragraphs.
    """
    report = show.report
    is_whole_report = report.kind == "on-demand"
    moves = [show.move(event) for event in newest_first(competitor.events)]
    by_score = sorted(competitor.events, key=lambda event: -event.score)
    leading = by_score[:LEADING] if len(moves) >= 2 * LEADING else []
    roles = charts.open_roles(competitor)
    current = {move.id for move in moves}
    return {
        "about": show.about,
        "rival": show.rival(competitor),
        "answer": show.reply(report.answer) if report.answer else None,
        "moves": moves,
        "leading": [show.move(event) for event in leading],
        "earlier": [
            show.move(event) for event in newest_first(competitor.history) if event.id not in current
        ],
        "questions": open_questions(show, competitor),
        "activity": charts.recent_activity([competitor], report.window.end),
        "series": [
            [show.number(competitor, figure, figures if figure is figures[0] else ()) for figure in figures]
            for figures in charts.series(competitor)
        ],
        "queries": [query(competitor, result) for result in competitor.queries],
        "notes": [(origin(note), paragraphs(note.text, competitor.name)) for note in competitor.notes],
        "warnings": gaps.merge_similar(report.warnings) if is_whole_report else [],
        "withheld": [omission(claim) for claim in report.withheld if claim.competitor == competitor.name],
        "earlier_more": competitor.history_more,
        "history": show.links.history(competitor),
        "answers": [show.reply(answer, competitor) for answer in competitor.answers],
        "highlights": [show.number(competitor, figure) for figure in competitor.highlights],
        "roles": show.number(competitor, roles[0], roles) if roles else None,
        "prices": [show.plan(competitor, price) for price in competitor.prices],
        "searched": list(competitor.searched),
        "set_aside": views.Some(
            [
                views.Aside(article.title, site(article.url), web_address(article.url), article.reason)
                for article in competitor.set_aside
            ],
            competitor.set_aside_more,
        ),
    }


def origin(note: Note) -> str:
    """Return a note's file, its place in that file and its date, in one line."""
    written = formatting.day(note.written, year=True) if note.written else ""
    return ", ".join(filter(None, [note.path, note.place, written]))


def paragraphs(note: str, name: str) -> list[str]:
    """Split a note into paragraphs, without Markdown's bullets, heading marks or a title that is `name`."""
    parts = (" ".join(part.split()) for part in PARAGRAPH_BREAK.split(note) if part)
    return [part for part in parts if part not in ("", name)]


def open_questions(show: Presenter, competitor: CompetitorReport) -> list[views.Question]:
    """Return the views of a competitor's stories that are still open."""
    stories = patterns.open_stories(competitor, show.report.window.end)
    return [views.Question(story.question, show.move(story.event)) for story in stories]


def _folder(report: Report) -> PurePosixPath:
    question = f"-question-{digest(report.answer.question)[:8]}" if report.answer else ""
    return PurePosixPath("on-demand", report.competitors[0].slug, f"{report.as_of}{question}")


def _cover(report: Report) -> Cover:
    competitor = report.competitors[0]
    return Cover(
        title=competitor.name,
        coverage="A question" if report.answer else formatting.verdict(competitor),
        complete=report.complete,
        lead=report.answer.question if report.answer else formatting.lead(report),
    )


DOSSIER = Kind(
    name="on-demand",
    title="On demand",
    folder=_folder,
    folders=f"on-demand/*/{DATED}*",
    template="dossier",
    context=lambda show: context(show, show.report.competitors[0]),
    cover=_cover,
    extra_sections="dossier-sections",
)
