"""Turns the rows of a table into facts, by its layout, and notes whatever had to be left out."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from rivalbrief.parsing.amounts import AmbiguousAmount, Amount, amount_readings, parse_amount, scale
from rivalbrief.parsing.dates import BLANKS, AmbiguousDate, fold
from rivalbrief.parsing.periods import split_period
from rivalbrief.parsing.tables import Row
from rivalbrief.parsing.units import Unit, read_unit, settle_currency, split_unit, stated_unit
from rivalbrief.parsing.workbooks import Number
from rivalbrief.sources.market.catalog import Company
from rivalbrief.sources.market.columns import TIME_ROLES, is_period
from rivalbrief.sources.market.layout import Layout, Measure, Unclear
from rivalbrief.sources.market.staging import Staging
from rivalbrief.sources.market.surroundings import is_note
from rivalbrief.sources.market.vocabulary import ROLE_HEADINGS, TOTALS, WHOLE, display_name, key, nature

QUALIFIERS = ("metric", "unit", "currency", "scenario", "segment")


class Slot(NamedTuple):
    """What the numbers of one column mean, in the rows that share a metric, a unit and a currency."""

    at: int
    metric: str
    unit: Unit
    ids: tuple[int, int]
    """Of the metric and the currency."""
    period: int | None
    company: int | None
    doubt: str
    """Why a bare number cannot be read here, if it cannot."""


class Loss(NamedTuple):
    count: int
    first: str


class TableReader:
    def __init__(self, layout: Layout, header: Row, staging: Staging, fixed_scale: bool) -> None:
        self.layout, self.header, self.staging, self.fixed_scale = layout, header, staging, fixed_scale
        self.losses: dict[str, Loss] = {}
        """By what was left out, such as "row"."""
        self._slots, self._when = cache(self._find_slots), cache(self._find_when)
        self._names = self._picker(("company", "ticker"))
        self._times = self._picker([role for role in TIME_ROLES if role in layout.roles])
        self._qualifiers = self._picker(QUALIFIERS)
        self._published = self._picker(("published",))

    def read(self, rows: Iterable[Row]) -> None:
        """Stage every figure. Stops at the headings of a second table, whose columns may mean anything."""
        places = [each.at for each in self.layout.measures]
        previous = self.header.number
        for row in rows:
            follows_gap, cells = row.number > previous + 1, row.cells
            if cells == self.header.cells:
                continue
            has_figures = any(cells[at][-1:].isdecimal() or amount_readings(cells[at]) for at in places)
            if (follows_gap or not has_figures) and self._is_header(row, places):
                self._lose("table", row, "a second table starts here: give it a sheet or a file of its own")
                return
            if not has_figures and is_note(row) and not row.fault:
                self._check_note(row)
                continue
            previous = row.number
            try:
                self._read_row(row, has_figures)
            except AmbiguousDate as error:
                self._lose(
                    "row", row, f'{str(error).partition(": ")[0]}: set dates = "day-first" or "month-first"'
                )
            except ValueError as error:
                self._lose("row", row, str(error))

    def _read_row(self, row: Row, has_figures: bool) -> None:
        if row.fault:
            raise ValueError(row.fault)
        cells, staging, layout = row.cells, self.staging, self.layout
        name, ticker = self._names(cells)
        if key(name or ticker) in TOTALS and not (name and ticker) and self._is_total(cells, name or ticker):
            return
        company = staging.companies[
            Company(name or layout.company, "" if fold(ticker) in BLANKS - {"na"} else ticker)
        ]
        if not any(cells[each.at] for each in layout.measures):
            return
        if has_figures and not (name or ticker) and {"company", "ticker"} & layout.roles.keys():
            raise ValueError("it names no company")
        period, published = self._when(self._times(cells), *self._published(cells))
        point = "." if layout.decimal == "." else ""
        for slot in self._slots(self._qualifiers(cells)):
            if not (cell := cells[slot.at]):
                continue
            is_plain = len(cell) < 30 and cell.removeprefix("-").replace(point, "", 1).isdecimal()
            if is_plain and not slot.unit.power and not slot.doubt:
                value, ids = float(cell), slot.ids
            elif read := self._read_cell(cell, slot, row, is_plain):
                value, ids = read
            else:
                continue
            owner = company if slot.company is None else slot.company
            staging.add(
                (row.number, owner, period if slot.period is None else slot.period, published, *ids), value
            )

    def _is_total(self, cells: Sequence[str], label: str) -> bool:
        """ "Total" is also an oil company and "ALL" a ticker. Their rows have a period; a sum's has none."""
        times = self._times(cells)
        return not any(times) if times else not label.isupper() or len(label) > 4

    def _read_cell(
        self, cell: str, slot: Slot, row: Row, is_plain: bool
    ) -> tuple[float, tuple[int, int]] | None:
        try:
            decimal = "." if isinstance(cell, Number) else self.layout.decimal
            amount = Amount(float(cell), Unit()) if is_plain else parse_amount(cell, decimal)
        except ValueError as error:
            remedy = ': set decimal = "." or ","' if isinstance(error, AmbiguousAmount) else ""
            self._lose("cell", row, f"{error}{remedy}")
            return None
        if amount is None:
            return None
        value, own = amount
        if own.percent:
            return value, self._ids(slot.metric, own)
        if own.power is None and slot.doubt:
            self._lose("cell", row, slot.doubt)
            return None
        if own.power is None and slot.unit.power:
            value = scale(value, slot.unit.power)
        return value, self._ids(slot.metric, own.over(slot.unit)) if own.currency else slot.ids

    def _find_when(self, times: tuple[str, ...], published: str) -> tuple[int, int]:
        """The number of a row's period, and the day on which it was published, or 0."""
        layout = self.layout
        roles = [role for role in TIME_ROLES if role in layout.roles]
        is_timed = any(role not in ("frequency", "start") for role in roles)
        period = layout.timing.period(dict(zip(roles, times, strict=True))) if is_timed else layout.period
        day = layout.timing.day(published)
        return self.staging.periods[period], day.toordinal() if day else 0

    def _find_slots(self, qualifiers: tuple[str, ...]) -> list[Slot]:
        layout = self.layout
        label, unit_cell, currency_cell, *parts = qualifiers
        if "metric" in layout.roles and not label:
            raise ValueError("it names no metric")
        label = layout.renames.get(key(label), label)
        if label == "ignore":
            return []
        rest, period = split_period(label, layout.timing.order)
        name, unit = split_unit(rest if period and rest else label)
        stated = _currency(currency_cell)
        if "metric" in layout.roles:
            unit = unit.over(_row_unit(unit_cell))
        else:
            stated = _row_unit(unit_cell).over(stated)
        parts = [part for part in parts if key(part) not in WHOLE] + ["TTM"] * layout.trailing
        measures = [
            each._replace(period=each.period or (period if rest else None)) for each in layout.measures
        ]
        return [self._slot(each, name, unit, stated.over(layout.unit), parts) for each in measures]

    def _slot(self, measure: Measure, row_name: str, row_unit: Unit, general: Unit, parts: list[str]) -> Slot:
        """`general` is the unit of the row or table, which applies only to sums of money."""
        fallback, fallback_unit = split_unit(self.layout.metric)
        names = [name for name in (row_name, measure.name) if name]
        unit = row_unit.over(measure.unit) if row_unit.percent else measure.unit.over(row_unit)
        if (
            row_name and not measure.name
        ):  # "Value ($M)" speaks of the money among the rows, not of the headcount
            unit, general = row_unit, measure.unit.over(general)
        if not names:
            names, unit = [fallback], unit.over(fallback_unit)
        metric = ", ".join(map(display_name, names))
        kind = nature(metric + " %" * unit.percent)
        kind = "money" if kind == "unknown" and unit.currency else kind
        doubt = ""
        if kind == "money":
            unit = unit.over(general)
        elif kind == "money each" or unit.currency:
            unit = unit.over(Unit(currency=general.currency))
        elif kind == "unknown" and general.power and unit.power is None:
            doubt = (
                f'"{metric}" may or may not be in the scale of the table: '
                f'set columns = {{ "{row_name or measure.heading}" = "{metric} (units)" }}, or (thousands) or (millions)'
            )
        metric = ", ".join([metric, *map(display_name, parts)])
        period = self.staging.periods[measure.period] if measure.period else None
        company = self.staging.companies[Company(measure.company, "")] if measure.company else None
        return Slot(measure.at, metric, unit, self._ids(metric, unit), period, company, doubt)

    def _ids(self, metric: str, unit: Unit) -> tuple[int, int]:
        currency = None if unit.percent else settle_currency(unit.currency, "USD") if unit.currency else None
        marked = f"{metric} (%)" if unit.percent and "%" not in metric else metric
        return self.staging.metrics[marked], self.staging.currencies[currency]

    def _picker(self, roles: Sequence[str]) -> Callable[[Sequence[str]], tuple[str, ...]]:
        places = [self.layout.roles[role].at if role in self.layout.roles else None for role in roles]
        return lambda cells: tuple(["" if at is None else cells[at] for at in places])

    def _is_header(self, row: Row, places: Sequence[int]) -> bool:
        if list(map(key, row.cells)) == list(map(key, self.header.cells)):
            return False
        values = [row.cells[at] for at in places if row.cells[at]]
        is_wide = any(each.period for each in self.layout.measures)
        has_roles = (
            any(key(cell) in ROLE_HEADINGS for cell in row.cells[:1]) and sum(map(bool, row.cells)) > 1
        )
        return has_roles or (is_wide and len(values) > 1 and all(map(is_period, values)))

    def _check_note(self, row: Row) -> None:
        power = stated_unit(" ".join(row.cells)[:300]).power
        if power and power != self.layout.unit.power and not self.fixed_scale:
            raise Unclear(
                f'row {row.number} states a scale, but not for which rows. Set scale, such as scale = "millions"'
            )

    def _lose(self, what: str, row: Row, reason: str) -> None:
        count, first = self.losses.get(what, (0, f"row {row.number}: {reason}"))
        self.losses[what] = Loss(count + 1, first)


def _currency(cell: str) -> Unit:
    """A currency cell. One that is not understood is kept as written, so it is never mixed with another."""
    if fold(cell) in BLANKS:
        return Unit()
    return read_unit(cell) or Unit(currency=cell.upper()[:20]) if cell != "GBp" else Unit(currency="GBX")


def _row_unit(cell: str) -> Unit:
    """A unit cell: "USD millions", "1000", or a word such as "people" that changes nothing."""
    if zeros := re.fullmatch(r"1((?:,?000)*)", cell):
        return Unit(zeros[1].count("0"))
    return read_unit(cell) or read_unit(cell.partition("/")[0]) or split_unit(cell)[1].over(stated_unit(cell))
