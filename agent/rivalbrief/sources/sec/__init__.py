"""SEC EDGAR: a listed competitor's current reports as articles, and its revenue as figures."""

import re
from datetime import date
from functools import partial

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.retry import Once
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.sources.sec.client import Edgar, american_symbol, is_named_like
from rivalbrief.sources.sec.filings import (
    Filing,
    current_reports,
    filing_items,
    opening_sentence,
    press_release_in,
    read_press_release,
)
from rivalbrief.sources.sec.revenue import FiledAmount, revenue_figures, revenue_series
from rivalbrief.workspace.folder import Workspace

MOST_FILINGS = 20  # for one search
MOST_NAMED = 5
POINTING_ITEMS = ("2.02", "7.01", "8.01", "")
"""The 8-K items that mostly say no more than that a press release is attached."""
WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError)


class Sec(Source):
    """The source of listed competitors' SEC filings and revenue."""

    name = "sec"
    setting = "sources.sec.base_url"

    def __init__(self, workspace: Workspace) -> None:
        self._edgar = Edgar(workspace)
        self._grace = workspace.settings.market.stale_after_days
        self._lists: Once[tuple[list[Filing], date | None]] = Once()
        self._filings: Once[list[Document]] = Once()
        self._revenue: Once[list[list[FiledAmount]]] = Once()
        self._unmatched: dict[str, str] = {}
        self.address = self._edgar.address

    def covers(self, competitor: Competitor) -> bool:
        """Return whether the competitor has an SEC number or an American ticker."""
        return bool(competitor.cik or american_symbol(competitor.ticker))

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Return the competitor's 8-K and 6-K filings from the window as articles."""
        if not (cik := self._cik(competitor)):
            return Results(unreached="It was not found at the SEC.")
        listed, begins = self._lists.get(cik, partial(self._read_list, cik))
        filings = [filing for filing in listed if filing.filed in window]
        documents, gaps, fault = [], [], None
        for filing in filings[:MOST_FILINGS]:
            try:
                read = partial(self._read_filing, filing, competitor.name)
                documents += self._filings.get((filing, competitor.name), read)
            except (ServiceError, ValueError) as error:
                gaps.append(f"The {filing.form} of {filing.filed} was not read: {error}")
                fault = fault or getattr(error, "fault", None)
        if len(filings) > MOST_FILINGS:
            gaps.append(f"Only the newest {MOST_FILINGS} of its {len(filings)} filings were read.")
        late = begins and begins > window.end
        return Results(documents, gaps, fault, f"The SEC's list goes back only to {begins}." if late else "")

    def revenue(self, competitor: Competitor, before: date) -> tuple[Figure, ...]:
        """Return the competitor's revenue as filed before a day, newest first. Raises ServiceError."""
        if not (cik := self._cik(competitor)):
            return ()
        return revenue_figures(self._revenue.get(cik, partial(self._read_revenue, cik)), before, self._grace)

    def probe(self, competitor: Competitor) -> str:
        """Return a sentence that says how many current reports the SEC lists for the competitor."""
        if not (cik := self._cik(competitor)):
            return ""
        listed, _ = self._lists.get(cik, partial(self._read_list, cik))
        return f"Listed {len(listed)} current reports of {competitor.name}."

    def doubts(self) -> list[str]:
        """Return a warning that names the competitors whose tickers did not identify them at the SEC."""
        cases = [f"{name} ({why})" for name, why in sorted(self._unmatched.items())]
        if not cases:
            return []
        more = f"; and {len(cases) - MOST_NAMED} more" if len(cases) > MOST_NAMED else ""
        return [f"Not looked up at the SEC, for want of a cik: {'; '.join(cases[:MOST_NAMED])}{more}."]

    def close(self) -> None:
        """Close the connection to the SEC."""
        self._edgar.close()

    def _cik(self, competitor: Competitor) -> int | None:
        """Return the competitor's SEC number, from the watchlist or by its ticker.

        Note why if there is none.
        """
        if competitor.cik:
            return int(competitor.cik)
        if not (symbol := american_symbol(competitor.ticker)):
            return None
        filer = next((filer for filer in self._edgar.filers() if filer.ticker == symbol), None)
        if filer and is_named_like(filer, competitor):
            return filer.cik
        self._unmatched[competitor.name] = (
            f"{symbol} is {filer.name} there, with cik {filer.cik}" if filer else f"it has no {symbol}"
        )
        return None

    def _read_list(self, cik: int) -> tuple[list[Filing], date | None]:
        reply = self._edgar.submissions(cik)
        try:
            return current_reports(reply.json(), cik)
        except WRONG_SHAPE:
            raise self._edgar.unreadable("list of filings") from None

    def _read_revenue(self, cik: int) -> list[list[FiledAmount]]:
        try:
            return revenue_series(self._edgar.facts(cik).json())
        except ServiceError as error:
            if "HTTP 404" in str(error):  # it has filed no accounts yet
                return []
            raise
        except WRONG_SHAPE:
            raise self._edgar.unreadable("set of company facts") from None

    def _read_filing(self, filing: Filing, company: str) -> list[Document]:
        """Fetch a filing and return an article for each of its items.

        Items that only point to an attached press release are replaced by that release.
        """
        html = self._edgar.document(filing.folder + filing.document).text()
        items, release = filing_items(html), press_release_in(html)
        pointing = [
            item for item in items if item.number in POINTING_ITEMS and re.search(r"\b99\.0?1\b", item.text)
        ]
        kept = [item for item in items if not (release and item in pointing)]
        articles = []
        for position, item in enumerate(kept):
            anchor = f"#item-{item.number}" if position else ""
            articles.append((filing.document + anchor, "", item.text))
        if release and (pointing or not items):
            headline, body = read_press_release(self._edgar.document(filing.folder + release).text())
            articles.append((release, headline, body))
        if not any(text for _, _, text in articles):
            raise ValueError("it holds no text")
        folder = self.address.rstrip("/") + filing.folder
        return [
            Document(
                url=folder + name,
                title=heading or opening_sentence(text),
                text=text,
                published=filing.filed,
                source=self.name,
                owner=company,
            )
            for name, heading, text in articles
            if text
        ]
