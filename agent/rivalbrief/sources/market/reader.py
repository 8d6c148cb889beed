"""Turns the rows of a table into facts, by its layout, and notes whatever had to be left out."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

from rivalbrief.parsing.amounts import AmbiguousAmount, Amount, amount_readings, parse_amount, scale
from rivalbrief.parsing.dates import BLANKS, AmbiguousDate, fold
from rivalbrief.parsing.periods import split_period
from rivalbrief.parsing.tables import Row
from rivalbrief.parsing.text import plain_name
from rivalbrief.parsing.units import Unit, read_unit, scale_name, settle_currency, split_unit, stated_unit
from rivalbrief.parsing.workbooks import Number
from rivalbrief.sources.market.catalog import Company, Unclear
from rivalbrief.sources.market.columns import TIME_ROLES, is_period
from rivalbrief.sources.market.layout import Layout, Measure
from rivalbrief.sources.market.staging import Meaning, Staging
from rivalbrief.sources.market.surroundings import is_note
from rivalbrief.sources.market.timing import DATE_SETTING
from rivalbrief.sources.market.vocabulary import (
    ROLE_HEADINGS,
    TOTALS,
    WHOLE,
    WORDS,
    display_name,
    is_forecast,
    key,
    nature,
    without_asides,
)

PLAIN = re.compile(r"(?:-?\d{1,20}(?:\0|\Z))+")
PLAIN_WITH_POINTS = re.compile(r"(?:-?\d{1,20}(?:\.\d+)?(?:\0|\Z))+")
SECOND_TABLE = "a second table starts here: give it a sheet or a file of its own"
SMALL_SUM = 10_000
QUALIFIERS = ("metric", "unit", "currency", "scenario", "segment")


class Slot(NamedTuple):
    """What the numbers of one column mean, in the rows that share a metric, a unit and a currency."""

    at: int
    metric: str
    unit: Unit
    meaning: Meaning
    number: int
    """Of its meaning."""
    doubt: str
    """Why a bare number cannot be read here, if it cannot."""
    wants_scale: bool
    """It is money, and the cells round it state their scale, so a small bare number has lost its own."""


class Loss(NamedTuple):
    times: int
    first: str


class TableReader:
    def __init__(self, layout: Layout, header: Row, staging: Staging, fixed_scale: bool) -> None:
        self.layout, self.header, self.staging, self.fixed_scale = layout, header, staging, fixed_scale
        self.losses: dict[str, Loss] = {}
        """By what was left out, such as "row"."""
        self._plain = PLAIN_WITH_POINTS if layout.decimal == "." else PLAIN
        self._company, self._slots = cache(self._find_company), cache(self._find_slots)
        self._period, self._day = cache(self._find_period), cache(self._find_day)
        self._names = self._picker(("company", "ticker"))
        self._times = self._picker([role for role in TIME_ROLES if role in layout.roles])
        self._qualifiers = self._picker(QUALIFIERS)
        self._currency_places = [each.currency_at for each in layout.measures if each.currency_at is not None]
        self._published = self._picker(("published",))

    def read(self, rows: Iterable[Row]) -> None:
        """Stage every figure. Stops at the headings of a second table, whose columns may mean anything."""
        layout = self.layout
        places = [each.at for each in layout.measures]
        is_wide = any(each.period for each in layout.measures)
        previous, after_note = self.header.number, False
        for row in dropwhile(lambda row: row.number < layout.first_row, rows):
            values = [cell for at in places if (cell := row.cells[at])]
            has_figures = any(cell[-1].isdecimal() or amount_readings(cell) for cell in values)
            if row.cells == self.header.cells:
                if after_note and (layout.company or layout.metric or layout.period):
                    self._lose("rest", row, SECOND_TABLE)
                    return
            elif _are_periods(values) if is_wide and has_figures else self._is_header(row, values, previous):
                self._lose("rest", row, SECOND_TABLE)
                return
            elif after_note := not (has_figures or row.fault or all(self._names(row.cells))) and is_note(row):
                self._check_note(row)
            else:
                previous = row.number
                try:
                    self._read_row(row, values, has_figures)
                except AmbiguousDate as error:
                    self._lose("row", row, f"{error.doubt}: set {DATE_SETTING}")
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
        currencies = tuple([(at, cells[at]) for at in self._currency_places])
        slots, are_bare = self._slots(self._qualifiers(cells), currencies)
        if are_bare and self._plain.fullmatch("\0".join(values)):  # most rows of most exports
            staging.add(place, [slot.number for slot in slots if cells[slot.at]], list(map(float, values)))
            return
        read = [each for slot in slots if cells[slot.at] and (each := self._read_cell(row, slot))]
        staging.add(place, [meaning for meaning, _ in read], [value for _, value in read])

    def _is_total(self, cells: Sequence[str], label: str) -> bool:
        """Total is also a company and ALL a ticker. Their rows have a period, and a sum's has none."""
        times = self._times(cells)
        return not any(times) if times else not label.isupper() or len(label) > 4

    def _read_cell(self, row: Row, slot: Slot) -> tuple[int, float] | None:
        """The number of a cell's meaning, and its value. None if it is blank or must be left out."""
        cell = row.cells[slot.at]
        try:
            amount = self._amount(cell)
            if amount is None:
                return None
            value, own = amount
            if own.power is None and not own.percent:
                if slot.doubt:
                    raise ValueError(slot.doubt)
                if slot.wants_scale and 0 < abs(value) < SMALL_SUM:
                    raise ValueError(
                        f'"{cell}" states no scale, as the cells round it do: write it like them'
                    )
                value = scale(value, slot.unit.power) if slot.unit.power else value
            if not (own.currency or own.percent):
                return slot.number, value
            unit = own.over(slot.unit)
            if unit.currency != slot.unit.currency not in (None, "$", self.layout.unit.currency):
                raise ValueError(f'"{cell}" is not in {slot.unit.currency}, as its row or heading says')
        except ValueError as error:
            remedy = ': set decimal = "." or ","' if isinstance(error, AmbiguousAmount) else ""
            self._lose("cell", row, f"{error}{remedy}")
            return None
        return self.staging.meanings[Meaning(*self._ids(slot.metric, unit), *slot.meaning[2:])], value

    def _amount(self, cell: str) -> Amount | None:
        if self._plain.fullmatch(cell):
            return Amount(float(cell), Unit())
        return parse_amount(cell, "." if isinstance(cell, Number) else self.layout.decimal)

    def _find_company(self, name: str, ticker: str) -> int:
        is_blank = fold(ticker) in BLANKS and ticker != "NA"
        company = Company(plain_name(name) or self.layout.company, "" if is_blank else plain_name(ticker))
        return self.staging.companies[company]

    def _find_period(self, times: tuple[str, ...]) -> int:
        layout = self.layout
        roles = [role for role in TIME_ROLES if role in layout.roles]
        is_timed = any(role not in ("frequency", "start") for role in roles)
        period = layout.timing.period(dict(zip(roles, times, strict=True))) if is_timed else layout.period
        return self.staging.periods[period]

    def _find_day(self, published: str) -> int:
        day = self.layout.timing.day(published)
        return day.toordinal() if day else 0

    def _find_slots(
        self, qualifiers: tuple[str, ...], currencies: tuple[tuple[int, str], ...]
    ) -> tuple[list[Slot], bool]:
        """A slot for each column of figures, and whether all their numbers stand as they are written."""
        layout = self.layout
        label, unit_cell, currency_cell, scenario, segment = qualifiers
        if "metric" in layout.roles and not label:
            raise ValueError("it names no metric")
        label = layout.renames.get(key(label), label)
        if label == "ignore":
            return [], False
        rest, period = split_period(label, layout.timing.order)
        name, unit = split_unit(without_asides(rest if period and rest else label) or label)
        stated = _currency(currency_cell)
        if "metric" in layout.roles:
            unit = unit.over(_row_unit(unit_cell))
        else:
            stated = _row_unit(unit_cell).over(stated)
        parts = [part for part in (self._scenario(scenario), segment) if key(part) not in WHOLE]
        parts += ["TTM"] * layout.trailing
        own: dict[int | None, Unit] = {at: _currency(cell) for at, cell in currencies}
        measures = [
            each._replace(
                period=each.period or (period if rest else None),
                unit=each.unit.over(own.get(each.currency_at, Unit())),
            )
            for each in layout.measures
        ]
        slots = [self._slot(each, name, unit, stated.over(layout.unit), parts) for each in measures]
        return slots, not any(slot.unit.power or slot.doubt or slot.wants_scale for slot in slots)

    def _scenario(self, cell: str) -> str:
        """The cell itself, or what a yes or a no means under a heading such as "is_estimate"."""
        if not cell or not (column := self.layout.roles["scenario"]).flags_scenario:
            return cell
        return "Estimate" if (key(cell) in WORDS["yes"]) == is_forecast(column.heading) else ""

    def _slot(self, measure: Measure, row_name: str, row_unit: Unit, general: Unit, parts: list[str]) -> Slot:
        """`general` is the unit of the whole row or table, which not every metric in it takes."""
        names = [name for name in (row_name, measure.name) if name]
        unit = measure.unit.over(row_unit)
        if not names:  # the table's only metric, of which its title speaks
            name, own = split_unit(self.layout.metric)
            names, unit = [name], unit.over(own).over(Unit(general.power))
        elif not measure.name:  # "Value ($M)" speaks of the money among the rows, not of the headcount
            unit, general = row_unit, measure.unit.over(general)
        metric = ", ".join(map(display_name, names))
        unit, is_sure = _applied(unit, general, metric)
        doubt = self._doubt(row_name or measure.heading, metric, unit, general, is_sure)
        wants_scale = measure.cells_scaled and unit.power is None and nature(metric) == "money"
        metric = ", ".join([metric, *map(display_name, parts)])
        period = self.staging.periods[measure.period] if measure.period else -1
        company = self.staging.companies[Company(measure.company, "")] if measure.company else -1
        meaning = Meaning(*self._ids(metric, unit), period, company)
        number = self.staging.meanings[meaning]
        return Slot(measure.at, metric, unit, meaning, number, doubt, wants_scale)

    def _doubt(self, heading: str, metric: str, unit: Unit, general: Unit, is_sure: bool) -> str:
        def rename(to: str) -> str:
            return f'set columns = {{ "{heading}" = "{metric} ({to})" }}'

        if not is_sure:
            scaled = scale_name(general.power or 0)
            return f'"{metric}" may or may not be in the scale of the table: {rename("units")}, or ({scaled})'
        if unit.currency == "$" and general.currency not in (None, "$", self.layout.unit.currency):
            dollars = rename(f"USD {scale_name(unit.power or 0)}")
            return f'"{metric}" is headed $, but its row says {general.currency}: if it is dollars, {dollars}'
        return ""

    def _ids(self, metric: str, unit: Unit) -> tuple[int, int]:
        currency = None if unit.percent else settle_currency(unit.currency, "USD") if unit.currency else None
        marked = f"{metric} (%)" if unit.percent and "%" not in metric else metric
        return self.staging.metrics[marked], self.staging.currencies[currency]

    def _picker(self, roles: Sequence[str]) -> Callable[[Sequence[str]], tuple[str, ...]]:
        places = [self.layout.roles[role].at if role in self.layout.roles else None for role in roles]
        return lambda cells: tuple(["" if at is None else cells[at] for at in places])

    def _is_header(self, row: Row, values: Sequence[str], previous: int) -> bool:
        """Words where the figures should be, after a gap or beside a heading such as "Company"."""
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


