"""Recognises a CRM's export of deals among other tables, and reads its deals."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice

from rivalbrief.domain.figures import Deal, Outcome
from rivalbrief.files.reading import ZIP, Warn, guess_encoding, open_zip, plain_name
from rivalbrief.files.tables import NumberText, Row, Table, is_workbook, parse_tables
from rivalbrief.text.amounts import amount_readings, cell_unit, settle_currency, split_unit
from rivalbrief.text.dates import DateOrder, date_order, parse_date, spreadsheet_date
from rivalbrief.text.quantities import DecimalMark
from rivalbrief.text.words import BLANKS, WORDS, fold

Columns = dict[str, list[int]]
"""The columns that may hold each field of a deal, the most exact first."""

SAMPLE_ROWS = 3_000
HEAD = 256 * 1024  # bytes
_MOST_NAMED = 12


def _key(text: str) -> str:
    """Return a heading's or stage's letters alone, so that "CloseDate" and "2. Close date" are alike."""
    return "".join(re.findall(r"[^\W\d_]+", fold(text)))


_HEADINGS = {role: list(map(_key, names)) for role, names in WORDS["crm"]["headings"].items()}
_STAGES: dict[str, Outcome] = {
    _key(stage): outcome for outcome, stages in WORDS["crm"]["stages"].items() for stage in stages.split(",")
}
_FLAGS = {word: flag == "true" for flag, words in WORDS["crm"]["flags"].items() for word in words.split()}


def deal_columns(header: Row, sample: Sequence[Row]) -> Columns | None:
    """Return the columns of the fields of a deal, or None if the table is not one of deals."""
    keys = [_heading_key(cell) for cell in header.cells]
    columns = {
        role: [at for name in dict.fromkeys(names) for at, key in enumerate(keys) if key == name]
        for role, names in _HEADINGS.items()
    }
    # "Closed" heads a date in one export, and a tick in another.
    for role in ("is_won", "is_closed"):
        columns[role] = [at for at in columns[role] if any(fold(row.cells[at]) in _FLAGS for row in sample)]
    columns["closed"] = [at for at in columns["closed"] if at not in columns["is_closed"]]
    ending = [
        at
        for at in columns["outcome"]
        if any(_STAGES.get(_key(row.cells[at])) in ("won", "lost") for row in sample)
    ]
    columns["outcome"] = ending or columns["outcome"]
    row_numbers = [str(number) for number in range(1, len(sample) + 1)]
    columns["id"] = [
        at for at in columns["id"] if keys[at] != "id" or [row.cells[at] for row in sample] != row_numbers
    ]
    columns = {role: places for role, places in columns.items() if places}
    if (ending or "is_won" in columns) and columns.keys() & {"deal", "rival", "reason"}:
        return columns
    has_close_date = any("clos" in keys[at] for at in columns.get("closed", ()))
    is_pipeline = "deal" in columns or (has_close_date and "outcome" in columns)
    return columns if "rival" in columns and is_pipeline else None


def is_deal_export(data: bytes, where: str, encoding: str | None) -> bool:
    """Return whether a CSV file or workbook has a table of deals. Raises InputError.

    The start of a CSV file is enough, which saves parsing large exports of figures on every run.
    """
    if not is_workbook(data, where):
        head = data[:HEAD]
        data, encoding = head.decode(encoding or guess_encoding(head), "ignore").encode(), "utf-8"
    elif data.startswith(ZIP) and not _has_heading_of_deals(data, where):
        return False
    tables = parse_tables(data, where, _is_heading, encoding=encoding)
    return any(deal_columns(table.header, list(islice(table.rows, SAMPLE_ROWS))) for table in tables)


def starts_with_deal_headings(data: bytes) -> bool:
    """Return whether a text file's first line is a row of a CRM's headings, as Excel's text formats have."""
    line = data[:4_000].replace(b"\0", b"").decode("ascii", "ignore").lstrip().partition("\n")[0]
    return sum(map(_is_heading, re.split(r"[\t;,]", line))) >= 3


def read_deals(data: bytes, where: str, encoding: str | None, warn: Warn) -> list[Deal]:
    """Return a deal for each row of the tables of deals in a CSV file or workbook. Raises InputError."""
    deals: list[Deal] = []
    for table in parse_tables(data, where, _is_heading, encoding=encoding, warn=warn):
        sample = list(islice(table.rows, SAMPLE_ROWS))
        if columns := deal_columns(table.header, sample):
            deals += _deals(table, [*sample, *table.rows], columns, warn)
    return deals


def name_commonest(counts: Counter[str]) -> str:
    """List the commonest stages or rivals for a warning, each with its number of deals."""
    named = ", ".join(f'"{name[:60]}" ({count:,})' for name, count in counts.most_common(_MOST_NAMED))
    return named if len(counts) <= _MOST_NAMED else f"{named} and {len(counts) - _MOST_NAMED:,} more"


def _has_heading_of_deals(workbook: bytes, where: str) -> bool:
    """Return whether the start of any part of a zipped workbook has a heading that marks deals."""
    marks = {*_HEADINGS["deal"], *_HEADINGS["rival"], *_HEADINGS["reason"]}
    with open_zip(workbook, where) as archive:
        for name in archive.namelist():
            with archive.open(name) as part:
                cells = set(re.findall(r">([^<>\d][^<>]{2,60})<", part.read(HEAD).decode(errors="ignore")))
            if not marks.isdisjoint(map(_heading_key, cells)):
                return True
    return False


