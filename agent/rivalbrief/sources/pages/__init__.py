"""Page watch: compares each competitor's `pages`, and the copies that the team saved, with earlier looks."""

from collections.abc import Sequence
from contextlib import closing
from datetime import date
from functools import partial
from typing import NamedTuple

from filelock import FileLock

from rivalbrief.domain.errors import Fault, InputError, ServiceError
from rivalbrief.domain.figures import Price, PriceChange
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import citable, name_address, summarise_addresses
from rivalbrief.net.fetch import Fetcher
from rivalbrief.net.retry import Once
from rivalbrief.sources.pages.history import History, history_path, read_history
from rivalbrief.sources.pages.page import Unwatchable, check_page, read_watched_page
from rivalbrief.sources.pages.snapshots import with_look
from rivalbrief.sources.pages.stored import (
    price_changes,
    prices_in,
    saved_files,
    saved_folder,
    saved_histories,
    stored_prices,
)
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.workspace.folder import Workspace


class Look(NamedTuple):
    history: History | None
    """With this look in it, unless there is a gap."""
    gap: str = ""
    fault: Fault | None = None


class Pages(Source):
    name = "pages"

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._looks: Once[Look] = Once()
        pages = [page for competitor in competitors for page in competitor.pages]
        self.address = summarise_addresses(pages) if pages else str(saved_folder(workspace))

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        looks = [
            self._looks.get((competitor.name, page), partial(self.look, competitor, page, window.end))
            for page in dict.fromkeys(competitor.pages)
        ]
        saved, problems = saved_histories(self._workspace, competitor, window.end)
        histories = [*(look.history for look in looks if look.history), *saved]
        changes = [each for history in histories for each in history.changes]
        current = [each for each in changes if each.published and each.published in window]
        fault = next((look.fault for look in looks if look.fault), None)
        return Results(current, [*(look.gap for look in looks if look.gap), *problems], fault)

    def covers(self, competitor: Competitor) -> bool:
        return bool(competitor.pages or saved_files(self._workspace, competitor))

    def probe(self, competitor: Competitor) -> str:
        plans = {price.plan for price in stored_prices(self._workspace, competitor, date.today())}
        return f"Read the pages of {competitor.name}" + (f", with {len(plans)} plans." if plans else ".")

    def look(self, competitor: Competitor, address: str, until: date, *, keep: bool = True) -> Look:
        """Fetches the page and adds it to its history. What it finds is dated no later than `until`."""
        path = history_path(self._workspace, competitor, address)
        shown = name_address(address, f"{competitor.name}'s pages", competitor.pages)
        history, today = None, date.today()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                history = read_history(path)
                reply = self._fetcher.get(address, shown)
                page = read_watched_page(reply.text(), citable(address))
                check_page(
                    page, citable(reply.url), history, path.relative_to(self._workspace.root).as_posix()
                )
                updated = with_look(history, page, competitor.name, today, min(today, until))
                # A look as of an earlier day must leave the change for the next current run.
                if keep and (history is None or updated.as_of >= history.as_of):
                    updated.save(path)
                return Look(updated)
        except (ServiceError, InputError) as error:
            return Look(history, str(error), error.fault)
        except Unwatchable as error:
            remedy = f"Save it from a browser into data/pages/{competitor.slug}/ instead"
            return Look(history, f"{shown}: {error}. {remedy}")
        except ValueError as error:
            return Look(history, f"{shown}: {error}")
        except OSError as error:
            return Look(history, f"{shown}: its snapshot cannot be stored in {path.parent}: {error.strerror}")


# The prices of several competitors, on request.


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
