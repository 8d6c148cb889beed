"""Settles what each number of a row means: its metric, scale and currency."""

from contextlib import suppress
from typing import NamedTuple

from rivalbrief.market.catalog import Company
from rivalbrief.market.ingest.columns import basis_of, scenario_of
from rivalbrief.market.ingest.layout import Layout, Measure
from rivalbrief.market.ingest.staging import Meaning, Staging
from rivalbrief.market.ingest.vocabulary import (
    WHOLE,
    display_name,
    has_word,
    key,
    nature,
    without_asides,
)
from rivalbrief.text.amounts import (
    Unit,
    cell_unit,
    read_unit,
    scale_name,
    settle_currency,
    split_unit,
)
from rivalbrief.text.periods import split_period
from rivalbrief.text.words import BLANKS, fold

QUALIFIERS = ("metric", "unit", "currency", "scenario", "basis", "segment")


class Slot(NamedTuple):
    """What the numbers of one column mean, in the rows that share a metric, a unit and a currency."""

    at: int
    heading: str
    """The heading of its column, or the label of its row."""
    metric: str
    unit: Unit
    meaning: Meaning
    number: int
    """The number of its meaning."""
    problem: str
    """Why a bare number cannot be read here, if it cannot."""
    wants_scale: bool
    """Whether it is money and nearby cells state their scale, so a small bare number has lost its own."""


class UnclearUnit(NamedTuple):
    """A unit cell that was not understood, with the message for the user."""

    message: str
    partly: bool
    """Whether it has a word of scale or currency. A plain word such as "vehicles" matters only for money."""

    def affects(self, metric: str) -> bool:
        """Return whether this metric's numbers cannot be read without knowing the unit."""
        return nature(metric) == "money" or (self.partly and nature(metric) != "ratio")


