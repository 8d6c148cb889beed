"""Finds the headings, rows and cells in a watchlist as people save it."""

import re
import tomllib
from collections.abc import Sequence
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import MEGABYTE, decode, read_bytes
from rivalbrief.files.tables import Row, Table, parse_tables
from rivalbrief.text.names import name_key
from rivalbrief.text.words import fold

# The cells of a watchlist's row. One that cannot be used is set aside, and `problems` is told why.


HOST = re.compile(r"(?:https?://)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?([/?#]\S*)?")


def read_phrases(cell: str) -> tuple[str, ...]:
    """Aliases or exclusions. In a cell that has a bar, commas belong to the names."""
    parts = re.split(r"[|;\n]", cell)
    if "|" not in cell:
        parts = [name for part in parts for name in split_names(part)]
    return tuple(dict.fromkeys(" ".join(part.split()) for part in parts if part.strip()))


def split_names(text: str) -> list[str]:
    """The names between commas. "Acme, Inc." and "1,000 Islands" are one each."""
    names: list[str] = []
    for part in re.split(r"(?<!\d),|,(?!\d{3})|[，、]", text):
        if names and part.strip() and name_key(f"name {part}") == "name":
            names[-1] += f",{part}"
        elif part.strip():
            names.append(part)
    return names


def read_domain(cell: str, names: Sequence[str], problems: list[str]) -> str:
    """A page about the company on another's site, such as a profile, does not make that site its own."""
    if not (address := HOST.fullmatch(cell.casefold())):
        problems += [f'the domain "{cell}" is ignored: write one, like acme.example'] * bool(cell)
        return ""
    host, path = address[1], address[2] or ""
    if re.match(r"/[^?#]", path) and not any(_is_named_after(host, name) for name in names):
        problems.append(
            f'the address "{cell}" is ignored, because it looks like a page on the site of someone else. '
            f"Give the company's own site or, if it is that, write just {host}"
        )
        return ""
    return host


def _is_named_after(host: str, name: str) -> bool:
    site, words = host.rpartition(".")[0].replace("-", ""), name_key(name).split()
    whole = {"".join(words), "".join(word[0] for word in words)}
    is_label = not whole.isdisjoint([*site.split("."), host.replace(".", "")])
    return is_label or any(word in site for word in ("".join(words), *words) if len(word) > 3)


def read_tier(cell: str, problems: list[str]) -> int:
    if number := re.fullmatch(r"(?:tier|t|p)?[ -]?0?([123])(?:[.,]0+)?(?:e\+0+)?", fold(cell)):
        return int(number[1])
    if tier := {"high": 1, "medium": 2, "low": 3}.get(fold(cell)):
        return tier
    problems.append(f'the tier "{cell}" is not 1, 2 or 3, so 2 is used')
    return 2


def read_addresses(cell: str, problems: list[str]) -> tuple[str, ...]:
    addresses = []
    for part in filter(None, re.split(r"[,;]?[|\s]+|[,;](?=https?://)", cell)):
        if re.match(r"https?://[^/]", part, re.IGNORECASE):
            addresses.append(part)
        elif HOST.fullmatch(part):
            addresses.append(f"https://{part}")
        else:
            shown = re.sub(r"(?<=[^:/])[/?].*|(?<=//)[^/]*@", "…", part)  # the rest may hold a key
            problems.append(f'"{shown}" is ignored: it is not a web address')
    return tuple(dict.fromkeys(addresses))


def read_board(cell: str, problems: list[str]) -> str:
    """A team's own column of this name may count the jobs, which is no mistake."""
    boards = read_addresses(cell, problems) if re.search(r"\.[^\W\d]|://", cell) else ()
    problems += ["only the first job board is read"] * (len(boards) > 1)
    return boards[0] if boards else ""


def read_cik(cell: str, problems: list[str]) -> str:
    if number := re.fullmatch(
        r"(?:cik)?[ :#'-]*0*([1-9]\d{0,9})(?:\.0)?", fold(cell).replace(",", ""), re.ASCII
    ):
        return number[1]
    problems += [f'the cik "{cell}" is ignored: write its number at the SEC, like 1234567'] * bool(cell)
    return ""


HEADINGS: dict[str, list[str]] = tomllib.loads(
    files(__package__).joinpath("watchlist.toml").read_text("utf-8")
)
FIELDS = {heading: field for field, headings in HEADINGS.items() for heading in headings}

MAX_BYTES = 20 * MEGABYTE
BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)])\s+")
FOOTER = re.compile(
    r"(?:grand )?totals?(?:\W+\d.*|\W*)|\(?\d+ (?:rows?|records?|competitors|companies)\b.*|end of \w+"
    r"|(?:sources?|notes?|last updated)\s*:.*|(?:exported|generated|printed)(?::| on| by| at| from| \d).*"
)
SIGN_OFF = re.compile(
    r"(?:exported|generated|printed) (?:by|on)\b|confidential information\b|copyright (?:©|\(c\)|\d)"
)
TITLE = re.compile(r"\b(?:competitors|competition|companies|rivals|peers|watchlist|list)\b")


