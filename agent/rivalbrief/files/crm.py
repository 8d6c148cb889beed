"""Recognises a CRM's export of deals among other tables, and reads its deals."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import islice

from rivalbrief.domain.figures import Deal, Outcome
from rivalbrief.files.cell_formats import shown_currencies
from rivalbrief.files.reading import ZIP, Warn, guess_encoding, open_zip, plain_name
from rivalbrief.files.tables import NumberText, Row, Table, is_workbook, parse_tables
from rivalbrief.text.amounts import CURRENCIES, amount_readings, read_unit, settle_currency, split_unit
from rivalbrief.text.dates import DateOrder, date_order, parse_date, spreadsheet_date
from rivalbrief.text.quantities import DecimalMark
from rivalbrief.text.words import BLANKS, WORDS, fold

Columns = dict[str, list[int]]
"""The columns that may hold each field of a deal, the most exact first."""

SAMPLE_ROWS = 3_000
HEAD = 256 * 1024  # bytes
_MOST_NAMED = 12
_LONGEST_CURRENCY = 30
_EXACT_DIGITS = 15  # Excel rounds longer numbers
_DATES = ("closed", "won_on", "lost_on")
_ROUND_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d00")  # typed by hand among amounts with another mark
_CONVERTED = re.compile("converted|company currency", re.IGNORECASE)
_CONVERSION = re.compile(r"(?<=\d) ?\([A-Z]{3}\s?[\d.,\s]+\)$")  # Salesforce's "GBP 3,000 (EUR 3,450)"


def _key(text: str) -> str:
    """Return a heading's or stage's letters alone, so that "CloseDate" and "2. Close date" are alike."""
    return "".join(re.findall(r"[^\W\d_]+", fold(text)))


_HEADINGS = {role: list(map(_key, names)) for role, names in WORDS["crm"]["headings"].items()}
_STAGES: dict[str, Outcome] = {
    _key(stage): outcome for outcome, stages in WORDS["crm"]["stages"].items() for stage in stages.split(",")
}
_NO_RIVAL = set(map(_key, WORDS["crm"]["no_rival"]))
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
    if columns["amount"]:
        columns["currency"] = _currency_columns(header, columns["amount"][0], columns["currency"])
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
            rows = _ungrouped(table.header, [*sample, *table.rows])
            deals += _deals(table, rows, columns, shown_currencies(data, where, table.sheet), warn)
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


def _currency_columns(header: Row, amount: int, candidates: list[int]) -> list[int]:
    """Return the columns that may give an amount's currency. A converted amount is not in the deal's own."""
    is_converted = bool(_CONVERTED.search(header.cells[amount]))
    alike = [at for at in candidates if bool(_CONVERTED.search(header.cells[at])) == is_converted]
    return sorted(alike, key=lambda at: not header.cells[at].startswith(header.cells[amount]))


def _ungrouped(header: Row, rows: list[Row]) -> list[Row]:
    """Return a grouped report's rows without its subtotals, and with each group's name in all of its rows.

    Salesforce marks the headings by which it groups with an arrow, and names a group in its first row only.
    """
    names = {at: "" for at, heading in enumerate(header.cells) if heading.endswith(("↑", "↓"))}
    if not names:
        return rows
    summary, filled = set(WORDS["crm"]["summary_cells"]), []
    for row in rows:
        if summary.isdisjoint(row.cells) and sum(map(bool, row.cells)) > 1:
            names = {at: row.cells[at] or name for at, name in names.items()}
            filled.append(row._replace(cells=[names.get(at, cell) for at, cell in enumerate(row.cells)]))
    return filled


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


def _deals(
    table: Table, rows: Sequence[Row], columns: Columns, shown: Mapping[tuple[int, int], str], warn: Warn
) -> Iterator[Deal]:
    """Yield a deal for each row, and warn of rows and columns that cannot be used.

    `shown` holds the currencies of the cells' number formats, which count where nothing else names one.
    """
    sheet = f"sheet {table.sheet}, " if table.sheet else ""
    if missing := _missing_heading(columns):
        warn(f'{table.where} lists deals, but has no column "{missing}". Add it to the export.')
        return

    def column(role: str) -> list[str]:
        return [row.cells[at] for at in columns.get(role, ())[:1] for row in rows if not row.fault]

    if columns.keys().isdisjoint(_DATES):
        warn(f'{table.where} has no column "Close Date", so its deals are in no recap. Add it to the export.')
    order = date_order(cell for role in _DATES for cell in column(role))
    decimal = _decimal_mark(column("amount"))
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
        rivals = tuple(filter(_names_rival, map(plain_name, listed)))
        outcome = _outcome(cells)
        try:
            closed = _day(cells.get("closed") or cells.get(f"{outcome}_on", ""), order)
        except ValueError as error:
            closed = None
            if rivals:
                undated.append(f"{place}: {error}")
        amount = row.cells[columns["amount"][0]] if "amount" in cells else ""
        value, currency = _money(amount, decimal, amount_heading, cells.get("currency", ""))
        if value is not None and not currency:
            currency = shown.get((row.number, columns["amount"][0]), "")
        yield Deal(
            id=_id(row.cells[columns["id"][0]]) if "id" in cells else "",
            name=cells.get("deal") or cells.get("title") or cells.get("account", ""),
            account=cells.get("account", ""),
            outcome=outcome,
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


def _names_rival(name: str) -> bool:
    return fold(name) not in BLANKS and _key(name) not in _NO_RIVAL


def _id(cell: str) -> str:
    """Return a deal's id, or "" for one that Excel has rounded, as in "1.82346E+11", and so made like others.

    Salesforce writes each in 15 characters, or with three more as a checksum.
    """
    if re.fullmatch(r"\d[.,\d]*[eE]\+\d+", cell) or (
        isinstance(cell, NumberText) and len(cell) > _EXACT_DIGITS
    ):
        return ""
    cell = plain_name(cell)
    return cell[:15] if re.fullmatch(r"006[A-Za-z\d]{15}", cell) else cell


def _day(cell: str, order: DateOrder | None) -> date | None:
    return spreadsheet_date(cell) or parse_date(cell, order)


def _decimal_mark(amounts: Sequence[str]) -> DecimalMark | None:
    """Return the decimal mark of a column of amounts, if only one fits them all."""
    possible: set[DecimalMark] = {".", ","}
    for amount in {amount for amount in amounts if not isinstance(amount, NumberText)}:
        possible &= amount_readings(_CONVERSION.sub("", amount)).keys() or possible
    return possible.pop() if len(possible) == 1 else None


def _money(
    cell: str, decimal: DecimalMark | None, heading: str, currency_cell: str
) -> tuple[float | None, str]:
    """Return a deal's value and currency, from its cell, its row and its column's heading.

    No deal is priced in thousandths, so without other proof "21,000" and "21.000" are both whole numbers.
    Zero is no value, since Pipedrive writes it for a deal that was never given one.
    """
    readings = amount_readings(_CONVERSION.sub("", cell))
    of_column = split_unit(heading)[1]
    mark = "." if isinstance(cell, NumberText) else decimal
    if not of_column.power and _ROUND_THOUSANDS.fullmatch(cell):
        mark = None
    amount = readings.get(mark) if mark else max(readings.values(), key=lambda one: one.value, default=None)
    if amount is None or not amount.value:
        return None, ""
    stated = settle_currency(of_column.currency, _currency(currency_cell))
    power = (of_column.power or 0) if amount.unit.power is None else 0
    return amount.value * 10**power, settle_currency(amount.unit.currency, stated) or ""


def _currency(cell: str) -> str | None:
    """Return the currency in a cell such as "USD - U.S. Dollar" or "Euro".

    One that is not known stays as it is written, so that it is added to no other.
    """
    codes = (code for code in re.findall(r"\b[A-Z]{3}\b", cell) if code.lower() in CURRENCIES)
    unit = read_unit(cell)
    return next(codes, None) or (unit.currency if unit else None) or cell[:_LONGEST_CURRENCY] or None
