"""Reads one export from end to end, and puts into words how each of its tables was read."""

import re
from itertools import chain, islice
from pathlib import Path

import duckdb

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Audience
from rivalbrief.files.crm import deal_columns
from rivalbrief.files.tables import Table
from rivalbrief.market.catalog import Catalog, NoFigures, TableSummary, Unclear
from rivalbrief.market.ingest.formats import open_tables
from rivalbrief.market.ingest.layout import Layout, find_layout
from rivalbrief.market.ingest.reader import TableReader
from rivalbrief.market.ingest.reshaping import reshape
from rivalbrief.market.ingest.row_dates import respace
from rivalbrief.market.ingest.staging import Staging
from rivalbrief.market.ingest.vocabulary import family, key
from rivalbrief.text.amounts import scale_name
from rivalbrief.workspace.settings.sources import ExportSettings

SAMPLE_ROWS = 3_000
LARGE_SUMS = ("revenue", "valuation", "market cap")
DEALS = "a CRM's deals: read as wins and losses, not as figures"
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def load_export(
    path: Path,
    name: str,
    settings: ExportSettings,
    audience: Audience,
    database: duckdb.DuckDBPyConnection,
    target: Path,
) -> Catalog:
    """Save the facts of the file called `name` to `target`. The catalog says what could not be read."""
    staging = Staging(database)
    without_figures: list[TableSummary] = []
    guesses: list[str] = []
    for table in open_tables(path, name, settings, audience, guesses.append):
        if isinstance(table, InputError):
            staging.readings.append(TableSummary(where=name, problems=[str(table)]))
        elif not settings.sheets or not table.sheet or table.sheet in settings.sheets:
            reading = TableSummary(
                where=f'{table.where}, sheet "{table.sheet}"' if table.sheet else table.where
            )
            try:
                _read(table, name, settings, staging, reading)
            except (Unclear, duckdb.Error) as error:
                staging.discard_table()
                reading.problems = [f"{reading.where} is not read: {_with_place(str(error), name)}."]
                if isinstance(error, NoFigures) and table.sheet:
                    without_figures.append(reading)
            if reading.how != [DEALS]:  # the notes report the guesses in a table of deals
                reading.problems += guesses
            guesses.clear()
            staging.readings.append(reading)
    if any(reading.figures for reading in staging.readings):
        for reading in without_figures:  # workbooks hold charts and scratch sheets beside their data
            reading.how, reading.problems = ["passed over: no table of companies' figures"], []
    if not staging.readings:
        cause = f"none of the sheets {', '.join(settings.sheets)}" if settings.sheets else "no rows"
        staging.readings.append(TableSummary(where=name, problems=[f"{name} is not read: it has {cause}."]))
    return staging.save(target)


def _read(table: Table, name: str, settings: ExportSettings, staging: Staging, reading: TableSummary) -> None:
    """Stage one table's figures, and record in `reading` how it was read and what was left out."""
    sample = list(islice(table.rows, SAMPLE_ROWS))
    if deal_columns(table.header, sample):
        reading.how = [DEALS]
        return
    reshaped = ""
    if len(sample) < SAMPLE_ROWS:
        table, sample, reshaped = reshape(table, sample)
    layout = find_layout(table, sample, settings)
    reader = TableReader(layout, table.header, staging, fixed_scale=settings.scale is not None)
    reader.read(chain(sample, table.rows))
    if uneven := respace(staging, layout.timing, reader.bare_dates):
        reading.problems.append(f"{reading.where}: {uneven}.")
    reading.figures, repeats, disputes, rows = staging.survey_table()
    reading.how = _describe(table, layout)
    if reshaped:
        reading.how.append(reshaped)
    if repeats:
        reading.how.append(f"{repeats:,} repeated figures, each counted once")
    for what, (count, first) in reader.losses.items():
        lost = f"The {what} is" if count == 1 else f"{count:,} {what}s in all are"
        reading.problems.append(f"{reading.where}, {_with_place(first, name)}. {lost} left out.")
    if not settings.scale and (small := _unscaled(layout, staging)):
        advice = _with_place(
            'If that is in thousands or millions, set scale = "millions"; if not, "units"', name
        )
        reading.problems.append(f"{reading.where} states no scale, and its largest {small}. {advice}.")
    if disputes:
        place = f"rows {rows[0]} and {rows[1]}" if rows[0] != rows[1] else f"row {rows[0]}"
        reading.problems.append(
            f"{reading.where} gives more than one value for {disputes:,} of its figures, first in {place}. "
            "They are marked, and no change is computed from them."
        )


def _unscaled(layout: Layout, staging: Staging) -> str | None:
    """Describe a sum such as revenue that is too small for a table that states no scale, if there is one.

    Vendors often leave "in millions" to their manual. The figures stay as written, under a warning.
    """
    if not (layout.unit.power or "unit" in layout.roles):
        scaled = {
            key(measure.name)
            for measure in layout.measures
            if measure.unit.power or measure.cells_scaled or measure.unit_at is not None
        }
        for metric, largest in staging.largest_of_table().items():
            if family(metric)[0] in LARGE_SUMS and key(metric) not in scaled and 0 < largest < 1e6:
                return f'"{metric}" is only {largest:,.10g}'
    return None


def _with_place(message: str, name: str) -> str:
    """Add to a message that names a setting where in rivalbrief.toml to write it."""
    if re.search(r"\b[Ss]et (?:[a-z]+ =|[a-z_]+,|header_row)", message):
        return f'{message} (in rivalbrief.toml, under [market.files."{name}"])'
    return message


def _describe(table: Table, layout: Layout) -> list[str]:
    """Describe how a table was read, in a line for each aspect."""
    measures = layout.measures
    roles = [f'{role} "{column.heading}"' for role, column in layout.roles.items()]
    scaled = [
        f'"{measure.heading}" in {scale_name(measure.unit.power)}'
        for measure in measures
        if measure.unit.power
    ]
    parts = {
        "": _format_details(table, layout),
        "columns: ": roles,
        "figures: ": _some([f'"{measure.heading}"' for measure in measures]),
        "scaled: ": _some(scaled),
        "for the whole table: ": _table_wide_details(layout),
        "not read: ": _some([f'"{heading}"' for heading in layout.unread]),
    }
    return [label + ", ".join(items) for label, items in parts.items() if items]


def _format_details(table: Table, layout: Layout) -> list[str]:
    details = []
    if table.header.number:
        details.append(f"headings in row {table.header.number}")
    if table.separator:
        details.append(f"split at {SEPARATORS.get(table.separator, table.separator)}")
    if layout.decimal == ",":
        details.append("decimal commas")
    if layout.timing.order:
        details.append(f"dates {layout.timing.order}")
    return details


def _table_wide_details(layout: Layout) -> list[str]:
    details = []
    if layout.company:
        details.append(f'company "{layout.company}"')
    if "metric" not in layout.roles and not all(measure.name for measure in layout.measures):
        details.append(f'metric "{layout.metric}"')
    if not layout.timed:
        period = layout.period
        details.append(f"period {period.label}" if period else "no date (set period to give one)")
    if layout.unit.currency:
        details.append(layout.unit.currency)
    if layout.unit.power:
        details.append(f"money in {scale_name(layout.unit.power)}")
    return details


def _some(items: list[str], most: int = 6) -> list[str]:
    return items if len(items) <= most else [*items[:most], f"and {len(items) - most} more"]