def _applied(unit: Unit, general: Unit, metric: str) -> tuple[Unit, bool]:
    """A metric's unit with what it takes from the general one, and whether its scale is then certain."""
    kind = "ratio" if unit.percent else nature(metric)
    if kind == "money" or (kind == "unknown" and unit.currency):
        return unit.over(general), True
    if kind == "money each" or unit.currency:
        return unit.over(Unit(currency=general.currency)), True
    may_be_scaled = kind == "unknown" or (kind == "count" and not general.currency)
    return unit, not (may_be_scaled and general.power and unit.power is None)


def _are_periods(values: Sequence[str]) -> bool:
    """Whether cells are headings. Bare numbers are, only if they count up or down by years."""
    if len(values) < 2 or not all(map(is_period, values)):
        return False
    if not all(cell.isdecimal() for cell in values):
        return not any(map(amount_readings, values))
    return {int(b) - int(a) for a, b in pairwise(values)} in ({1}, {-1})


def _currency(cell: str) -> Unit:
    """A currency cell. One that is not understood is kept as written, so it is never mixed with another."""
    if fold(cell) in BLANKS:
        return Unit()
    if cell == "GBp":
        return Unit(currency="GBX")
    return read_unit(fold(cell)) or Unit(currency=cell.upper()[:20])


def _row_unit(cell: str) -> Unit:
    """A unit cell: "USD millions", "1000", or a word such as "people" that changes nothing."""
    if zeros := re.fullmatch(r"1((?:,?000)*)", cell):
        return Unit(zeros[1].count("0"))
    return read_unit(cell) or read_unit(cell.partition("/")[0]) or split_unit(cell)[1].over(stated_unit(cell))
