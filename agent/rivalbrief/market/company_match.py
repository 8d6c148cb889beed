"""Finds a competitor among the exports' companies: by ticker or by whole name, never by part of one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from rivalbrief.domain.scope import Competitor
from rivalbrief.market.catalog import Company
from rivalbrief.market.ingest.columns import TICKER, site_in
from rivalbrief.text.names import Spelling, name_key
from rivalbrief.text.words import word_list

HOME_MARKETS = re.compile(r"US|NYSE\w*|NASDAQ\w*|AMEX|OTC\w*|OQ?|N")
"""A bare ticker is taken to be listed on one of these."""
SHARE_CLASS = re.compile(r"(?i)[\s,-]*\(?(?:class|cl) [a-c]\b.*|\s*/[a-z]{2,3}/?$|\s*\([^()]*\)$")


class Listing(NamedTuple):
    """One company of one export."""

    export: int
    number: int
    name: str
    """Empty if the export gives only a ticker."""
    symbol: str
    market: str


class Match(NamedTuple):
    """The listings that were matched to a competitor, with remarks for the reader."""

    entries: list[Listing]
    remarks: list[str]
    """Why some figures are not attached, or why those that are deserve a second look."""


class Directory:
    """An index of every export's companies, by ticker, name and site."""

    def __init__(self, exports: Sequence[Sequence[Company]]) -> None:
        self.entries = [
            _entry(export, number, company)
            for export, companies in enumerate(exports)
            for number, company in enumerate(companies)
        ]
        self._by_symbol: dict[str, list[Listing]] = defaultdict(list)
        self._by_name: dict[str, list[Listing]] = defaultdict(list)
        self._by_site: dict[str, list[Listing]] = defaultdict(list)
        for entry in self.entries:
            if site := site_in(entry.name):
                self._by_site[site].append(entry)
            if entry.symbol:
                self._by_symbol[entry.symbol].append(entry)
            spellings = {entry.name, SHARE_CLASS.sub("", entry.name)}
            for name in set(map(name_key, spellings)) - {""}:
                self._by_name[name].append(entry)

    def match(self, competitor: Competitor) -> Match:
        """Find the listings with a competitor's name or domain, or with its ticker and no other's name."""
        found, remarks = self._by_ticker(competitor)
        found = self._closest(found, competitor, remarks)
        listed = list(filter(None, map(self.name_of, found)))
        names = sorted({name_key(name) for name in (competitor.name, *competitor.aliases, *listed)})
        named = [entry for name in names for entry in self._by_name.get(name, ())]
        symbols = sorted({entry.symbol for entry in named if entry.symbol and not _is_bare(entry)})
        if found and not (listed or named):
            remarks.append(
                f"Its figures are matched by the ticker {competitor.ticker} alone: the export has no names."
            )
        elif not found and len(symbols) > 1:
            tickers = " and ".join(symbols)
            return Match(
                [], [f"No figures are shown: the export lists that name as {tickers}. Give it its ticker."]
            )
        elif not found and symbols:
            found = [
                entry for entry in self._by_symbol[symbols[0]] if _agree(self.name_of(entry), competitor)
            ]
            found = self._closest(found, competitor, remarks)
            if competitor.ticker:
                remarks.append(
                    f"Its figures are matched by name: the export has {symbols[0]}, not {competitor.ticker}."
                )
        found += [entry for entry in named if not entry.symbol or _is_bare(entry)]
        found += self._by_site.get(site_in(competitor.domain), ())
        return Match(sorted(set(found)), list(dict.fromkeys(remarks)))

    def _closest(self, entries: list[Listing], competitor: Competitor, remarks: list[str]) -> list[Listing]:
        """Keep only the competitor's listing, with a remark, where one export gives its ticker to several."""
        own = map(name_key, (competitor.name, *competitor.aliases))
        exact = {entry for name in own for entry in self._by_name.get(name, ()) if not _is_bare(entry)}
        settled = {entry.export for entry in entries if entry in exact}
        kept = []
        for entry in entries:
            listed = self.name_of(entry)
            if entry.export in settled and entry not in exact and entry.name and not _is_bare(entry):
                remarks.append(
                    f'The figures of "{listed}" are not shown, though it has the ticker {entry.symbol} too. '
                    "If that is this company, add the name to its aliases."
                )
                continue
            kept.append(entry)
            if listed and entry not in exact and not _surely_agree(listed, competitor):
                remarks.append(
                    f'Its figures are those of "{listed}", which has the ticker {entry.symbol} and a similar '
                    "name. If that is this company, add the name to its aliases; if not, correct the ticker."
                )
        return kept

    def _by_ticker(self, competitor: Competitor) -> Match:
        symbol, market = _split_ticker(competitor.ticker)
        match = Match([], [])
        for entry in self._by_symbol.get(symbol, ()):
            listed = self.name_of(entry)
            if _agree(listed, competitor) if listed else entry.market == market:
                match.entries.append(entry)
            else:
                match.remarks.append(_collision(competitor, listed))
        return match

    def identify(self, typed: str) -> Competitor:
        """Build a competitor that is on no watchlist from the name or the ticker that someone typed."""
        symbol, _ = _split_ticker(typed)
        entries = self._by_symbol.get(symbol, [])
        if not entries or (name_key(typed) in self._by_name and not typed.isupper()):
            return Competitor(name=typed)
        return Competitor(
            name=next(filter(None, map(self.name_of, entries)), typed.upper()), ticker=typed.upper()
        )

    def name_of(self, entry: Listing) -> str:
        """Return a listing's company name, or the one that another export gives its ticker, or ""."""
        for other in (entry, *self._by_symbol.get(entry.symbol, ())):
            if other.market == entry.market and other.name and not _is_bare(other):
                return other.name
        return ""

    def close_names(self, typed: str) -> list[str]:
        """Suggest up to five listed names that resemble what someone typed."""
        key = name_key(typed)
        longer = [name for name in self._by_name if f" {key} " in f" {name} "]
        close = [*longer, *get_close_matches(key, self._by_name, cutoff=0.8)]
        return list(dict.fromkeys(self._by_name[name][0].name for name in close))[:5]


