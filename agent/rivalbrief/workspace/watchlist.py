"""The competitors to watch: a CSV file, a workbook or a plain list of names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.files.reading import named_encoding, plain_name, visible
from rivalbrief.files.tables import Row
from rivalbrief.text.names import name_key
from rivalbrief.text.words import BLANKS, fold, is_ticker_blank
from rivalbrief.workspace.watchlist_layout import (
    FOOTER,
    WatchlistLayout,
    read_addresses,
    read_board,
    read_cik,
    read_domain,
    read_layout,
    read_phrases,
    read_tier,
    split_names,
)

FILE_NAMES = [f"competitors.{suffix}" for suffix in ("csv", "xlsx", "tsv", "txt", "xls", "ods", "csv.txt")]
MAX_COMPETITORS = 50_000
LONGEST_NAME = 200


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

    def require(self, name: str) -> Competitor:
        """As `find`, but raises InputError."""
        if competitor := self.find(name):
            return competitor
        close = " or ".join(self.close_names(name))
        remedy = f"Did you mean {close}?" if close else f"Add it to {self.path.name} first."
        raise InputError(f"{name} is not on the watchlist. {remedy}")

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
    layout = read_layout(path, named_encoding(encodings or {}, path.name), warnings)
    competitors = competitors_in(layout, warnings)
    if not competitors:
        raise InputError(" ".join([f"{path} names no competitor. Add one on each line.", *warnings[:3]]))
    return Watchlist(path, tuple(competitors.values()), tuple(dict.fromkeys(warnings)))


def competitors_in(layout: WatchlistLayout | None, warnings: list[str]) -> dict[int, Competitor]:
    """By the number of the row."""
    if layout is None:
        return {}
    name, place = layout.table.where, layout.place
    kept: dict[str, tuple[int, Competitor]] = {}
    for row, cells in layout.entries:
        problems: list[str] = []
        if competitor := _competitor(row, cells, problems):
            first = kept.setdefault(competitor.slug, (row.number, competitor))
            if first[0] != row.number:
                problems = [_repeat(competitor, first[1], f"{place} {first[0]}")]
        warnings += [f"{name}, {place} {row.number}: {problem}." for problem in problems]
        if len(kept) > MAX_COMPETITORS:
            raise InputError(f"{name} has more than the limit of {MAX_COMPETITORS:,} competitors. Split it.")
    return dict(kept.values())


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
