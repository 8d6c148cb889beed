"""The battlecard: one page on a rival, for a sales call."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rivalbrief.classify.event_type import is_trouble
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Battlecard, Contradiction, Report
from rivalbrief.domain.scope import Competitor
from rivalbrief.report import charts, formatting, gaps, views
from rivalbrief.report.deals import scoreboard
from rivalbrief.report.feature_table import feature_table
from rivalbrief.report.kinds.card_text import card_blocks, note_blocks, note_opening
from rivalbrief.report.kinds.dossier import origin
from rivalbrief.report.kinds.kind import Context, Cover, Kind
from rivalbrief.report.output_folder import BATTLECARDS
from rivalbrief.report.presenter import Presenter, newest_first, omission, site
from rivalbrief.store.cards import CARDS
from rivalbrief.text.names import masked

MOST_MOVES, MOST_TROUBLES, MOST_NUMBERS, MOST_CHANGES, MOST_PRICES = 5, 3, 3, 3, 8
HALF_LIFE = dt.timedelta(90)  # a move this much older must score double to stand before a newer one
WORDS_ON_A_PAGE = 400  # of the team's own, beside a full set of facts


@dataclass(frozen=True)
class Outdated:
    """A statement of the team's that a newer fact contradicts."""

    statement: str
    fact: str
    seen: dt.date
    site: str
    url: str


def context(show: Presenter) -> Context:
    """Build the context of a battlecard.

    `written` is the team's own text as blocks, and `outdated` what contradicts it. `pitch` is the rival's
    description of itself. `price_changes` holds the Repricings of withdrawn plans. `troubles` are its
    incidents and its legal and workforce setbacks. `other_moves` are in neither these nor `moves`. `notes`
    pairs the origin of each note with its text, and `excerpts` with its blocks. `withheld` is advice that
    failed a check. `uncovered` says that no source covers the rival, so that empty lists tell nothing.
    """
    report = show.report
    rival, card = report.competitors[0], report.battlecard or Battlecard()
    followed = {event.previous.id for event in rival.events if event.previous}
    current = [event for event in rival.events if event.id not in followed and not event.is_minor]
    current.sort(
        key=lambda event: (event.score * 0.5 ** ((report.as_of - event.date) / HALF_LIFE), event.date)
    )
    company = Competitor(name=rival.name)
    setbacks = [event for event in current[::-1] if is_trouble(event.type, masked(event.headline, company))]
    moves = [event for event in current[::-1] if event not in setbacks][:MOST_MOVES]
    troubles = setbacks[:MOST_TROUBLES]
    origins = [origin(note) if note.written else f"{origin(note)}, undated" for note in rival.notes]
    us = rival.model_copy(update={"name": report.company or "Us", "events": ()})

    def shown(events: Sequence[Event]) -> list[views.Move]:
        return [show.move(event) for event in events]

    return {
        "about": show.about,
        "rival": show.rival(rival),
        "written": card_blocks(card.text, rival.name),
        "outdated": list(map(outdated, card.contradictions)),
        "pitch": show.citation(card.self_description) if card.self_description else None,
        "prices": [show.plan(rival, price) for price in rival.prices[:MOST_PRICES]],
        "our_prices": [show.plan(us, price) for price in card.our_prices[:MOST_PRICES]],
        "more_prices": len(rival.prices[MOST_PRICES:]),
        "price_changes": [
            show.repricing(change) for change in card.price_changes[:MOST_CHANGES] if not change.after
        ],
        "comparison": feature_table(card.cells),
        "uncovered": rival.uncovered,
        "moves": shown(moves),
        "troubles": shown(troubles),
        "other_moves": shown(
            newest_first([event for event in rival.events if event not in moves + troubles])
        ),
        "numbers": [
            show.number(rival, figures[0], figures) for figures in charts.series(rival)[:MOST_NUMBERS]
        ],
        "deals": scoreboard(card.deals),
        "notes": [
            (place, note_opening(note, rival.name)) for place, note in zip(origins, rival.notes, strict=True)
        ],
        "excerpts": [
            (place, note_blocks(note, rival.name)) for place, note in zip(origins, rival.notes, strict=True)
        ],
        "how_to_win": [tactic for tactic in card.tactics if tactic.kind == "win"],
        "objections": [tactic for tactic in card.tactics if tactic.kind == "objection"],
        "questions": [tactic for tactic in card.tactics if tactic.kind == "question"],
        "warnings": gaps.merge_similar(report.warnings),
        "withheld": [omission(claim) for claim in report.withheld if claim.what == "analysis"],
    }


def outdated(found: Contradiction) -> Outdated:
    """Build the view of a contradiction."""
    address = formatting.web_address(found.url)
    return Outdated(found.statement, found.fact.rstrip("."), found.seen, site(found.url), address)


def contradiction_line(found: Contradiction) -> str:
    """Word a contradiction for a terminal."""
    view = outdated(found)
    source = f"{formatting.day(view.seen, year=True)}, {view.site}"
    return f"Our text says “{view.statement}” but: {view.fact} ({source})."


def remedies(report: Report) -> list[str]:
    """Tell the operator what would fill each empty section of a battlecard, and what overfills it."""
    rival, card = report.competitors[0], report.battlecard or Battlecard()
    contents: dict[str, object] = {
        "Its own words: add its newsroom feed or its home page to the watchlist.": card.self_description,
        "Prices: add its pricing page to the watchlist, under pages.": rival.prices,
        "Moves: add its newsroom and status feeds to the watchlist, or articles to data/news/.": rival.events,
        "Figures: put an export in data/market/, or give its cik in the watchlist.": rival.figures,
    }
    if report.audience == "internal":
        path, is_short = f"{CARDS}/{rival.slug}.md", len(card.text.split()) <= WORDS_ON_A_PAGE
        contents |= {
            f"Our own text: write it under Rivals in the web app, or in {path}.": card.text,
            f"To be sure of one printed page: cut our own text to about {WORDS_ON_A_PAGE} words.": is_short,
            "Our prices: name our pricing page in Settings, or as company.pricing_page.": card.our_prices,
            "Features: list those to compare, as company.features.": card.cells,
            "Our deals: put a CRM export with Stage and Competitor columns in notes/.": card.deals.total,
            "Our notes: put call notes, decks or a Slack export in notes/.": rival.notes,
            "How to win, objections and questions to ask need a chat model and company.profile.": (
                card.tactics or report.withheld or report.warnings
            ),
        }
    return [remedy for remedy, content in contents.items() if not content]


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
