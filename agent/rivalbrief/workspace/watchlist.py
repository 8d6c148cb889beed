"""The competitors to watch: a CSV file, a workbook or a plain list of names."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.text.cells import BLANKS, fold, is_ticker_blank
from rivalbrief.text.decoding import decode, named_encoding, plain_name, visible
from rivalbrief.text.files import MEGABYTE, read_bytes
from rivalbrief.text.names import name_key
from rivalbrief.text.tables import Row, Table, parse_tables
from rivalbrief.workspace.watchlist_cells import (
    HOST,
    read_addresses,
    read_board,
    read_cik,
    read_domain,
    read_phrases,
    read_tier,
    split_names,
)

FILE_NAMES = [f"competitors.{suffix}" for suffix in ("csv", "xlsx", "tsv", "txt", "xls", "ods", "csv.txt")]
HEADINGS: dict[str, list[str]] = tomllib.loads(
    files(__package__).joinpath("watchlist.toml").read_text("utf-8")
)
FIELDS = {heading: field for field, headings in HEADINGS.items() for heading in headings}

MAX_BYTES = 20 * MEGABYTE
MAX_COMPETITORS = 50_000
LONGEST_NAME = 200
BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)])\s+")
FOOTER = re.compile(
    r"(?:grand )?totals?(?:\W+\d.*|\W*)|\(?\d+ (?:rows?|records?|competitors|companies)\b.*|end of \w+"
    r"|(?:sources?|notes?|last updated)\s*:.*|(?:exported|generated|printed)(?::| on| by| at| from| \d).*"
)
SIGN_OFF = re.compile(
    r"(?:exported|generated|printed) (?:by|on)\b|confidential information\b|copyright (?:©|\(c\)|\d)"
)
TITLE = re.compile(r"\b(?:competitors|competition|companies|rivals|peers|watchlist|list)\b")

Entry = tuple[Row, dict[str, str]]


@dataclass(frozen=True)
class Watchlist:
    path: Path
    competitors: tuple[Competitor, ...]
    warnings: tuple[str, ...] = ()

    def find(self, name: str) -> Competitor | None:
        """The one competitor with this name, or else this alias, ticker or domain."""
        key, plain = name_key(name), name.strip().casefold()
        for matches in (
            [each for each in self.competitors if each.name.casefold() == plain],
            [each for each in self.competitors if each.slug == slugify(name)],
            [each for each in self.competitors if key and name_key(each.name) == key],
            [each for each in self.competitors if key and key in map(name_key, each.aliases)],
            [each for each in self.competitors if plain and plain in (each.ticker.casefold(), each.domain)],
        ):
            if len(matches) == 1:
                return matches[0]
        return None

    def close_names(self, name: str) -> list[str]:
        """Up to three names that someone who typed this one may have meant."""
        key = name_key(name)
        names = {
            name_key(form): each.name for each in self.competitors for form in (*each.aliases, each.name)
        }
        longer = [form for form in names if f" {key} " in f" {form} "]
        close = [*longer, *get_close_matches(key, names, cutoff=0.75)]
        return list(dict.fromkeys(names[form] for form in close))[:3]


def watchlist_files(root: Path) -> list[Path]:
    """The files in a workspace that could be its watchlist. The first one is."""
    present = {path.name.casefold(): path for path in sorted(root.iterdir()) if path.is_file()}
    return [present[name] for name in FILE_NAMES if name in present]


def load_watchlist(root: Path, encodings: Mapping[str, str] | None = None) -> Watchlist:
    """Every usable row. Each other row, and each cell that was set aside, gets a warning."""
    if not (found := watchlist_files(root)):
        raise InputError(
            f"There is no competitors.csv in {root}. "
            "Write one with a name on each line, or run: rivalbrief init"
        )
    path = found[0]
    warnings = [f"{other.name} is not read, because {path.name} is the watchlist." for other in found[1:]]
    place, entries = _entries(path, named_encoding(encodings or {}, path.name), warnings)
    kept: dict[str, tuple[int, Competitor]] = {}
    for row, cells in entries:
        problems: list[str] = []
        if competitor := _competitor(row, cells, problems):
            first = kept.setdefault(competitor.slug, (row.number, competitor))
            if first[0] != row.number:
                problems = [_repeat(competitor, first[1], f"{place} {first[0]}")]
        warnings += [f"{path.name}, {place} {row.number}: {problem}." for problem in problems]
        if len(kept) > MAX_COMPETITORS:
            raise InputError(
                f"{path.name} has more than the limit of {MAX_COMPETITORS:,} competitors. Split it."
            )
    if not kept:
        raise InputError(" ".join([f"{path} names no competitor. Add one on each line.", *warnings[:3]]))
    return Watchlist(
        path, tuple(competitor for _, competitor in kept.values()), tuple(dict.fromkeys(warnings))
    )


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


def _entries(path: Path, encoding: str | None, warnings: list[str]) -> tuple[str, Iterator[Entry]]:
    """What a row is called in this file, and the rows with their cells by field."""
    data = read_bytes(path, path.name, MAX_BYTES)
    tables = list(parse_tables(data, path.name, _is_heading, encoding=encoding, warn=warnings.append))
    if not tables:
        return "line", iter(())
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
    if headed and (table.sheet or not is_list):
        columns = _columns(table, warnings)
        body = _above_sign_off(
            [row for row in table.rows if row.cells != table.header.cells], place, table, warnings
        )
        return place, ((row, {field: row.cells[at] for field, at in columns.items()}) for row in body)
    lines = [] if table.sheet else decode(data, path.name, encoding, warnings.append).split("\n")
    rows = (row for row in (*([] if headed else [*table.titles, table.header]), *table.rows))
    return place, ((row._replace(fault=""), {"name": _lone_name(row, table, lines)}) for row in rows)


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


def _competitor(row: Row, cells: dict[str, str], problems: list[str]) -> Competitor | None:
    cells = {field: visible(cell) for field, cell in cells.items()}
    name = plain_name(cells.pop("name"))
    if next(filter(None, row.cells)).startswith("# ") or name.startswith("#"):
        return None
    if fault := row.fault or _name_fault(name, row):
        problems.append(f"left out, because {fault}")
        return None
    cells = {
        field: cell
        for field, cell in cells.items()
        if not (is_ticker_blank(cell) if field == "ticker" else fold(cell) in BLANKS)
    }
    if len(split_names(name)) > 1 and not cells.keys() & {"aliases", "domain", "ticker", "description"}:
        problems.append(
            f'"{name}" is read as one name. Give each company a line of its own or, '
            "if this is one company, give it a description"
        )
    aliases = read_phrases(cells.get("aliases", ""))
    return Competitor(
        name=name,
        aliases=aliases,
        domain=read_domain(cells.get("domain", ""), (name, *aliases), problems),
        ticker=cells.get("ticker", "").lstrip("$").upper(),
        tier=read_tier(cells.get("tier", "2"), problems),
        description=" ".join(cells.get("description", "").split()),
        exclude=read_phrases(cells.get("exclude", "")),
        feeds=read_addresses(cells.get("feeds", ""), problems),
        pages=read_addresses(cells.get("pages", ""), problems),
        jobs=read_board(cells.get("jobs", ""), problems),
        cik=read_cik(cells.get("cik", ""), problems),
    )


def _name_fault(name: str, row: Row) -> str:
    if not re.search(r"\w", name):
        return "it has no name"
    if len(name) > LONGEST_NAME:
        return f"its name is longer than {LONGEST_NAME} characters"
    if FOOTER.fullmatch(fold(name)) and not any(re.search(r"[^\W\d]", cell) for cell in row.cells[1:]):
        return f'"{name}" looks like a footer. If it is a company, give it a description'
    return ""


def _repeat(competitor: Competitor, first: Competitor, place: str) -> str:
    if competitor == first:
        return f"left out, because it repeats {place}"
    return (
        f'left out, because "{competitor.name}" would share its notes and history with "{first.name}" '
        f"on {place}. Merge the rows or, for another company, add a word to its name and give the plain "
        "name as an alias"
    )