class WatchlistLayout(NamedTuple):
    table: Table
    headed: bool
    columns: dict[str, int]
    """The column of each field. Empty for a plain list, in which a whole line is a name."""
    entries: list[tuple[Row, dict[str, str]]]
    """The rows that may name a company, with their cells by field."""
    rows: list[Row]
    """Every row below the headings."""

    @property
    def place(self) -> str:
        """What a row is called in this file."""
        return "row" if self.table.sheet else "line"


def _heading(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*\)", "", fold(cell))))


def _is_heading(cell: str) -> bool:
    return _heading(cell) in FIELDS


def _has_names(table: Table) -> bool:
    return any(FIELDS.get(_heading(cell)) == "name" for cell in table.header.cells)


def _is_title(row: Row) -> bool:
    """Whether a row above the heading of a single column is about the list, rather than a name on it."""
    text = fold(" ".join(row.cells))
    return bool(text.startswith("#") or TITLE.search(text) or FOOTER.fullmatch(text))


def read_layout(path: Path, encoding: str | None, warnings: list[str]) -> WatchlistLayout | None:
    """None for an empty file."""
    data = read_bytes(path, path.name, MAX_BYTES)
    tables = list(parse_tables(data, path.name, _is_heading, encoding=encoding, warn=warnings.append))
    if not tables:
        return None
    headed = [table for table in tables if _has_names(table)]
    table = max(headed or tables, key=lambda each: sum(map(_is_heading, each.header.cells)))
    if others := [each.sheet for each in headed if each is not table]:
        warnings.append(f'{path.name}: only the sheet "{table.sheet}" is read, not {", ".join(others)}.')
    place = "row" if table.sheet else "line"
    is_list = sum(map(bool, table.header.cells)) == 1
    if headed and is_list and not all(map(_is_title, table.titles)):
        warnings.append(
            f'{path.name}, {place} {table.header.number}: "{max(table.header.cells)}" is read as a company, '
            "like the names above it. If it is the heading, start each line above it with #."
        )
        headed = []
    rows = [*([] if headed else [*table.titles, table.header]), *table.rows]
    if headed and (table.sheet or not is_list):
        columns = _columns(table, warnings)
        body = _above_sign_off(
            [row for row in rows if row.cells != table.header.cells], place, table, warnings
        )
        entries = [(row, {field: row.cells[at] for field, at in columns.items()}) for row in body]
        return WatchlistLayout(table, True, columns, entries, rows)
    lines = [] if table.sheet else decode(data, path.name, encoding, warnings.append).split("\n")
    entries = [(row._replace(fault=""), {"name": _lone_name(row, table, lines)}) for row in rows]
    return WatchlistLayout(table, bool(headed), {}, entries, rows)


def _above_sign_off(rows: list[Row], place: str, table: Table, warnings: list[str]) -> list[Row]:
    """A CRM's report ends with a gap, and then lone cells that give its title, its author and the firm."""
    start = len(rows)
    while start and not any(rows[start - 1].cells[1:]):
        start -= 1
    signed = [at for at in range(start, len(rows)) if SIGN_OFF.match(fold(rows[at].cells[0]))]
    gaps = [at for at in range(max(start, 1), len(rows)) if rows[at].number > rows[at - 1].number + 1]
    if (
        not (signed and (cut := max((at for at in gaps if at <= signed[0]), default=0)))
        or cut == len(rows) - 1
    ):
        return rows
    left_out = ", ".join(f'"{row.cells[0]}"' for row in rows[cut : cut + 6])
    warnings.append(
        f"{table.where}, from {place} {rows[cut].number}: left out as the footer of a report: {left_out}."
    )
    return rows[:cut]


def _lone_name(row: Row, table: Table, lines: list[str]) -> str:
    """A line of a plain list, in which "Acme, Inc." is one name."""
    cells = [cell for cell in row.cells if cell]
    if len(cells) == 1 or cells[0].startswith("#"):
        return BULLET.sub("", cells[0])
    line = lines[row.number - 1] if lines else ""
    columns = any((HOST.fullmatch(cell) and cell.islower()) or cell.isdecimal() for cell in cells[1:])
    if table.separator != "," or columns or re.search(r",\S", line) or sum(map(_is_heading, cells)):
        raise InputError(
            f'{table.where}, line {row.number}: there are several columns, but none is headed "name". '
            f"Start the file with a row of headings, from: {', '.join(HEADINGS)}."
        )
    return BULLET.sub("", ", ".join(cells))


def _columns(table: Table, warnings: list[str]) -> dict[str, int]:
    """The column of each field. The team's own columns are passed over, unless they look like a slip."""
    headings = [_heading(cell) for cell in table.header.cells]
    columns = {}
    for field, names in HEADINGS.items():
        if present := [name for name in names if name in headings]:
            columns[field] = headings.index(present[0])
    for at, heading in enumerate(headings):
        start = f'{table.where}: the column "{table.header.cells[at]}" is not read'
        if heading in FIELDS and at not in columns.values():
            warnings.append(
                f"{start}, because column {columns[FIELDS[heading]] + 1} gives the {FIELDS[heading]}."
            )
        elif heading not in FIELDS and (
            close := get_close_matches(heading, HEADINGS.keys() - columns, 1, 0.75)
        ):
            warnings.append(f'{start}. Did you mean "{close[0]}"?')
    return columns
