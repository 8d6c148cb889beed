"""Asks SEC EDGAR as it wants to be asked: with a contact, slowly, and no more once it has refused."""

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
    cik: int
    ticker: str
    name: str


class Edgar:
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
        self._fetcher.close()

    def filers(self) -> list[Filer]:
        """Every listed company. Like the others, it raises ServiceError."""
        return self._filers.get("all", self._read_filers)

    def submissions(self, cik: int) -> Fetched:
        return self._get(f"{self._data}/submissions/CIK{cik:010}.json")

    def facts(self, cik: int) -> Fetched:
        return self._get(f"{self._data}/api/xbrl/companyfacts/CIK{cik:010}.json")

    def document(self, path: str) -> Fetched:
        return self._get(self._site + path)

    def unreadable(self, what: str) -> ServiceError:
        return ServiceError(f"{self._shown}: its reply is no {what}", "garbage")

    def _read_filers(self) -> list[Filer]:
        reply = self._get(f"{self._site}/files/company_tickers.json")
        try:
            return [
                Filer(int(each["cik_str"]), each["ticker"], each["title"]) for each in reply.json().values()
            ]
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
    """As the SEC writes it. Empty for one of another exchange, which is another company's here."""
    return found[1].replace(".", "-") if (found := AMERICAN_SYMBOL.fullmatch(ticker.strip().upper())) else ""


def is_named_like(filer: Filer, competitor: Competitor) -> bool:
    """Whether the two names begin alike. A bare ticker of another exchange can be a stranger's here."""
    theirs = name_key(filer.name).split()
    for ours in (name_key(name).split() for name in (competitor.name, *competitor.aliases)):
        initials = "".join(word[0] for word in theirs)
        if (
            ours
            and theirs
            and (
                ours[0] in (*theirs, initials, filer.ticker.casefold())
                or "".join(theirs).startswith("".join(ours))
            )
        ):
            return True
    return False
