"""Works out the shape of a table: where each number's company, metric, period and unit are stated."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from rivalbrief.files.tables import NumberText, Row, Table
from rivalbrief.market.catalog import NoFigures, Unclear
from rivalbrief.market.ingest.columns import (
    TIME_ROLES,
    Column,
    find_marks,
    find_roles,
    is_period,
    is_status,
    names_metrics,
    read_columns,
    site_in,
)
from rivalbrief.market.ingest.file_hints import Surroundings, is_note
from rivalbrief.market.ingest.reshaping import is_subheader, whole_headings
from rivalbrief.market.ingest.row_dates import DATE_SETTING, Timing, find_timing
from rivalbrief.market.ingest.vocabulary import ROLES, has_word, is_known_metric, key, nature, without_asides
from rivalbrief.text.amounts import (
    SCALES,
    Unit,
    amount_readings,
    split_unit,
    stated_unit,
)
from rivalbrief.text.dates import AmbiguousDate, is_date
from rivalbrief.text.periods import Period, parse_period, split_period
from rivalbrief.text.quantities import DecimalMark
from rivalbrief.workspace.settings.sources import ExportSettings

SPAN = re.compile(r"\w+ (?:months|weeks) end(?:ed|ing)", re.IGNORECASE)
"""Such as "Nine Months Ended", which is no kind of period and so stays in the metric's name."""


class Measure(NamedTuple):
    """A column of numbers, and what its heading says about them."""

    at: int
    heading: str
    name: str
    unit: Unit
    period: Period | None = None
    company: str = ""
    currency_at: int | None = None
    """The column that gives its currency alone, such as "Funding Currency"."""
    unit_at: int | None = None
    """The column that gives its unit alone, such as "Revenue unit"."""
    apart: bool = False
    """Whether its heading sets it apart from the other sums, so that the table's scale may not apply."""
    cells_scaled: bool = False
    """Whether most of its cells state a scale of their own, as "1.2M" does."""


@dataclass(frozen=True)
class Layout:
    """Where a table states each number's company, metric, period and unit."""

    first_row: int
    """Rows before this one are part of the header."""
    roles: dict[str, Column]
    measures: list[Measure]
    timing: Timing
    timed: bool
    """Whether rows or headings state periods."""
    decimal: DecimalMark | None
    unit: Unit
    """The unit stated for the whole table."""
    company: str
    metric: str
    period: Period | None
    """`company`, `metric` and `period` apply where neither a row nor a heading states one."""
    trailing: bool
    """Whether every figure is a sum over the trailing twelve months."""
    unread: list[str]
    renames: dict[str, str]


def find_layout(table: Table, sample: Sequence[Row], settings: ExportSettings) -> Layout:
    """Infer a table's layout from its first rows. Raises `Unclear` where that would take a guess."""
    below = sample[0] if sample and is_subheader(sample[0]) else None
    body = [row for row in sample if row is not below]
    around = Surroundings.of(table, body)
    rows = [row.cells for row in body if not (row.fault or is_note(row) or row.cells == table.header.cells)]
    if not rows:
        fault = next((f" (in row {row.number}, {row.fault})" for row in sample if row.fault), "")
        raise NoFigures(f"it has no usable rows under its headings{fault}")
    renames = {key(old): new for old, new in settings.columns.items()}
    table_period = parse_period(settings.period) if settings.period else around.period
    year = (
        str(table_period.year) if table_period and table_period.kind == "year" and table_period.year else ""
    )
    columns = read_columns(whole_headings(table, below, year), rows, renames)
    corner = next((column.heading for column in columns if column.at == 0 and not column.is_numeric), "")
    metric = settings.metric or (corner if is_known_metric(split_unit(corner)[0]) else around.metric) or ""
    roles = _settle_roles(find_roles(columns), columns, rows, bool(metric), bool(settings.company))
    timing = find_timing(roles, columns, rows, around, settings, year)
    measures = [_with_end(measure, below, timing) for measure in _measures(roles, columns, timing)]
    measures = _in_two_currencies(measures, roles, columns)
    timed = any(role in roles for role in TIME_ROLES) or any(measure.period for measure in measures)
    company = ""
    if not {"company", "ticker"} & roles.keys():
        if not settings.company and (numbered := next(filter(_numbers_companies, columns), None)):
            raise NoFigures(
                f'it names companies only by "{numbered.heading}". Export it with their names or, '
                'for a view that has them, set sheets = ["VIEW"]'
            )
        if not settings.company and _heads_companies(measures, roles, metric):
            measures = [measure._replace(name="", company=measure.name) for measure in measures]
        elif not (company := settings.company or (timed and around.company) or ""):
            raise NoFigures('no column names the company. Set columns = { HEADING = "company" }, or company')
    if not measures and not {"company", "ticker"} <= roles.keys():
        raise NoFigures(
            "no column holds figures. If the headings were misjudged, set header_row or separator"
        )
    if "metric" in roles or all(measure.name for measure in measures):
        metric = ""
    elif not (metric := metric or around.loose_metric(company) or ""):
        raise Unclear('nothing says what its numbers are. Set metric = "Revenue (USD millions)" or the like')
    used = {at for measure in measures for at in (measure.at, measure.currency_at, measure.unit_at)}
    used |= {column.at for column in roles.values()}
    return Layout(
        first_row=below.number + 1 if below else 0,
        roles=roles,
        measures=measures if settings.scale else _set_apart(measures, around),
        timing=timing,
        timed=timed,
        decimal=settings.decimal or _decimal(measures, rows, table.separator),
        unit=_table_unit(around, corner, settings),
        company=company,
        metric=metric,
        period=table_period if settings.period or not timed else None,
        trailing=any(re.search(r"\b(?:ttm|ltm)\b", key(name)) for name in around.names),
        unread=[column.heading for column in columns if column.at not in used and column.heading],
        renames=renames,
    )


