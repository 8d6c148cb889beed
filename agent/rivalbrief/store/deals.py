"""Joins the team's CRM exports into one list of deals, and finds those against each competitor."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from itertools import dropwhile
from typing import NamedTuple

from rivalbrief.domain.figures import QUARTERS_TOLD, Deal, Tally, WinLoss, quarter_name
from rivalbrief.domain.report import DealReview
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.files.crm import name_commonest
from rivalbrief.store.loss_reasons import without_customers
from rivalbrief.text.dates import date_in_name
from rivalbrief.text.names import name_key, spellings
from rivalbrief.text.words import BLANKS, fold

QUARTER = timedelta(91)
_BETWEEN_RIVALS = re.compile(r"(,|/|\s(?:and|or|und|vs\.?|\+|&)\s)", re.IGNORECASE)
_REMARK = re.compile(r"[(\[][^()\[\]]*[)\]]")
_MOST_PARTS = 4  # of one name, as in "Smith, Jones & Co"
_COUNTER_DIGITS = 6
_CORRECTED_BY = timedelta(21)  # less than a month, so that monthly orders stay apart


class Export(NamedTuple):
    """The deals of one CRM export."""

    name: str
    modified: datetime
    deals: list[Deal]

    @property
    def recency(self) -> tuple[date, date, datetime]:
        """The key that orders exports: the day in the name or of saving, then the last deal closed."""
        ended = (deal.closed for deal in self.deals if deal.closed and deal.outcome in ("won", "lost"))
        return date_in_name(self.name) or self.modified.date(), max(ended, default=date.min), self.modified


class Deals:
    """Our deals as they stood on a day, each counted once, with warnings about those that are not counted."""

    def __init__(self, exports: Iterable[Export], watchlist: Sequence[Competitor], day: date) -> None:
        self._watchlist = watchlist
        latest = _latest_versions(exports)
        known = [
            deal
            for deal in latest
            if deal.rivals and (deal.outcome == "open" or (deal.closed or date.min) <= day)
        ]
        known.sort(key=lambda deal: deal.closed or date.min, reverse=True)
        self._counted = without_customers([deal for deal in known if deal.outcome != "unknown"], latest)
        self.by_rival = _by_rival(self._counted, watchlist)
        """The deals against every rival that they name, watched or not, newest first."""
        watched = {competitor.name for competitor in watchlist}
        self.unwatched = {name: deals for name, deals in self.by_rival.items() if name not in watched}
        self.warnings = [*_stage_warnings(known), *self._rival_warnings()]

    def against(self, competitor: Competitor) -> WinLoss:
        """Return our deals against a competitor, which need not be on the watchlist."""
        by_rival = self.by_rival
        if self._counted and competitor not in self._watchlist:
            by_rival = _by_rival(self._counted, [competitor, *self._watchlist])
        return WinLoss(deals=tuple(by_rival.get(competitor.name, ())))

    def against_all(self) -> list[Deal]:
        """Return every deal that names a rival, once however many it names, newest first."""
        named = {id(deal) for deals in self.by_rival.values() for deal in deals}
        return [deal for deal in self._counted if id(deal) in named]

    def review(self, window: Window) -> DealReview | None:
        """Total the deals that closed in a period, and in the four quarters up to its end, if any did."""
        so_far, every = Window(start=date.min, end=window.end), self.against_all()
        mid_month = window.end.replace(day=15)
        names = [quarter_name(mid_month - QUARTER * back) for back in reversed(range(QUARTERS_TOLD))]
        known = WinLoss(deals=closed_in(every, so_far)).quarters
        if not (names := list(dropwhile(lambda name: name not in known, names))):
            return None

        def quarters(deals: Sequence[Deal]) -> dict[str, Tally]:
            totals = WinLoss(deals=closed_in(deals, so_far)).quarters
            return {name: totals.get(name, Tally()) for name in names}

        by_rival = costliest_first({name: closed_in(deals, window) for name, deals in self.by_rival.items()})
        over_time = {name: quarters(self.by_rival[name]) for name in {**by_rival, **self.by_rival}}
        return DealReview(
            total=WinLoss(deals=closed_in(every, window)),
            by_rival=by_rival,
            quarters=quarters(every),
            quarters_by_rival={
                name: row
                for name, row in over_time.items()
                if any(one.won + one.lost for one in row.values())
            },
            undated=sum(deal.outcome != "open" and not deal.closed for deal in every),
        )

    def _rival_warnings(self) -> Iterator[str]:
        if others := Counter({name: len(deals) for name, deals in self.unwatched.items()}):
            yield (
                f"Some deals name rivals that are not on the watchlist: {name_commonest(others)}. "
                "To follow them, add each as a competitor, or as another's alias."
            )


def closed_in(deals: Iterable[Deal], window: Window) -> tuple[Deal, ...]:
    """Return the deals that were won or lost in a period."""
    return tuple(deal for deal in deals if deal.outcome != "open" and deal.closed and deal.closed in window)


def costliest_first(by_rival: Mapping[str, Sequence[Deal]]) -> dict[str, WinLoss]:
    """Total the deals against each rival that has any, the rival to which we lost most first.

    That is by money if every lost deal has an amount in one currency, and otherwise by the number of deals.
    """
    records = {name: WinLoss(deals=tuple(deals)) for name, deals in by_rival.items() if deals}
    losses = [record.lost_value for record in records.values()]
    currencies = {currency for loss in losses for currency in loss.sums}
    is_comparable = len(currencies) == 1 and not any(loss.without_amount for loss in losses)

    def cost(name: str) -> tuple[float, int, int]:
        record = records[name]
        return sum(record.lost_value.sums.values()) if is_comparable else 0, record.lost, record.won

    return {name: records[name] for name in sorted(records, key=cost, reverse=True)}


class _RivalNames:
    """Reads a CRM's cell of competitors as names: the watchlist's where they match, or else as written."""

    def __init__(self, watchlist: Sequence[Competitor]) -> None:
        self._whole: dict[str, str] = {}
        self._distinctive: dict[str, str] = {}
        self._unwatched: dict[str, str] = {}
        for competitor in watchlist:
            self._whole.setdefault(name_key(competitor.name), competitor.name)
        for competitor in watchlist:
            for name in filter(None, (*competitor.aliases, competitor.domain)):
                self._whole.setdefault(name_key(name), competitor.name)
        for competitor in watchlist:
            for spelling in spellings(competitor):
                if spelling.standalone:
                    key = name_key(spelling.text)
                    owner = self._whole.setdefault(key, competitor.name)
                    if spelling.listed and (" " in key or not spelling.common):
                        self._distinctive.setdefault(key, owner)

    def in_cell(self, cell: str) -> list[str]:
        """Return the rivals in a cell such as "Haulwise (incumbent) and Johnson & Johnson"."""
        if watched := self._whole.get(name_key(cell)):
            return [watched]
        pieces = _BETWEEN_RIVALS.split(_REMARK.sub(" ", cell))  # names, with their separators between them
        names, start = [], 0
        while start < len(pieces):
            name, end = self._first_name(pieces, start)
            if name:
                names.append(name)
            start = end + 1
        # In "Other (Haulwise)", the remark is the rival.
        remarks = (self._whole.get(name_key(remark)) for remark in _REMARK.findall(cell))
        return [*names, *filter(None, remarks)]

    def _first_name(self, pieces: list[str], start: int) -> tuple[str, int]:
        """Return the name that starts at a piece, if any, and the position after its last piece."""
        for end in range(min(len(pieces), start + 2 * _MOST_PARTS - 1), start, -2):
            if watched := self._whole.get(name_key("".join(pieces[start:end]))):
                return watched, end
        if watched := self._maker(pieces[start]):
            return watched, start + 1
        end = start + 1
        while end < len(pieces) and self._continues(pieces[end], pieces[end + 1]):
            end += 2
        name = " ".join("".join(pieces[start:end]).split())
        if fold(name) in BLANKS or not name_key(name):
            return "", end
        return self._unwatched.setdefault(name_key(name), name), end

    def _maker(self, piece: str) -> str | None:
        """Return the watched rival whose distinctive name starts a piece, as in "Haulwise Pro"."""
        words = name_key(piece).split()
        starts = (" ".join(words[:count]) for count in range(len(words), 0, -1))
        return next(filter(None, map(self._distinctive.get, starts)), None)

    def _continues(self, separator: str, piece: str) -> bool:
        """Return whether a piece belongs to the unwatched name before it, as ", Inc." and "& Sons" do."""
        if name_key(f"x {piece}") == "x":
            return True
        return separator.strip() == "&" and name_key(piece) not in self._whole and not self._maker(piece)


def _by_rival(deals: Sequence[Deal], watchlist: Sequence[Competitor]) -> Mapping[str, list[Deal]]:
    if not deals:
        return {}
    names = _RivalNames(watchlist)
    cells = dict.fromkeys(cell for deal in deals for cell in deal.rivals)
    rivals = {cell: names.in_cell(cell) for cell in cells}
    by_rival: dict[str, list[Deal]] = {}
    for deal in deals:
        for rival in dict.fromkeys(name for cell in deal.rivals for name in rivals[cell]):
            by_rival.setdefault(rival, []).append(deal)
    return by_rival


def _latest_versions(exports: Iterable[Export]) -> list[Deal]:
    """Return each deal once, as the newest export that holds it has it."""
    deals: list[Deal] = []
    newer_by_id: dict[str, list[Deal]] = defaultdict(list)
    newer_by_name: dict[str, list[Deal]] = defaultdict(list)
    for export in sorted(exports, key=lambda export: export.recency, reverse=True):
        unseen = [
            deal
            for deal in _with_rows_joined(export.deals)
            if not any(_shares_id(deal, newer) for newer in newer_by_id[deal.id])
            and not any(_is_version_of(deal, newer) for newer in newer_by_name[fold(deal.name)])
        ]
        for deal in unseen:
            newer_by_name[fold(deal.name)].append(deal)
            if deal.id:
                newer_by_id[deal.id].append(deal)
        deals += unseen
    return deals


def _with_rows_joined(rows: Sequence[Deal]) -> list[Deal]:
    """Join the rows of each deal in an export, which may give it one for each rival, product or contact."""
    deals: dict[object, Deal] = {}
    for number, row in enumerate(rows):
        key: object = number
        if row.id:
            key = row.id, row.name
        elif row.name and row.closed:
            key = row.name, row.account, row.closed, row.outcome, row.amount
        if first := deals.get(key):
            deals[key] = first.model_copy(update={"rivals": tuple(dict.fromkeys(first.rivals + row.rivals))})
        else:
            deals[key] = row
    return list(deals.values())


def _shares_id(older: Deal, newer: Deal) -> bool:
    """Return whether two rows with one id, in different exports, are one deal.

    Each Pipedrive account counts from 1, so a short number needs something else to agree.
    """
    if not (older.id.isdecimal() and len(older.id) <= _COUNTER_DIGITS):
        return True
    if older.account and newer.account:
        return name_key(older.account) == name_key(newer.account) or fold(older.name) == fold(newer.name)
    return fold(older.name) == fold(newer.name) or (older.value, older.rivals) == (newer.value, newer.rivals)


def _is_version_of(older: Deal, newer: Deal) -> bool:
    """Return whether two rows of one name, in different exports, are one deal although no id says so."""
    if older.id and newer.id:
        return False
    if older.account and newer.account and name_key(older.account) != name_key(newer.account):
        return False
    if not older.name:
        return (older.closed, older.amount, older.rivals) == (newer.closed, newer.amount, newer.rivals)
    is_same_sale = older.value is not None and (older.value, older.outcome) == (newer.value, newer.outcome)
    if is_same_sale and older.closed and newer.closed and abs(older.closed - newer.closed) <= _CORRECTED_BY:
        return True
    return older.closed == newer.closed or older.outcome not in ("won", "lost")


def _stage_warnings(deals: Sequence[Deal]) -> Iterator[str]:
    stages: dict[str, Counter[str]] = defaultdict(Counter)
    for deal in deals:
        if deal.outcome == "unknown":
            stages[deal.path][deal.stage or "no stage"] += 1
    for path, counts in stages.items():
        yield (
            f"{path}: deals were not counted where the stage is not clearly won, lost or open: "
            f'{name_commonest(counts)}. Add the columns IsWon and IsClosed, or write "Closed Won", '
            '"Closed Lost" or "Open".'
        )