def _heading_key(heading: str) -> str:
    return _key(re.sub(r"\(.*?\)|__c$|^deal - (?!id$)", "", fold(heading)))


def _is_heading(cell: str) -> bool:
    key = _heading_key(cell)
    return any(key in names for names in _HEADINGS.values())


def _outcome(cells: dict[str, str]) -> Outcome:
    """Return how a deal stands, by the CRM's own ticks for won and closed, or else by its whole stage."""
    won, closed = (_FLAGS.get(fold(cells.get(role, ""))) for role in ("is_won", "is_closed"))
    by_stage = _STAGES.get(_key(cells.get("outcome", "")), "unknown")
    if won:
        return "unknown" if closed is False else "won"
    if closed is False:
        return "open"
    if won is False and closed:
        return "lost"
    contradicted = (won is False and by_stage == "won") or (closed and by_stage == "open")
    return "unknown" if contradicted else by_stage


def _deals(table: Table, rows: Sequence[Row], columns: Columns, warn: Warn) -> Iterator[Deal]:
    """Yield a deal for each row, and warn of rows and columns that cannot be used."""
    sheet = f"sheet {table.sheet}, " if table.sheet else ""
    if missing := _missing_heading(columns):
        warn(f'{table.where} lists deals, but has no column "{missing}". Add it to the export.')
        return

    def column(role: str) -> list[str]:
        return [row.cells[at] for at in columns.get(role, ())[:1] for row in rows if not row.fault]

    order, decimal = date_order(column("closed")), _decimal_mark(column("amount"))
    amount_heading = table.header.cells[columns["amount"][0]] if "amount" in columns else ""
    undated = []
    for row in rows:
        place = f"{sheet}row {row.number}"
        if row.fault:
            warn(f"{table.where}, {place}: {row.fault}. The deal is left out.")
            continue
        if row.cells == table.header.cells:
            continue
        cells = {role: plain_name(row.cells[places[0]]) for role, places in columns.items()}
        cells = {role: cell for role, cell in cells.items() if fold(cell) not in BLANKS}
        listed = (name for at in columns["rival"] for name in re.split(r"[;|\n]", row.cells[at]))
        rivals = tuple(name for name in map(plain_name, listed) if fold(name) not in BLANKS)
        try:
            closed = _day(cells.get("closed", ""), order)
        except ValueError as error:
            closed = None
            if rivals:
                undated.append(f"{place}: {error}")
        amount = row.cells[columns["amount"][0]] if "amount" in cells else ""
        value, currency = _money(amount, decimal, amount_heading, cells.get("currency", ""))
        yield Deal(
            id=_id(cells.get("id", "")),
            name=cells.get("deal") or cells.get("title") or cells.get("account", ""),
            account=cells.get("account", ""),
            outcome=_outcome(cells),
            stage=cells.get("outcome", ""),
            rivals=rivals,
            closed=closed,
            amount=cells.get("amount", ""),
            value=value,
            currency=currency,
            reason=cells.get("reason", ""),
            path=table.where,
            place=place,
        )
    if undated:
        warn(f"{table.where}, {undated[0]}. {len(undated):,} of its deals are counted without a date.")


def _missing_heading(columns: Columns) -> str:
    """Return the heading of a column without which wins and losses cannot be counted, if one is missing."""
    if "rival" not in columns:
        return "Competitor"
    if "outcome" in columns or {"is_won", "is_closed"} <= columns.keys():
        return ""
    return "IsClosed" if "is_won" in columns else "Stage"


def _id(cell: str) -> str:
    """Return a deal's id. Salesforce writes each in 15 characters, or with three more as a checksum."""
    return cell[:15] if re.fullmatch(r"006[A-Za-z\d]{15}", cell) else cell


def _day(cell: str, order: DateOrder | None) -> date | None:
    return spreadsheet_date(cell) or parse_date(cell, order)


def _decimal_mark(amounts: Sequence[str]) -> DecimalMark | None:
    """Return the decimal mark of a column of amounts, if only one fits them all."""
    possible: set[DecimalMark] = {".", ","}
    for amount in {amount for amount in amounts if not isinstance(amount, NumberText)}:
        possible &= amount_readings(amount).keys() or possible
    return possible.pop() if len(possible) == 1 else None


def _money(
    cell: str, decimal: DecimalMark | None, heading: str, currency_cell: str
) -> tuple[float | None, str]:
    """Return a deal's value and currency, from its cell, its row and its column's heading.

    No deal is priced in thousandths, so without other proof "21,000" and "21.000" are both whole numbers.
    """
    readings = amount_readings(cell)
    mark = "." if isinstance(cell, NumberText) else decimal
    amount = readings.get(mark) if mark else max(readings.values(), key=lambda one: one.value, default=None)
    if amount is None:
        return None, ""
    of_column = split_unit(heading)[1]
    of_row = cell_unit(currency_cell.partition(" - ")[0], lambda _: False) if currency_cell else None
    stated = settle_currency(of_column.currency, of_row.currency if of_row else None)
    power = (of_column.power or 0) if amount.unit.power is None else 0
    return amount.value * 10**power, settle_currency(amount.unit.currency, stated) or ""
