"""Page watch: compares competitors' `pages`, and copies that the team saved, with earlier snapshots."""

from collections.abc import Sequence
from contextlib import closing
from datetime import date
from functools import partial
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Price, PriceChange
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import citable, name_address, summarise_addresses
from rivalbrief.net.fetch import Fetcher
from rivalbrief.net.retry import Once
from rivalbrief.sources.pages.history import History, history_path, read_history
from rivalbrief.sources.pages.page import Unwatchable, check_page, read_watched_page
from rivalbrief.sources.pages.snapshots import with_snapshot
from rivalbrief.sources.pages.stored import (
    price_changes,
    prices_in,
    saved_files,
    saved_folder,
    saved_histories,
    stored_prices,
)
from rivalbrief.sources.pages.upgrade import is_format_1
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.store.records import Refreshed, refresh_snapshot
from rivalbrief.workspace.folder import Workspace


class Pages(Source):
    """The source that reports changes to competitors' pricing pages, changelogs and other pages."""

    name = "pages"

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._refreshed: Once[Refreshed[History]] = Once()
        pages = [page for competitor in competitors for page in competitor.pages]
        self.address = summarise_addresses(pages) if pages else str(saved_folder(workspace))

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Take a snapshot of the competitor's pages, once per run, and return the window's changes."""
        refreshed = [
            self._refreshed.get(
                (competitor.name, address), partial(self.refresh, competitor, address, window.end)
            )
            for address in dict.fromkeys(competitor.pages)
        ]
        saved, problems = saved_histories(self._workspace, competitor, window.end)
        histories = [*(page.snapshot for page in refreshed if page.snapshot), *saved]
        changes = [change for history in histories for change in history.changes]
        current = [
            change.model_copy(update={"owner": competitor.name})
            for change in changes
            if change.published and change.published in window
        ]
        gaps = [gap for page in refreshed for gap in page.gaps]
        fault = next((page.fault for page in refreshed if page.fault), None)
        return Results(current, [*gaps, *problems], fault)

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
        """Fetch a page and add the snapshot to its history, which is saved if `keep` is true.

        Any change that is found is dated no later than `until`.
        """
        path = history_path(self._workspace, competitor, address)
        shown = name_address(address, f"{competitor.name}'s pages", competitor.pages)
        today = date.today()

        def fetch(stored: History | None) -> tuple[History, bool]:
            reply = self._fetcher.get(address, shown)
            page = read_watched_page(reply.text(), citable(address))
            try:
                check_page(
                    page, citable(reply.url), stored, path.relative_to(self._workspace.root).as_posix()
                )
            except Unwatchable as error:
                remedy = f"Save it from a browser into data/pages/{competitor.slug}/ instead"
                raise ValueError(f"{error}. {remedy}") from None
            updated = with_snapshot(stored, page, competitor.name, today, min(today, until))
            # A run as of an earlier day must leave the change for the next current run.
            is_current = stored is None or updated.as_of >= stored.as_of
            return updated, keep and is_current

        return refresh_snapshot(
            shown,
            lock=path.with_suffix(".lock"),
            load=partial(read_history, path),
            fetch=fetch,
            save=lambda history: history.save(path),
            cannot_store=f"its snapshot cannot be stored in {path.parent}",
        )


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
            if not fetch:
                continue
            for address in dict.fromkeys(competitor.pages):
                history = read_history(history_path(workspace, competitor, address))
                if history is None or is_format_1(history):
                    refreshed = pages.refresh(competitor, address, day, keep=False)
                    survey.gaps.extend(refreshed.gaps)
                    if refreshed.snapshot:
                        survey.prices.extend(prices_in(refreshed.snapshot, competitor.name, day))
    survey.changes.sort(key=lambda change: change.day, reverse=True)
    return survey
