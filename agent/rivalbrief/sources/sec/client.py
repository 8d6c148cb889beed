"""The client for SEC EDGAR, and the matching of competitors to its filers."""

import re
import time
from functools import partial
from typing import NamedTuple

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.addresses import citable, name_address
from rivalbrief.net.fetch import USER_AGENT, Fetched, Fetcher
from rivalbrief.net.retry import Breaker, Once
from rivalbrief.text.names import name_key, without_accents
from rivalbrief.workspace.folder import Workspace

PAUSE = 0.21  # seconds, on each of two hosts; past ten requests a second it blocks for ten minutes
AMERICAN_SYMBOL = re.compile(
    r"(?:(?:NASDAQ|NYSE|AMEX|OTC|CBOE|US)[\w ]*: ?)?([A-Z]{1,5}(?:[.-][A-C])?)(?:[. ]US|\.[ON])?"
)


class Filer(NamedTuple):
    """A listed company in the SEC's table of tickers."""

    cik: int
    ticker: str
    name: str


class Edgar:
    """A client for SEC EDGAR that sends a contact, paces its requests and stops once it is refused.

    Every request raises ServiceError on failure.
    """

    def __init__(self, workspace: Workspace) -> None:
        settings = workspace.settings.sources
        mirror = settings.sec.base_url.rstrip("/")
        self._site, self._data = mirror or "https://www.sec.gov", mirror or "https://data.sec.gov"
        self._shown = name_address(mirror, "sources.sec.base_url") if mirror else "sec.gov"
        contact = without_accents(settings.contact).encode("ascii", "ignore").decode()
        headers = {"User-Agent": f"{contact} {USER_AGENT}".strip()}
        self._fetcher = Fetcher(workspace, [self._site, self._data], headers=headers, pause=PAUSE)
        self._breaker = Breaker(workspace.settings.limits)
        self._filers: Once[list[Filer]] = Once()
        self.address = citable(self._site)

    def close(self) -> None:
        """Close the client's connections."""
        self._fetcher.close()

    def filers(self) -> list[Filer]:
        """Return every listed company. The list is fetched once."""
        return self._filers.get("all", self._read_filers)

    def submissions(self, cik: int) -> Fetched:
        """Fetch a company's list of filings."""
        return self._get(f"{self._data}/submissions/CIK{cik:010}.json")

    def facts(self, cik: int) -> Fetched:
        """Fetch the financial figures that a company has filed."""
        return self._get(f"{self._data}/api/xbrl/companyfacts/CIK{cik:010}.json")

    def document(self, path: str) -> Fetched:
        """Fetch a filed document by its path on the SEC's site."""
        return self._get(self._site + path)

    def unreadable(self, what: str) -> ServiceError:
        """Build the error for a reply that is not the expected `what`, such as "list of filings"."""
        return ServiceError(f"{self._shown}: its reply is no {what}", "garbage")

    def _read_filers(self) -> list[Filer]:
        reply = self._get(f"{self._site}/files/company_tickers.json")
        try:
            return [Filer(int(row["cik_str"]), row["ticker"], row["title"]) for row in reply.json().values()]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self.unreadable("list of tickers") from None

    def _get(self, address: str) -> Fetched:
        return self._breaker.call(partial(self._request, address), time.sleep)

    def _request(self, address: str) -> Fetched:
        try:
            return self._fetcher.get(address, self._shown, conditional=False, retry=False)
        except ServiceError as error:
            if error.fault not in ("rate-limited", "unauthorised"):
                raise
            remedy = "Check sources.contact, and try again in ten minutes"
            raise ServiceError(f"{error}. {remedy}", error.fault if error.fatal else "quota") from None


def american_symbol(ticker: str) -> str:
    """Return a ticker as the SEC writes it, or "" if it belongs to an exchange outside the US."""
    return found[1].replace(".", "-") if (found := AMERICAN_SYMBOL.fullmatch(ticker.strip().upper())) else ""


def is_named_like(filer: Filer, competitor: Competitor) -> bool:
    """Return whether an SEC filer's name resembles the competitor's name or one of its aliases.

    A bare ticker from another exchange can belong to a different company at the SEC.
    """
    filer_words = name_key(filer.name).split()
    if not filer_words:
        return False
    initials = "".join(word[0] for word in filer_words)
    for name in (competitor.name, *competitor.aliases):
        if not (name_words := name_key(name).split()):
            continue
        shares_first_word = name_words[0] in (*filer_words, initials, filer.ticker.casefold())
        if shares_first_word or "".join(filer_words).startswith("".join(name_words)):
            return True
    return False