def _settle_roles(
    roles: dict[str, Column],
    columns: Sequence[Column],
    rows: Sequence[Sequence[str]],
    has_metric: bool,
    has_company: bool,
) -> dict[str, Column]:
    """Add the roles that only the cells reveal, and drop a segment that merely describes its company."""
    named = roles.get("company")
    if named and key(named.heading) == "name" and "metric" not in roles and names_metrics(named):
        roles["metric"] = roles.pop("company")
    free = [column for column in columns if column not in roles.values() and column.cells]
    labels = [
        column for column in free if not column.is_numeric and not has_word(column.heading, "descriptive")
    ]
    labels = [column for column in labels if not is_status(column)]
    if "metric" not in roles and (listed := next(filter(names_metrics, labels), None)):
        roles["metric"] = listed
    dates = [column for column in free if column.mostly(is_date, 0.9)]
    if not roles.keys() & set(TIME_ROLES) and len(dates) == 1 and _repeats(roles, rows) > 0.3:
        roles["end"] = dates[0]
    first = next(
        (column for column in labels if column not in (*roles.values(), *dates) and column.at < 3), None
    )
    is_wide = any(is_period(split_unit(column.heading)[0]) for column in free)
    is_named = bool({"company", "ticker"} & roles.keys())
    if first and "metric" not in roles and not has_metric and (is_wide or "value" in roles):
        roles["metric"] = first
    elif first and not is_named and not any(column.holds_figures and column.at < first.at for column in free):
        roles.setdefault("segment" if has_company else "company", first)
    site = next((column for column in free if column.mostly(site_in, 0.9)), None)
    if site and not {"company", "ticker"} & roles.keys() and not has_company:
        roles["company"] = site
    if "segment" in roles and not _splits(roles, rows):
        del roles["segment"]
    return roles | find_marks(roles, columns)


def _numbers_companies(column: Column) -> bool:
    name = key(column.heading)
    return name.endswith(" id") and name.removesuffix(" id") in ROLES["company"]


def _repeats(roles: dict[str, Column], rows: Sequence[Sequence[str]]) -> float:
    """Return the share of rows whose role cells repeat an earlier row's."""
    places = [column.at for role, column in roles.items() if role != "value"]
    return 1 - len({tuple(row[at] for at in places) for row in rows}) / len(rows)


def _splits(roles: dict[str, Column], rows: Sequence[Sequence[str]]) -> bool:
    """Return whether the segment column divides companies. Two namesakes in two countries do not count."""
    without = {role: column for role, column in roles.items() if role != "segment"}
    return roles["segment"].chosen or _repeats(without, rows) - _repeats(roles, rows) > 0.02


def _measures(roles: dict[str, Column], columns: Sequence[Column], timing: Timing) -> list[Measure]:
    """Find the columns that hold figures, and read what their headings say."""
    measures = []
    labels = {key(column.heading): column.at for column in columns if not column.is_numeric}
    time_headings = {heading for role in (*TIME_ROLES, "published") for heading in ROLES[role]}
    for column in columns:
        if column is roles.get("value"):
            name, unit = split_unit(column.heading)
            others = (other for other in columns if other not in roles.values())
            is_alone = "metric" in roles or not any(other.holds_figures for other in others)
            measures.append(Measure(column.at, column.heading, "" if is_alone else name, unit))
        elif column not in roles.values() and key(column.heading) not in time_headings:
            try:
                rest, period = split_period(column.heading, timing.order)
            except AmbiguousDate as error:
                raise Unclear(f"{error.ambiguity}. Set {DATE_SETTING}") from error
            without_period = replace(column, heading=SPAN.sub("", rest) or "value") if period else column
            if without_period.holds_figures:
                name, unit = split_unit(rest)
                name = re.sub(r"(?i) currency$", "", without_asides(name))
                period = period and timing.widen(period, timing.kind)
                currency_at = _beside(labels, (column.heading, name), "currency")
                unit_at = _beside(labels, (column.heading, name), "unit")
                measures.append(
                    Measure(column.at, column.heading, name, unit, period, "", currency_at, unit_at)
                )
    scaled = {column.at for column in columns if column.mostly(_states_scale)}
    measures = [measure._replace(cells_scaled=measure.at in scaled) for measure in measures]
    if sum(bool(measure.period and not measure.name) for measure in measures) > 1 and "metric" in roles:
        # This drops "ttm", "2026E" and "% change", which are not periods.
        return [measure for measure in measures if measure.period]
    return measures


