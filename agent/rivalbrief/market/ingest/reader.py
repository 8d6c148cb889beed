"""Turns the rows of a table into facts, by its layout, and notes whatever had to be left out."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

from rivalbrief.files.reading import plain_name
from rivalbrief.files.tables import NumberText, Row
from rivalbrief.market.catalog import Company, Unclear
from rivalbrief.market.ingest.columns import TIME_ROLES, is_period
from rivalbrief.market.ingest.file_hints import is_note
from rivalbrief.market.ingest.layout import Layout
from rivalbrief.market.ingest.row_dates import DATE_SETTING
from rivalbrief.market.ingest.staging import Meaning, Staging
from rivalbrief.market.ingest.value_columns import QUALIFIERS, Slot, Slots
from rivalbrief.market.ingest.vocabulary import ROLE_HEADINGS, TOTALS, key
from rivalbrief.text.amounts import (
    AmbiguousAmount,
    Amount,
    Unit,
    amount_readings,
    parse_amount,
    scale,
    scale_name,
    stated_unit,
)
from rivalbrief.text.dates import AmbiguousDate
from rivalbrief.text.periods import Period
from rivalbrief.text.words import BLANKS, fold, is_ticker_blank

PLAIN = re.compile(r"(?:-?\d{1,20}(?:\0|\Z))+")
PLAIN_WITH_POINTS = re.compile(r"(?:-?\d{1,20}(?:\.\d+)?(?:\0|\Z))+")
SECOND_TABLE = "a second table starts here: give it a sheet or a file of its own"
SMALL_SUM = 10_000
STRONG_CURRENCIES = ("$", "USD", "EUR", "GBP", "CHF", "CAD", "AUD")
ABSURD_IN_STRONG, ABSURD = 5e13, 1e17
"""Several times the largest balance sheet, in a strong currency and in the weakest."""


class Loss(NamedTuple):
    """How often something was left out, and the row and reason of the first time."""

    times: int
    first: str


class TableReader:
    """Reads one table's rows into the staging area, following its layout."""

    def __init__(self, layout: Layout, header: Row, staging: Staging, fixed_scale: bool) -> None:
        self.layout, self.header, self.staging, self.fixed_scale = layout, header, staging, fixed_scale
        self.losses: dict[str, Loss] = {}
        """The losses, by what was left out: "cell", "row" or "rest"."""
        self.bare_dates: dict[int, Period] = {}
        """The date of each period whose kind only the spacing of the dates gave, by the period's number."""
        self._unspaced = replace(layout.timing, kind="day")
        self._plain = PLAIN_WITH_POINTS if layout.decimal == "." else PLAIN
        self._slots = Slots(layout, staging)
        self._company, self._slots_of = cache(self._find_company), cache(self._slots.of_row)
        self._period, self._day = cache(self._find_period), cache(self._find_day)
        self._names = self._picker(("company", "ticker"))
        self._times = self._picker([role for role in TIME_ROLES if role in layout.roles])
        self._qualifiers = self._picker(QUALIFIERS)
        self._beside = [
            at
            for measure in layout.measures
            for at in (measure.currency_at, measure.unit_at)
            if at is not None
        ]
        self._published = self._picker(("published",))

    def read(self, rows: Iterable[Row]) -> None:
        """Stage every figure. Stops at the headings of a second table, whose columns may mean anything."""
        layout = self.layout
        places = [measure.at for measure in layout.measures]
        is_wide = any(measure.period for measure in layout.measures)
        previous, after_note = self.header.number, False
        for row in dropwhile(lambda row: row.number < layout.first_row, rows):
            values = [cell for at in places if (cell := row.cells[at])]
            has_figures = any(cell[-1].isdecimal() or amount_readings(cell) for cell in values)
            if row.cells == self.header.cells:
                if after_note and (layout.company or layout.metric or layout.period):
                    self._lose("rest", row, SECOND_TABLE)
                    return
                continue
            may_be_periods = is_wide and has_figures
            is_header = _are_periods(values) if may_be_periods else self._is_header(row, values, previous)
            if is_header:
                self._lose("rest", row, SECOND_TABLE)
                return
            is_data = has_figures or row.fault or all(self._names(row.cells))
            after_note = not is_data and is_note(row)
            if after_note:
                self._check_note(row)
            else:
                previous = row.number
                try:
                    self._read_row(row, values, has_figures)
                except AmbiguousDate as error:
                    self._lose("row", row, f"{error.ambiguity}: set {DATE_SETTING}")
                except ValueError as error:
                    self._lose("row", row, str(error))

    def _read_row(self, row: Row, values: list[str], has_figures: bool) -> None:
        if row.fault:
            raise ValueError(row.fault)
        cells, staging, layout = row.cells, self.staging, self.layout
        name, ticker = self._names(cells)
        if key(name or ticker) in TOTALS and not (name and ticker) and self._is_total(cells, name or ticker):
            return
        company = self._company(name, ticker)
        if not values:
            return
        if has_figures and not (name or ticker) and {"company", "ticker"} & layout.roles.keys():
            raise ValueError("it names no company")
        place = row.number, company, self._period(self._times(cells)), self._day(*self._published(cells))
        beside = tuple([(at, cells[at]) for at in self._beside])
        slots, are_bare = self._slots_of(self._qualifiers(cells), beside)
        if are_bare and self._plain.fullmatch("\0".join(values)):  # most rows of most exports
            staging.add(place, [slot.number for slot in slots if cells[slot.at]], list(map(float, values)))
            return
        results = (self._read_cell(row, slot) for slot in slots if cells[slot.at])
        read = [result for result in results if result]
        staging.add(place, [meaning for meaning, _ in read], [value for _, value in read])

    def _is_total(self, cells: Sequence[str], label: str) -> bool:
        """Return whether a row labelled "Total" or "ALL" is a sum. A company of that name has a period."""
        times = self._times(cells)
        return not any(times) if times else not label.isupper() or len(label) > 4

    def _read_cell(self, row: Row, slot: Slot) -> tuple[int, float] | None:
        """Return the number of a cell's meaning, and its value, or None if it is blank or left out."""
        cell = row.cells[slot.at]
        try:
            amount = self._amount(cell)
            if amount is None:
                return None
            value, own = amount
            if own.power is None and not own.percent:
                if slot.problem:
                    raise ValueError(slot.problem)
                if slot.wants_scale and 0 < abs(value) < SMALL_SUM:
                    raise ValueError(
                        f'"{cell}" states no scale, as the cells round it do: write it like them'
                    )
                value = _scaled(value, slot) if slot.unit.power else value
            if not (own.currency or own.percent):
                return slot.number, value
            unit = own.over(slot.unit)
            is_binding = slot.unit.currency not in (None, "$", self.layout.unit.currency)
            if is_binding and unit.currency != slot.unit.currency:
                raise ValueError(f'"{cell}" is not in {slot.unit.currency}, as its row or heading says')
        except ValueError as error:
            remedy = ': set decimal = "." or ","' if isinstance(error, AmbiguousAmount) else ""
            self._lose("cell", row, f"{error}{remedy}")
            return None
        return self.staging.meanings[Meaning(*self._slots.ids(slot.metric, unit), *slot.meaning[2:])], value

    def _amount(self, cell: str) -> Amount | None:
        if self._plain.fullmatch(cell):
            return Amount(float(cell), Unit())
        return parse_amount(cell, "." if isinstance(cell, NumberText) else self.layout.decimal)

    def _find_company(self, name: str, ticker: str) -> int:
        ticker = "" if is_ticker_blank(ticker) else plain_name(ticker)
        return self.staging.companies[Company(plain_name(name) or self.layout.company, ticker)]

    def _find_period(self, times: tuple[str, ...]) -> int:
        layout = self.layout
        roles = [role for role in TIME_ROLES if role in layout.roles]
        is_timed = any(role not in ("frequency", "start") for role in roles)
        if not is_timed:
            return self.staging.periods[layout.period]
        cells = dict(zip(roles, times, strict=True))
        number = self.staging.periods[period := layout.timing.period(cells)]
        is_named = period.year and not layout.timing.starts and layout.timing.kind != "year"
        if not is_named and (bare := self._unspaced.period(cells)).kind == "day":
            self.bare_dates[number] = bare
        return number

    def _find_day(self, published: str) -> int:
        day = self.layout.timing.day(published)
        return day.toordinal() if day else 0

    def _picker(self, roles: Sequence[str]) -> Callable[[Sequence[str]], tuple[str, ...]]:
        """Build a function that picks these roles' cells from a row, with "" for a role without a column."""
        places = [self.layout.roles[role].at if role in self.layout.roles else None for role in roles]
        return lambda cells: tuple(["" if at is None else cells[at] for at in places])

    def _is_header(self, row: Row, values: Sequence[str], previous: int) -> bool:
        """Return whether a row is a new header: words for figures, after a gap or beside "Company"."""
        stands_out = row.number > previous + 1 or key(row.cells[0]) in ROLE_HEADINGS
        if not stands_out or not values or is_note(row) or any(map(is_period, self._times(row.cells))):
            return False
        return not any(fold(cell) in BLANKS or re.search(r"\d", cell) for cell in values)

    def _check_note(self, row: Row) -> None:
        power = stated_unit(" ".join(row.cells)[:300]).power
        if power and power != self.layout.unit.power and not self.fixed_scale:
            raise Unclear(
                f'row {row.number} states a scale, but not for which rows. Set scale = "millions" or so'
            )

    def _lose(self, what: str, row: Row, reason: str) -> None:
        count, first = self.losses.get(what, (0, f"row {row.number}: {reason}"))
        self.losses[what] = Loss(count + 1, first)


def _scaled(value: float, slot: Slot) -> float:
    """Apply the scale of a number's heading, row or table. Raises `ValueError` if the result is absurd."""
    power = slot.unit.power or 0
    scaled = scale(value, power)
    if abs(scaled) > (ABSURD_IN_STRONG if slot.unit.currency in STRONG_CURRENCIES else ABSURD):
        raise ValueError(
            f'"{slot.metric}" would be {scaled:,.0f} if it is in {scale_name(power)}, which is not credible: '
            f'correct the cell, or set columns = {{ "{slot.heading}" = "{slot.metric} (units)" }}'
        )
    return scaled


def _are_periods(values: Sequence[str]) -> bool:
    """Return whether cells are period headings. Bare numbers are only if they count up or down by one."""
    if len(values) < 2 or not all(map(is_period, values)):
        return False
    if not all(cell.isdecimal() for cell in values):
        return not any(map(amount_readings, values))
    return {int(b) - int(a) for a, b in pairwise(values)} in ({1}, {-1})
