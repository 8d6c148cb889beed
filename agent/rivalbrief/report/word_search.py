"""Writes what the index page searches: one script of moves in each weekly brief's folder.

A page that is opened from disk may load a script, but not fetch data. Each brief's script is published with
that brief, so it follows its corrections and its audience, and publishing never reads an earlier brief.
"""

import json
import logging
import shutil
from pathlib import Path
from typing import TypedDict

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Report
from rivalbrief.files.reading import write_atomically
from rivalbrief.report import views
from rivalbrief.report.formatting import day
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.selection import one_per_story
from rivalbrief.store.reports import load_report

log = logging.getLogger(__name__)

MOVES = "moves.js"


class SearchedMove(TypedDict):
    """A move as `search-moves.js` reads it."""

    id: str
    address: str
    """From the index page."""
    names: list[str]
    date: str
    label: str
    flags: list[str]
    headline: str
    passages: list[str]
    """Its quotes and further facts."""
    corrects: str
    """The id of the move that it corrects or denies."""


def moves_script(report: Report) -> str:
    """Return the script that hands a weekly brief's moves to the index page, a shared story once."""
    show = Presenter(Links(report, Path(), (), base=f"{report.as_of}/"))
    moves = one_per_story(map(show.move, report.events))
    brief = {"draft": report.draft, "moves": list(map(_searched, moves))}
    return f"addBrief({json.dumps(brief, separators=(',', ':'))});\n"


def ensure_script(folder: Path) -> bool:
    """Write a weekly brief's script from its `report.json` if it has none. Returns whether it has one.

    That is so of a brief which an earlier release published.
    """
    if (folder / MOVES).is_file():
        return True
    try:
        report = load_report(folder)
        if report.kind != "weekly" or str(report.as_of) != folder.name:
            return False  # a reader's copy
        write_atomically(folder / MOVES, moves_script(report))
        shutil.copymode(folder / "brief.html", folder / MOVES)
    except (InputError, OSError) as error:
        log.info("The index cannot search %s, and says so: %s", folder, error)
    return (folder / MOVES).is_file()


def _searched(move: views.Move) -> SearchedMove:
    quotes = [source.quote for source in move.sources]
    facts = [text for fact in move.facts for text in (fact.headline, fact.source.quote)]
    overturns = move.novelty == "correction" or (move.novelty == "update" and move.stage == "denied")
    return SearchedMove(
        id=move.id,
        address=move.address,
        names=[move.competitor, *(party.competitor for party in move.others)],
        date=day(move.date, year=True),
        label=move.label,
        flags=move.flags,
        headline=move.headline,
        passages=[text for text in dict.fromkeys([*quotes, *facts]) if text.rstrip(".") != move.headline],
        corrects=move.before.id if move.before and overturns else "",
    )
