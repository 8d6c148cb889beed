"""Puts the team's own text on a battlecard, and finds what contradicts it, for the card and the reviewer."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from rivalbrief.domain.comparison import Cell
from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Contradiction, Report
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.secrets import without_secrets_in
from rivalbrief.report.kinds.battlecard import contradiction_line
from rivalbrief.report.kinds.card_text import statements
from rivalbrief.report.output_folder import BATTLECARDS
from rivalbrief.report.publish import publish
from rivalbrief.sources.pages.stored import price_changes, stored_prices
from rivalbrief.store.briefs import load_trace
from rivalbrief.store.cards import CARDS, card_files, card_path, read_card
from rivalbrief.store.records import stored_slugs
from rivalbrief.store.reports import REPORT, load_report, load_unchanged
from rivalbrief.verify.outdated import CardChecker, Side
from rivalbrief.workspace.folder import Workspace


class CardReview(NamedTuple):
    """What a reviewer should know of the team's cards."""

    outdated: list[tuple[Competitor, Contradiction]]
    problems: list[str]
    """The files that no card prints, and why."""


def with_team_text(workspace: Workspace, report: Report) -> Report:
    """Return a battlecard with the team's text as it stands now. An external card is returned as it is.

    Call it just before publishing, so that a text saved during a run is not undone. Raises InputError.
    """
    if report.audience == "external" or not report.battlecard:
        return report
    rival = report.competitors[0]
    competitor = workspace.watchlist().require(rival.name)
    text = without_secrets_in(read_card(workspace, competitor))
    found = _contradictions(
        workspace, competitor, text, report.window.end, rival.events, report.battlecard.cells
    )
    card = report.battlecard.model_copy(update={"text": text, "contradictions": found})
    return report.model_copy(update={"battlecard": card})


def published_card(workspace: Workspace, competitor: Competitor) -> Path | None:
    """Return the folder of a rival's internal card, under an old name too, or None if it has none."""
    cards = workspace.output / BATTLECARDS
    slugs = stored_slugs(workspace, competitor, lambda slug: (cards / slug / REPORT).is_file())
    return cards / slugs[0] if slugs else None


def republish_card(workspace: Workspace, competitor: Competitor) -> bool:
    """Publish a rival's card again with the team's text as it stands. Returns False if it has no card yet."""
    with FileLock(workspace.cache / "cards.lock"):  # so that the last text saved is the last published
        if not (folder := published_card(workspace, competitor)):
            return False
        report, documents = load_unchanged(folder)
        renamed = (report.competitors[0].model_copy(update={"name": competitor.name}),)
        report = with_team_text(workspace, report.model_copy(update={"competitors": renamed}))
        publish(workspace, report, documents, load_trace(folder))
    return True


def review_cards(workspace: Workspace, weekly: Report) -> CardReview:
    """Check every card that the team wrote against what is known with a weekly brief, a draft included."""
    review, unclaimed = CardReview([], []), set(card_files(workspace).values())
    if not unclaimed:
        return review
    weeks = {rival.name: rival.events for rival in weekly.competitors}
    for competitor in workspace.watchlist().competitors:
        if (path := card_path(workspace, competitor)) not in unclaimed:
            continue
        unclaimed.remove(path)
        try:
            text = without_secrets_in(read_card(workspace, competitor))
            events, cells = list(weeks.get(competitor.name, ())), tuple[Cell, ...]()
            if (folder := published_card(workspace, competitor)) and (last := load_report(folder)).battlecard:
                events, cells = [*events, *last.events], last.battlecard.cells
            found = _contradictions(workspace, competitor, text, weekly.window.end, events, cells)
            review.outdated.extend((competitor, contradiction) for contradiction in found)
        except InputError as error:
            review.problems.append(f"Our text on {competitor.name} was not checked: {error}")
    review.problems.extend(
        f"{CARDS}/{path.name} is on no card. Name it after a watched rival that has no other such file."
        for path in sorted(unclaimed)
    )
    return review


def card_warnings(workspace: Workspace, weekly: Report) -> list[str]:
    """Return the review of the team's cards as lines for a terminal."""
    outdated, problems = review_cards(workspace, weekly)
    lines = [
        f"The battlecard on {rival.name} is out of date. {contradiction_line(found)}"
        for rival, found in outdated
    ]
    return [*lines, *problems]


def _contradictions(
    workspace: Workspace,
    competitor: Competitor,
    text: str,
    day: date,
    events: Sequence[Event],
    cells: Sequence[Cell],
) -> tuple[Contradiction, ...]:
    """Check a text against the prices stored up to a day, the rival's moves and the comparison's cells."""
    if not text:
        return ()

    def side(company: Competitor, ours: bool) -> Side:
        prices, changes = stored_prices(workspace, company, day), price_changes(workspace, company, day)
        return Side(company, prices, changes, [cell for cell in cells if cell.ours == ours])

    company = workspace.settings.company
    checker = CardChecker(
        side(competitor, ours=False)._replace(events=events),
        side(company.as_competitor(), ours=True)._replace(profile=company.profile),
        (other for other in workspace.watchlist().competitors if other != competitor),
    )
    return checker.contradictions(statements(text))
