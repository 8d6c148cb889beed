"""The prices of several competitors, on request."""

from collections.abc import Sequence
from contextlib import closing
from datetime import date
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.prices import Price, PriceChange
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.fetch import Fetcher
from rivalbrief.sources.pages import Pages
from rivalbrief.sources.pages.history import history_path, read_history
from rivalbrief.sources.pages.saved import saved_histories
from rivalbrief.sources.pages.stored import price_changes, prices_in, stored_prices
from rivalbrief.workspace.folder import Workspace


class PriceSurvey(NamedTuple):
    prices: list[Price]
    changes: list[PriceChange]
    """Newest first."""
    gaps: list[str]


def survey_prices(
    workspace: Workspace, competitors: Sequence[Competitor], day: date, *, fetch: bool
) -> PriceSurvey:
    """With `fetch`, a page that has no table yet is read now. That leaves its snapshot as it is."""
    survey = PriceSurvey([], [], [])
    addresses = [page for competitor in competitors for page in competitor.pages]
    with closing(Fetcher(workspace, addresses)) as fetcher:
        pages = Pages(workspace, competitors, fetcher)
        for competitor in competitors:
            try:
                survey.prices.extend(stored_prices(workspace, competitor, day))
            except InputError as error:
                survey.gaps.append(str(error))
                continue
            survey.changes.extend(price_changes(workspace, competitor, day))
            survey.gaps.extend(saved_histories(workspace, competitor, day)[1])
            for address in dict.fromkeys(competitor.pages) if fetch else ():
                history = read_history(history_path(workspace, competitor, address))
                if history is None or history.format == 1:
                    look = pages.look(competitor, address, day, keep=False)
                    survey.gaps.extend(filter(None, [look.gap]))
                    survey.prices.extend(
                        prices_in(look.history, competitor.name, day) if look.history else ()
                    )
    survey.changes.sort(key=lambda change: change.day, reverse=True)
    return survey
