"""Settles what each number of a row means: its metric, scale and currency."""

import re
from typing import NamedTuple

from rivalbrief.parsing.cells import BLANKS, fold
from rivalbrief.parsing.periods import split_period
from rivalbrief.parsing.units import Unit, read_unit, scale_name, settle_currency, split_unit, stated_unit
from rivalbrief.sources.market.catalog import Company
from rivalbrief.sources.market.layout import Layout, Measure
from rivalbrief.sources.market.staging import Meaning, Staging
from rivalbrief.sources.market.vocabulary import (
    WHOLE,
    WORDS,
    display_name,
    is_forecast,
    key,
    nature,
    without_asides,
)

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


class Slots:
    def __init__(self, layout: Layout, staging: Staging) -> None:
        self.layout, self.staging = layout, staging

    def of_row(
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
        meaning = Meaning(*self.ids(metric, unit), period, company)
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

    def ids(self, metric: str, unit: Unit) -> tuple[int, int]:
        currency = None if unit.percent else settle_currency(unit.currency, "USD") if unit.currency else None
        marked = f"{metric} (%)" if unit.percent and "%" not in metric else metric
        return self.staging.metrics[marked], self.staging.currencies[currency]


def _applied(unit: Unit, general: Unit, metric: str) -> tuple[Unit, bool]:
    """A metric's unit with what it takes from the general one, and whether its scale is then certain."""
    kind = "ratio" if unit.percent else nature(metric)
    if kind == "money" or (kind == "unknown" and unit.currency):
        return unit.over(general), True
    if kind == "money each" or unit.currency:
        return unit.over(Unit(currency=general.currency)), True
    may_be_scaled = kind == "unknown" or (kind == "count" and not general.currency)
    return unit, not (may_be_scaled and general.power and unit.power is None)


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
