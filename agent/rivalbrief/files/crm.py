"""Recognises a CRM's export of deals among other tables, and reads its deals."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from typing import Literal

from rivalbrief.domain.figures import Deal
from rivalbrief.files.reading import ZIP, Warn, open_zip, plain_name
from rivalbrief.files.tables import Row, Table, parse_tables
from rivalbrief.text.dates import DateOrder, date_order, parse_date, spreadsheet_date
from rivalbrief.text.words import BLANKS, WORDS, fold

HEADINGS: dict[str, list[str]] = WORDS["crm"]["headings"]
WON, LOST = (frozenset(WORDS["crm"][outcome].split()) for outcome in ("won", "lost"))
SAMPLE_ROWS = 3_000
HEAD = 256 * 1024  # bytes


def deal_columns(header: Row, sample: Sequence[Row]) -> dict[str, int] | None:
    """Return the column of each field of a deal, or None if the table is not one of deals."""
    keys = [_key(cell) for cell in header.cells]
    columns = {
        role: places[0]
        for role, names in HEADINGS.items()
        if (places := [keys.index(name) for name in names if name in keys])
    }
    if not columns.keys() & {"deal", "rival", "reason"}:
        return None
    stages = [keys.index(name) for name in HEADINGS["outcome"] if name in keys]
    for stage in stages:
        if any(_outcome(row.cells[stage]) != "open" for row in sample):
            return columns | {"outcome": stage}
    return columns if {"deal", "rival"} <= columns.keys() else None


def may_hold_deals(data: bytes, where: str) -> bool:
    """Return whether the start of a file has words that a table of deals would have.

    This quick test saves parsing large exports of figures on every run.
    """
    if data.startswith(ZIP):
        with open_zip(data, where) as archive:
            data = b" ".join(_head(archive, name) for name in archive.namelist() if name.endswith(".xml"))
    else:
        data = data[:HEAD]
    words = set(re.findall(r"[a-z]+", data.replace(b"\0", b"").decode("ascii", "ignore").lower()))
    names_deals = "competitor" in words and bool(words & {"opportunity", "deal"})
    return names_deals or any(_outcome(word) != "open" for word in words)


def read_deals(data: bytes, where: str, encoding: str | None, warn: Warn) -> list[Deal] | None:
    """Return the deals in a CSV file or workbook, or None if it has no table of deals. Raises InputError."""
    guesses: list[str] = []
    found = None
    for table in parse_tables(data, where, _is_heading, encoding=encoding, warn=guesses.append):
        sample = list(islice(table.rows, SAMPLE_ROWS))
        if columns := deal_columns(table.header, sample):
            found = [*(found or []), *_deals(table, [*sample, *table.rows], columns, warn)]
    if found is not None:
        for guess in guesses:
            warn(guess)
    return found


def _head(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as part:
        return part.read(HEAD)


def _key(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*?\)|__c$|^deal - ", "", fold(heading))))


def _is_heading(cell: str) -> bool:
    return any(_key(cell) in names for names in HEADINGS.values())


def _outcome(cell: str) -> Literal["won", "lost", "open"]:
    """Return the outcome that a stage such as "Closed Won" or "closedlost" stands for."""
    words = set(re.findall(r"[^\W\d_]+", fold(cell).replace("closed", " ")))
    won, lost = words & WON, words & LOST
    if won and not lost and len(words) < 4:
        return "won"
    return "lost" if lost and not won else "open"


def _deals(table: Table, rows: Sequence[Row], columns: dict[str, int], warn: Warn) -> Iterator[Deal]:
    """Yield a deal for each row that names a rival, and warn of rows and columns that cannot be used."""
    sheet = f"sheet {table.sheet}, " if table.sheet else ""
    for role, heading in (("rival", "Competitor"), ("outcome", "Stage")):
        if role not in columns:
            warn(f'{table.where} lists deals, but has no column "{heading}". Add it to the export.')
            return
    if rows and all(_outcome(row.cells[columns["outcome"]]) == "open" for row in rows):
        warn(f'{table.where}: no deal has a stage that says "won" or "lost", so all count as open.')
    order = date_order(row.cells[columns["closed"]] for row in rows if "closed" in columns)
    undated = []
    for row in rows:
        place = f"{sheet}row {row.number}"
        if row.fault:
            warn(f"{table.where}, {place}: {row.fault}. The deal is left out.")
            continue
        cells = {role: plain_name(row.cells[at]) for role, at in columns.items()}
        cells = {role: cell for role, cell in cells.items() if fold(cell) not in BLANKS}
        if "rival" not in cells or row.cells == table.header.cells:
            continue
        try:
            closed = _day(cells.get("closed", ""), order)
        except ValueError as error:
            closed = None
            undated.append(f"{place}: {error}")
        yield Deal(
            name=cells.get("deal") or cells.get("account", ""),
            outcome=_outcome(cells.get("outcome", "")),
            rivals=tuple(filter(None, map(str.strip, re.split(r"[;,|/]", cells["rival"])))),
            closed=closed,
            amount=cells.get("amount", ""),
            reason=cells.get("reason", ""),
            path=table.where,
            place=place,
        )
    if undated:
        warn(f"{table.where}, {undated[0]}. {len(undated):,} of its deals are counted without a date.")


def _day(cell: str, order: DateOrder | None) -> date | None:
    return spreadsheet_date(cell) or parse_date(cell, order)