class Slots:
    """Works out the slots of a table's rows, and numbers their meanings in the staging area."""

    def __init__(self, layout: Layout, staging: Staging) -> None:
        self.layout, self.staging = layout, staging

    def of_row(
        self, qualifiers: tuple[str, ...], beside: tuple[tuple[int, str], ...]
    ) -> tuple[list[Slot], bool]:
        """Return a slot for each column of figures, and whether all their numbers stand as they are written.

        `beside` holds the places and cells of the columns that give one metric's currency or unit.
        """
        layout = self.layout
        label, unit_cell, currency_cell, scenario, basis, segment = qualifiers
        if "metric" in layout.roles and not label:
            raise ValueError("it names no metric")
        label = layout.renames.get(key(label), label)
        if label == "ignore":
            return [], False
        rest, period = split_period(label, layout.timing.order)
        name, unit = split_unit(without_asides(rest if period and rest else label) or label)
        stated = _currency(currency_cell)
        of_row, unclear = self._unit(unit_cell)
        if "metric" in layout.roles:
            unit = unit.over(of_row)
        else:
            stated = of_row.over(stated)
        scenario = scenario and scenario_of(scenario, layout.roles["scenario"])
        parts = [part for part in (scenario, basis_of(basis), segment) if key(part) not in WHOLE]
        if layout.trailing:
            parts.append("TTM")
        cells: dict[int | None, str] = dict(beside)
        slots = []
        for column in layout.measures:
            own, own_unclear = self._unit(cells.get(column.unit_at, ""))
            measure = column._replace(
                period=column.period or (period if rest else None),
                unit=column.unit.over(own).over(_currency(cells.get(column.currency_at, ""))),
                apart=column.apart and stated.power is None,
            )
            slot = self._slot(measure, name, unit, stated.over(layout.unit), parts)
            unclear_unit = own_unclear or (unclear if column.unit.power is None else None)
            if unclear_unit and unclear_unit.affects(slot.metric):
                slot = slot._replace(problem=unclear_unit.message)
            slots.append(slot)
        return slots, not any(slot.unit.power or slot.problem or slot.wants_scale for slot in slots)

    def _unit(self, cell: str) -> tuple[Unit, UnclearUnit | None]:
        """Return the unit that a cell states, or else why that is unclear. The settings may spell it out."""
        if fold(cell) in BLANKS:
            return Unit(), None
        renamed = self.layout.renames.get(key(cell), "") if key(cell) else ""
        remedy = f'set columns = {{ "{cell[:60]}" = "EUR millions" }}, or whatever it stands for'
        try:
            unit = read_unit(renamed) or cell_unit(cell, _is_counted)
        except ValueError as error:
            return Unit(), UnclearUnit(f"{error}: {remedy}", partly=True)
        if unit is None:
            return Unit(), UnclearUnit(f'the unit "{cell[:60]}" is not understood: {remedy}', partly=False)
        return unit, None

    def _slot(self, measure: Measure, row_name: str, row_unit: Unit, general: Unit, parts: list[str]) -> Slot:
        """Build one column's slot. `general` is the row's or table's unit, which not every metric takes."""
        names = [name for name in (row_name, measure.name) if name]
        unit = measure.unit.over(row_unit)
        if not names:  # the table's only metric, of which its title speaks
            name, own = split_unit(self.layout.metric)
            names, unit = [name], unit.over(own).over(Unit(general.power))
        elif not measure.name:  # "Value ($M)" speaks of the money among the rows, not of the headcount
            unit, general = row_unit, measure.unit.over(general)
        metric = ", ".join(map(display_name, names))
        if measure.apart and unit.power is None and general.power:
            unit, is_sure = unit.over(Unit(currency=general.currency)), False
        else:
            unit, is_sure = _applied(unit, general, metric)
        heading = row_name or measure.heading
        problem = self._problem(heading, metric, unit, general, is_sure)
        wants_scale = measure.cells_scaled and unit.power is None and nature(metric) == "money"
        metric = ", ".join([metric, *map(display_name, parts)])
        period = self.staging.periods[measure.period] if measure.period else -1
        company = self.staging.companies[Company(measure.company, "")] if measure.company else -1
        meaning = Meaning(*self.ids(metric, unit), period, company)
        number = self.staging.meanings[meaning]
        return Slot(measure.at, heading, metric, unit, meaning, number, problem, wants_scale)

    def _problem(self, heading: str, metric: str, unit: Unit, general: Unit, is_sure: bool) -> str:
        """Say why a bare number's scale or currency is uncertain, and how to settle it, or return ""."""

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
        """Return the catalog's numbers for a metric and its currency."""
        currency = settle_currency(unit.currency, "USD") if unit.currency and not unit.percent else None
        marked = f"{metric} (%)" if unit.percent and "%" not in metric else metric
        return self.staging.metrics[marked], self.staging.currencies[currency]


def _applied(unit: Unit, general: Unit, metric: str) -> tuple[Unit, bool]:
    """Return a metric's unit with what it takes from the general one, and whether its scale is certain."""
    kind = "ratio" if unit.percent else nature(metric)
    if kind == "money" or (kind == "unknown" and unit.currency):
        return unit.over(general), True
    if kind == "money or each":
        return unit.over(Unit(currency=general.currency)), unit.power is not None or not general.power
    if kind == "money each" or unit.currency:
        return unit.over(Unit(currency=general.currency)), True
    may_be_scaled = kind == "unknown" or (kind == "count" and not general.currency)
    return unit, not (may_be_scaled and general.power and unit.power is None)


def _currency(cell: str) -> Unit:
    """Read a currency cell. One that is not understood is kept as written, so it never mixes with another."""
    if fold(cell) in BLANKS:
        return Unit()
    if cell == "GBp":
        return Unit(currency="GBX")
    with suppress(ValueError):
        if (unit := cell_unit(fold(cell), _is_counted)) and unit != Unit():
            return unit
    return Unit(currency=cell.upper()[:20])


def _is_counted(word: str) -> bool:
    return has_word(word, "counts", "things")
