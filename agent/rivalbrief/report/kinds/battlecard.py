"""One page on a rival, for a sales call."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rivalbrief.domain.figures import Deal, WinLoss
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Battlecard, Report, Tactic
from rivalbrief.report import charts, formatting, gaps, views
from rivalbrief.report.formatting import clip
from rivalbrief.report.kinds.dossier import origin, paragraphs
from rivalbrief.report.kinds.kind import Context, Cover, Kind
from rivalbrief.report.kinds.recap import repricing
from rivalbrief.report.presenter import Presenter, newest_first, omission

FOLDER = "battlecards"
TROUBLE = ("incident", "legal", "workforce")
MOST_MOVES, MOST_TROUBLES, MOST_NUMBERS, MOST_REASONS, MOST_CHANGES = 4, 3, 3, 5, 3
MOST_PRICES, NOTE_WORDS = 8, 70


@dataclass(frozen=True)
class Scoreboard:
    """Our deals against the rival."""

    won: int
    lost: int
    open: int
    rate: str
    reasons: list[tuple[str, int]]
    last_closed: dt.date | None
    source: str


def context(show: Presenter) -> Context:
    report = show.report
    rival, card = report.competitors[0], report.battlecard or Battlecard()
    followed = {event.previous.id for event in rival.events if event.previous}
    current = [event for event in rival.events if event.id not in followed and event.type != "other"]
    moves = _weightiest([each for each in current if each.type not in TROUBLE], MOST_MOVES)
    troubles = _weightiest([each for each in current if each.type in TROUBLE], MOST_TROUBLES)

    def shown(events: Sequence[Event]) -> list[views.Move]:
        return [show.move(event) for event in newest_first(events)]

    return {
        "about": show.about,
        "rival": show.rival(rival),
        "pitch": show.citation(card.self_description) if card.self_description else None,
        "prices": [show.plan(rival, price) for price in rival.prices[:MOST_PRICES]],
        "more_prices": len(rival.prices[MOST_PRICES:]),
        "price_changes": [repricing(each) for each in card.price_changes[:MOST_CHANGES] if not each.after],
        "moves": shown(moves),
        "troubles": shown(troubles),
        "other_moves": shown([each for each in rival.events if each not in (*moves, *troubles)]),
        "numbers": [show.number(rival, run[0], run) for run in charts.series(rival)[:MOST_NUMBERS]],
        "deals": _scoreboard(card.deals),
        "notes": [
            (
                origin(note) + ", undated" * (not note.written),
                clip(" ".join(paragraphs(note.text, rival.name)), NOTE_WORDS),
            )
            for note in rival.notes
        ],
        "how_to_win": [each for each in card.tactics if each.kind == "win"],
        "objections": [each for each in card.tactics if each.kind == "objection"],
        "questions": [each for each in card.tactics if each.kind == "question"],
        "warnings": gaps.once_each(report.warnings),
        "withheld": [omission(each) for each in report.withheld if each.what == "analysis"],
    }


def _weightiest(events: Sequence[Event], most: int) -> list[Event]:
    return sorted(events, key=lambda each: (each.score, each.date), reverse=True)[:most]


def _scoreboard(record: WinLoss) -> Scoreboard | None:
    if not record.deals:
        return None
    return Scoreboard(
        won=record.won,
        lost=record.lost,
        open=len(record.deals) - record.won - record.lost,
        rate="" if record.win_rate is None else f"{record.win_rate:.0%}",
        reasons=[(clip(reason, 12), number) for reason, number in record.loss_reasons[:MOST_REASONS]],
        last_closed=record.last_closed,
        source=", ".join(record.paths),
    )


def cover(report: Report) -> Cover:
    rival = report.competitors[0]
    return Cover(
        title=rival.name,
        coverage=formatting.verdict(rival),
        complete=report.complete,
        lead=formatting.lead(report),
    )


def samples(weekly: Report) -> Iterator[Report]:
    busy, *_, failed = weekly.competitors
    deal = Deal(name="Initech", outcome="lost", rivals=(), reason="Price", path="deals.csv", place="row 2")
    tactic = Tactic(kind="win", text="Show the set-up.", response="It takes a day.", grounds=("our profile",))
    card = Battlecard(
        self_description=busy.events[0].evidence[0],
        deals=WinLoss(deals=(deal,)),
        tactics=tuple(tactic.model_copy(update={"kind": kind}) for kind in ("win", "objection", "question")),
    )
    for rival, content in ((busy, card), (failed, Battlecard())):
        yield weekly.model_copy(update={"kind": "battlecard", "competitors": (rival,), "battlecard": content})


BATTLECARD = Kind(
    name="battlecard",
    title="Battlecards",
    folder=lambda report: PurePosixPath(FOLDER, report.competitors[0].slug),
    folders=f"{FOLDER}/*",
    template="battlecard",
    context=context,
    cover=cover,
    samples=samples,
)