def _split_ticker(ticker: str) -> tuple[str, str]:
    """Split "TSX:ABC", "ABC.TO" or "ABC CN Equity" into symbol and market. "BRK-B" becomes "BRK.B"."""
    text = ticker.strip().upper().lstrip("$").removesuffix(" EQUITY")
    market, _, symbol = text.rpartition(":")
    if not market and (suffix := re.fullmatch(r"(.+)(?:\.([A-Z]{2}|[D-Z])| ([A-Z]{2}))", symbol)):
        symbol, market = suffix[1], suffix[2] or suffix[3]
    market = market.replace(" ", "")
    return re.sub(r"[-/ ]", ".", symbol.strip()), "" if HOME_MARKETS.fullmatch(market) else market


def _entry(export: int, number: int, company: Company) -> Listing:
    """Build a company's listing. Its ticker may stand in its name, alone or in brackets."""
    name = " ".join(company.name.split())
    beside = re.fullmatch(r".+ \((.+)\)", name)
    ticker = company.ticker or (name if TICKER.fullmatch(name) else "")
    if not ticker and beside and TICKER.fullmatch(beside[1]):
        ticker = beside[1]
    return Listing(export, number, name, *_split_ticker(ticker))


def _is_bare(entry: Listing) -> bool:
    """Return whether a listing's name is no more than its ticker."""
    return bool(TICKER.fullmatch(entry.name)) and _split_ticker(entry.name)[0] == entry.symbol


def _agree(listed: str, competitor: Competitor) -> bool:
    """Return whether the name listed under a competitor's ticker can be that competitor's."""
    words = name_key(listed).split()
    for own in (name_key(name).split() for name in (competitor.name, *competitor.aliases)):
        if (own and set(own) <= set(words)) or (len(own) > 1 and own[:2] == words[:2]):
            return True
    return _surely_agree(listed, competitor)


def _surely_agree(listed: str, competitor: Competitor) -> bool:
    """Return whether a listed name is surely the competitor's. Sharing "First National" is not enough."""
    words = name_key(SHARE_CLASS.sub("", listed)).split()
    initials = "".join(word[0] for word in words if word not in ("and", "of"))
    for name in (competitor.name, *competitor.aliases):
        own = name_key(name).split()
        if words and (words == own[: len(words)] or "".join(own) in ("".join(words), initials)):
            return True
        if own and set(own) <= set(words):
            adds_little = set(words) - set(own) <= word_list("corporate") | word_list("trades")
            if adds_little or not Spelling(" ".join(own), listed=True).common:
                return True
    return bool(words) and competitor.domain.partition(".")[0] == "".join(words)


def _collision(competitor: Competitor, listed: str) -> str:
    start = f"The figures under the ticker {competitor.ticker} are not shown: the export"
    if listed:
        return (
            f'{start} gives that ticker to "{listed}". If that is this company, add the name to its aliases.'
        )
    return f"{start} has that symbol, but not that market. If it is this company's, write it alike."
