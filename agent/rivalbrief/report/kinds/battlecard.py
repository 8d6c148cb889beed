"""The battlecard: one page on a rival, for a sales call."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rivalbrief.classify.event_type import is_trouble
from rivalbrief.domain.figures import WinLoss
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Battlecard, Report
from rivalbrief.domain.scope import Competitor
from rivalbrief.report import charts, formatting, gaps, views
from rivalbrief.report.formatting import clip
from rivalbrief.report.kinds.dossier import origin, paragraphs
from rivalbrief.report.kinds.kind import Context, Cover, Kind
from rivalbrief.report.output_folder import BATTLECARDS
from rivalbrief.report.presenter import Presenter, newest_first, omission
from rivalbrief.text.names import masked

MOST_MOVES, MOST_TROUBLES, MOST_NUMBERS, MOST_REASONS, MOST_CHANGES = 4, 3, 3, 5, 3
MOST_PRICES, NOTE_WORDS = 8, 70


@dataclass(frozen=True)
class Scoreboard:
    """Our record of deals against a rival."""

    won: int
    lost: int
    open: int
    rate: str
    """The share of closed deals that we won, such as "40%"."""
    reasons: list[tuple[str, int]]
    """Why we lost, each with its number of deals."""
    last_closed: dt.date | None
    source: str


def context(show: Presenter) -> Context:
    """Build the context of a battlecard.

    `pitch` is the rival's description of itself. `price_changes` holds the Repricings of withdrawn plans.
    `troubles` are its incidents and its legal and workforce setbacks. `other_moves` are in neither these nor
    `moves`. `notes` pairs the origin of each note with its text. `withheld` is advice that failed a check.
    `uncovered` says that no source covers the rival, so that empty lists tell nothing.
    """
    report = show.report
    rival, card = report.competitors[0], report.battlecard or Battlecard()
    followed = {event.previous.id for event in rival.events if event.previous}
    current = [event for event in rival.events if event.id not in followed and event.type != "other"]
    company = Competitor(name=rival.name)
    setbacks = [event for event in current if is_trouble(event.type, masked(event.headline, company))]
    moves = _most_important([event for event in current if event not in setbacks], MOST_MOVES)
    troubles = _most_important(setbacks, MOST_TROUBLES)

    def shown(events: Sequence[Event]) -> list[views.Move]:
        return [show.move(event) for event in newest_first(events)]

    return {
        "about": show.about,
        "rival": show.rival(rival),
        "pitch": show.citation(card.self_description) if card.self_description else None,
        "prices": [show.plan(rival, price) for price in rival.prices[:MOST_PRICES]],
        "more_prices": len(rival.prices[MOST_PRICES:]),
        "price_changes": [
            show.repricing(change) for change in card.price_changes[:MOST_CHANGES] if not change.after
        ],
        "uncovered": rival.uncovered,
        "moves": shown(moves),
        "troubles": shown(troubles),
        "other_moves": shown([event for event in rival.events if event not in (*moves, *troubles)]),
        "numbers": [
            show.number(rival, figures[0], figures) for figures in charts.series(rival)[:MOST_NUMBERS]
        ],
        "deals": _scoreboard(card.deals),
        "notes": [
            (
                origin(note) if note.written else f"{origin(note)}, undated",
                clip(" ".join(paragraphs(note.text, rival.name)), NOTE_WORDS),
            )
            for note in rival.notes
        ],
        "how_to_win": [tactic for tactic in card.tactics if tactic.kind == "win"],
        "objections": [tactic for tactic in card.tactics if tactic.kind == "objection"],
        "questions": [tactic for tactic in card.tactics if tactic.kind == "question"],
        "warnings": gaps.merge_similar(report.warnings),
        "withheld": [omission(claim) for claim in report.withheld if claim.what == "analysis"],
    }


def remedies(report: Report) -> list[str]:
    """Tell the operator what would fill each empty section of a battlecard."""
    rival, card = report.competitors[0], report.battlecard or Battlecard()
    contents: dict[str, object] = {
        "Its own words: add its newsroom feed or its home page to the watchlist.": card.self_description,
        "Prices: add its pricing page to the watchlist, under pages.": rival.prices,
        "Moves: add its newsroom and status feeds to the watchlist, or articles to data/news/.": rival.events,
        "Figures: put an export in data/market/, or give its cik in the watchlist.": rival.figures,
    }
    if report.audience == "internal":
        contents |= {
            "Our deals: put a CRM export with Stage and Competitor columns in notes/.": card.deals.total,
            "Our notes: put call notes, decks or a Slack export in notes/.": rival.notes,
            "How to win, objections and questions to ask need a chat model and company.profile.": (
                card.tactics or report.withheld or report.warnings
            ),
        }
    return [remedy for remedy, content in contents.items() if not content]


def _most_important(events: Sequence[Event], most: int) -> list[Event]:
    return sorted(events, key=lambda event: (event.score, event.date), reverse=True)[:most]


def _scoreboard(record: WinLoss) -> Scoreboard | None:
    if not record.total:
        return None
    return Scoreboard(
        won=record.won,
        lost=record.lost,
        open=record.open,
        rate="" if record.win_rate is None else f"{record.win_rate:.0%}",
        reasons=[(clip(reason, 12), number) for reason, number in record.loss_reasons[:MOST_REASONS]],
        last_closed=record.last_closed,
        source=", ".join(record.paths),
    )


def _cover(report: Report) -> Cover:
    rival = report.competitors[0]
    return Cover(
        title=rival.name,
        coverage=f"{formatting.span(report.window)}: {formatting.verdict(rival).lower()}",
        complete=report.complete,
        lead=formatting.lead(report),
    )


BATTLECARD = Kind(
    name="battlecard",
    title="Battlecards",
    folder=lambda report: PurePosixPath(BATTLECARDS, report.competitors[0].slug),
    folders=f"{BATTLECARDS}/*",
    template="battlecard",
    context=context,
    cover=_cover,
)
