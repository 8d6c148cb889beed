"""One look at a watched page: reads it in the cheapest way that works, and stores the snapshot."""

from datetime import date, timedelta
from functools import partial

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.scope import Competitor, digest
from rivalbrief.models import Asker
from rivalbrief.net.addresses import citable, name_address
from rivalbrief.net.fetch import Fetched, Fetcher
from rivalbrief.sources.pages import browser
from rivalbrief.sources.pages.history import History, history_path, read_history, save_screenshots
from rivalbrief.sources.pages.model_reading import read_with_model
from rivalbrief.sources.pages.money import listed, says
from rivalbrief.sources.pages.page import (
    NeedsScripts,
    Page,
    Unwatchable,
    check_page,
    read_watched_page,
    reader_edition,
)
from rivalbrief.sources.pages.snapshots import seen_unchanged, with_snapshot
from rivalbrief.store.records import Refreshed, refresh_snapshot
from rivalbrief.workspace.folder import Workspace


class Look:
    """One look at one of a competitor's pages. Its warnings are added to `doubts`."""

    def __init__(
        self,
        workspace: Workspace,
        competitor: Competitor,
        address: str,
        asker: Asker | None,
        doubts: list[str],
    ) -> None:
        self._workspace, self._competitor, self._address = workspace, competitor, address
        self._asker, self._doubts, self._gaps = asker, doubts, list[str]()
        self._path = history_path(workspace, competitor, address)
        self._shown = name_address(address, f"{competitor.name}'s pages", competitor.pages)

    def take(self, fetcher: Fetcher, until: date, keep: bool) -> Refreshed[History]:
        """Add a snapshot to the page's history, and save it if `keep`. No change is dated after `until`."""
        refreshed = refresh_snapshot(
            self._shown,
            lock=self._path.with_suffix(".lock"),
            load=partial(read_history, self._path),
            fetch=lambda stored: self._updated(stored, fetcher.get(self._address, self._shown), until, keep),
            save=lambda history: history.save(self._path),
            cannot_store=f"its snapshot cannot be stored in {self._path.parent}",
        )
        return refreshed._replace(gaps=[*refreshed.gaps, *self._gaps])

    def _updated(
        self, stored: History | None, reply: Fetched, until: date, keep: bool
    ) -> tuple[History, bool]:
        today = date.today()
        day = min(today, until)
        if stored and until >= today - timedelta(1):
            day = max(day, stored.as_of)  # a brief that ends yesterday may follow a look today
        # A run as of an earlier day must leave the change for the next current run.
        keep = keep and (stored is None or day >= stored.as_of)
        fingerprint = digest(reader_edition(), browser.is_installed(), reply.url, reply.body)
        is_pricing = (stored and stored.offers) or says(self._address, listed("pricing"))
        awaits_model = self._asker and is_pricing and not (stored and stored.read_by_model)
        if stored and stored.fingerprint == fingerprint and not awaits_model:
            updated = seen_unchanged(stored, today, day)
            return updated, keep and updated != stored
        try:
            page = self._with_model(self._read(reply, stored), stored)
        except Unwatchable as error:
            remedy = f"Save it from a browser into data/pages/{self._competitor.slug}/ instead"
            if isinstance(error, NeedsScripts) and not browser.is_installed():
                remedy += f", or {browser.INSTALL}"
            raise ValueError(f"{error}. {remedy}") from None
        if page.entries and not stored and not any(entry.day for entry in page.entries):
            self._gaps.append(f"{self._shown}: its entries have no dates, so only later ones can be reported")
        updated = with_snapshot(stored, page, self._competitor.name, today, day)
        if not page.screenshots:  # otherwise a script may change what the same bytes show
            updated.fingerprint = fingerprint
        elif keep:
            earlier = len(stored.changes) if stored else 0
            save_screenshots(self._path, page.screenshots, updated.changes[earlier:])
        return updated, keep

    def _read(self, reply: Fetched, stored: History | None) -> Page:
        """Read and check the page, in a browser if scripts hold back some of its content."""
        page = read_watched_page(reply.text(), citable(self._address))
        snapshot = self._path.relative_to(self._workspace.root).as_posix()
        check = partial(check_page, reached=citable(reply.url), history=stored, snapshot=snapshot)
        render = partial(browser.render, self._workspace, self._address, reply, page)
        can_render = b"<script" in reply.body.lower() and browser.is_installed()
        try:
            check(page)
        except ValueError as error:
            if not can_render or not (isinstance(error, NeedsScripts) or (stored and stored.was_rendered)):
                raise
            check(rendered := render())
            return rendered
        if can_render and browser.may_hide_prices(page):
            try:
                if browser.adds_prices(rendered := render(), page):
                    return rendered
            except ValueError as error:
                self._doubts.append(f"{self._shown} was read without its scripts: {error}.")
        return page

    def _with_model(self, page: Page, stored: History | None) -> Page:
        """Return a pricing page with the chat model's table. Text that it has read is not read again."""
        if stored and stored.read_by_model and stored.lines == tuple(page.lines):
            return page._replace(offers=stored.offers, read_by_model=True)
        if self._asker and page.about_prices:
            try:
                return read_with_model(page, self._asker)
            except (ServiceError, BudgetError) as error:
                self._doubts.append(f"{self._shown} was read without the chat model: {error}.")
        return page