def _in_two_currencies(
    measures: list[Measure], roles: dict[str, Column], columns: Sequence[Column]
) -> list[Measure]:
    """Give each sum the right currency, where a table has one for its listing and one for its accounts."""
    currencies = [
        column for column in columns if key(column.heading) in ROLES["currency"] and not column.is_numeric
    ]
    accounts = [column for column in currencies if re.match("report|financial", key(column.heading))]
    listing = [column for column in currencies if column not in accounts]
    if not (accounts and listing):
        return measures
    if "metric" in roles:
        raise Unclear(
            f'it has two columns of currencies. Set columns = {{ "{listing[0].heading}" = "ignore" }}'
        )
    settled = []
    for measure in measures:
        if measure.currency_at is None and nature(measure.name) not in ("count", "ratio", "unknown"):
            column = listing[0] if has_word(measure.name, "traded") else accounts[0]
            measure = measure._replace(currency_at=column.at)
        settled.append(measure)
    return settled


def _beside(labels: dict[str, int], names: Sequence[str], role: str) -> int | None:
    """Return the position of a column such as "Revenue unit", which has a role for one metric alone."""
    headings = (f"{key(name)} {word}" for name in names for word in ROLES[role])
    return next((labels[heading] for heading in headings if heading in labels), None)


def _set_apart(measures: list[Measure], around: Surroundings) -> list[Measure]:
    """Mark the sums whose headings disagree with a title about how the table states its units."""
    sums = [measure for measure in measures if nature(measure.name) in ("money", "unknown")]
    sums = [measure for measure in sums if measure.unit.currency or nature(measure.name) == "money"]
    texts = (*around.titles, *around.footnotes, *around.names)
    title = f" {key(' '.join(text for text in texts if stated_unit(text).power))} "
    named = {measure.at for measure in sums if f" {key(measure.name)} " in title}
    some_scaled = any(measure.unit.power for measure in sums)
    some_bare = any(measure.unit == Unit() for measure in sums)
    apart = set()
    for measure in sums:
        differs = (some_scaled or some_bare) if measure.unit.currency else (some_scaled and bool(named))
        if differs and measure.name and measure.at not in named:
            apart.add(measure.at)
    return [measure._replace(apart=measure.at in apart) for measure in measures]


def _states_scale(cell: str) -> bool:
    return not cell[-1].isdecimal() and any(amount.unit.power for amount in amount_readings(cell).values())


def _with_end(measure: Measure, below: Row | None, timing: Timing) -> Measure:
    """Date a heading such as "Q2 2025" by the last day that stands under it, if one does."""
    if below and measure.period:
        with suppress(ValueError):
            if end := timing.day(below.cells[measure.at]):
                return measure._replace(period=measure.period._replace(end=end, dated=True))
    return measure


def _heads_companies(measures: Sequence[Measure], roles: dict[str, Column], metric: str) -> bool:
    """Return whether the headings are companies, set side by side."""
    named = all(
        measure.name and not measure.period and not is_known_metric(measure.name) for measure in measures
    )
    return named and len(measures) > 1 and "value" not in roles and ("metric" in roles or bool(metric))


def _decimal(
    measures: Sequence[Measure], rows: Sequence[Sequence[str]], separator: str
) -> DecimalMark | None:
    """Return the decimal mark that the numbers prove. With None, a cell such as 1.234 is not guessed at."""
    cells = {
        row[measure.at] for row in rows for measure in measures if not isinstance(row[measure.at], NumberText)
    }
    marked = [cell for cell in cells if "." in cell or "," in cell]
    readings = [amount_readings(cell) for cell in sorted(marked)[:: len(marked) // 5_000 + 1]]
    proven = {next(iter(marks)) for marks in readings if len(marks) == 1}
    if proven:
        return proven.pop() if len(proven) == 1 else None
    ambiguous = [cell for cell in marked if "." in cell and len(amount_readings(cell)) > 1]
    return None if separator == ";" or ambiguous else "."


def _table_unit(around: Surroundings, corner: str, settings: ExportSettings) -> Unit:
    units = [split_unit(corner)[1], *around.units(corner)]
    powers = {unit.power for unit in units if unit.power}
    if len(powers) > 1 and not settings.scale:
        raise Unclear('its titles and notes state more than one scale. Set scale, such as scale = "millions"')
    unit = Unit(SCALES[settings.scale] if settings.scale else None, settings.currency)
    for stated in units:
        unit = unit.over(stated._replace(percent=False))
    return unit
