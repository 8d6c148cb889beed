"""Page watch: compares competitors' `pages`, and copies that the team saved, with earlier snapshots."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from datetime import date
from functools import partial
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Price, PriceChange
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.models import Asker
from rivalbrief.models.budget import RunBudget
from rivalbrief.net.addresses import summarise_addresses
from rivalbrief.net.fetch import Fetcher
from rivalbrief.net.retry import Once
from rivalbrief.sources.pages.history import History, history_path, read_history, with_screenshots
from rivalbrief.sources.pages.look import Look
from rivalbrief.sources.pages.stored import (
    price_changes,
    prices_in,
    saved_files,
    saved_folder,
    saved_histories,
    stored_prices,
)
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.store.cache import ResponseCache
from rivalbrief.store.records import Refreshed
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import load_subagents


class Pages(Source):
    """The source that reports changes to competitors' pricing pages, changelogs and other pages."""

    name = "pages"

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        self.asker: Callable[[str], Asker | None] = lambda competitor: None
        """Gives the chat model, if there is one, with its calls charged to the named competitor."""
        self._doubts: list[str] = []
        self._workspace = workspace
        self._fetcher = fetcher
        self._refreshed: Once[Refreshed[History]] = Once()
        pages = [page for competitor in competitors for page in competitor.pages]
        self.address = summarise_addresses(pages) if pages else str(saved_folder(workspace))

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Take a snapshot of the competitor's pages, once per run, and return the window's changes."""
        saved, problems = saved_histories(self._workspace, competitor, window.end)
        changes = [change for history in saved for change in history.changes_in(window)]
        gaps, fault = list[str](), None
        for address in dict.fromkeys(competitor.pages):
            refresh = partial(self.refresh, competitor, address, window.end)
            page = self._refreshed.get((competitor.name, address), refresh)
            gaps, fault = [*gaps, *page.gaps], fault or page.fault
            if page.snapshot:
                path = history_path(self._workspace, competitor, address)
                changes += [with_screenshots(change, path) for change in page.snapshot.changes_in(window)]
        changes = [change.model_copy(update={"owner": competitor.name}) for change in changes]
        return Results(changes, [*gaps, *problems], fault)

    def doubts(self) -> Sequence[str]:
        """Return a warning for each page that the chat model or the browser could not read."""
        return sorted(self._doubts)

    def covers(self, competitor: Competitor) -> bool:
        """Return whether the competitor has watched pages or saved copies of pages."""
        return bool(competitor.pages or saved_files(self._workspace, competitor))

    def probe(self, competitor: Competitor) -> str:
        """Return a sentence that says that the pages were read, and how many plans they list."""
        plans = {price.plan for price in stored_prices(self._workspace, competitor, date.today())}
        return f"Read the pages of {competitor.name}" + (f", with {len(plans)} plans." if plans else ".")

    def refresh(
        self, competitor: Competitor, address: str, until: date, *, keep: bool = True
    ) -> Refreshed[History]:
        """Fetch a page and add the snapshot to its history, which is saved if `keep` is true."""
        look = Look(self._workspace, competitor, address, self.asker(competitor.name), self._doubts)
        return look.take(self._fetcher, until, keep)


def refresh_our_page(workspace: Workspace, day: date) -> list[str]:
    """Take a snapshot of our own pricing page, and return why it or a saved copy could not be read."""
    us = workspace.settings.company.as_competitor()
    problems = saved_histories(workspace, us, day)[1]
    for address in us.pages:
        with closing(Fetcher(workspace, us.pages)) as fetcher:
            problems += Look(workspace, us, address, None, problems).take(fetcher, day, keep=True).gaps
    return problems


class PriceSurvey(NamedTuple):
    """The prices and price changes of several competitors, and what could not be read."""

    prices: list[Price]
    changes: list[PriceChange]
    """Newest first."""
    gaps: list[str]


def survey_prices(
    workspace: Workspace, competitors: Sequence[Competitor], day: date, *, fetch: bool
) -> PriceSurvey:
    """Collect the competitors' stored prices and price changes as of a day.

    With `fetch`, a page that has no stored price table is fetched too, without saving its snapshot.
    """
    survey = PriceSurvey([], [], [])
    addresses = [page for competitor in competitors for page in competitor.pages]
    with closing(Fetcher(workspace, addresses)) as fetcher, ExitStack() as stack:
        pages = Pages(workspace, competitors, fetcher)
        if fetch and workspace.settings.model.name:
            from rivalbrief.models.chat import ChatModels

            responses = stack.enter_context(closing(ResponseCache(workspace.cache)))
            chat = ChatModels(workspace, load_subagents(workspace), responses)
            budget = RunBudget(workspace.settings.limits)
            pages.asker = lambda name: chat.metered(budget.for_competitor(name))
        for competitor in competitors:
            try:
                survey.prices.extend(stored_prices(workspace, competitor, day))
            except InputError as error:
                survey.gaps.append(str(error))
                continue
            survey.changes.extend(price_changes(workspace, competitor, day))
            survey.gaps.extend(saved_histories(workspace, competitor, day)[1])
            if not fetch:
                continue
            for address in dict.fromkeys(competitor.pages):
                history = read_history(history_path(workspace, competitor, address))
                if history is None or history.format == 1:
                    refreshed = pages.refresh(competitor, address, day, keep=False)
                    survey.gaps.extend(refreshed.gaps)
                    if refreshed.snapshot:
                        survey.prices.extend(prices_in(refreshed.snapshot, competitor.name, day))
    survey.gaps.extend(pages.doubts())
    survey.changes.sort(key=lambda change: change.day, reverse=True)
    return survey
