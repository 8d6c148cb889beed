"""Reads the watchlist, the competitors to watch, from a CSV file, a workbook or a plain list of names."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.files.reading import named_encoding, plain_name, read_bytes, visible
from rivalbrief.files.tables import Row
from rivalbrief.text.names import name_key
from rivalbrief.text.words import BLANKS, fold, is_ticker_blank
from rivalbrief.workspace.watchlist_layout import FOOTER, HOST, WatchlistLayout, read_layout

FILE_NAMES = [f"competitors.{suffix}" for suffix in ("csv", "xlsx", "tsv", "txt", "xls", "ods", "csv.txt")]
_MAX_COMPETITORS = 50_000
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Watchlist:
    """The competitors of a watchlist file, with warnings about the rows and cells that were not used."""

    path: Path
    competitors: tuple[Competitor, ...]
    warnings: tuple[str, ...] = ()

    def find(self, name: str) -> Competitor | None:
        """Return the one competitor with this name or, failing that, this alias, ticker or domain."""
        key, plain = name_key(name), name.strip().casefold()
        tests: list[Callable[[Competitor], object]] = [
            lambda rival: rival.name.casefold() == plain,
            lambda rival: rival.slug == slugify(name),
            lambda rival: key and name_key(rival.name) == key,
            lambda rival: key and key in map(name_key, rival.aliases),
            lambda rival: plain and plain in (rival.ticker.casefold(), rival.domain),
        ]
        for test in tests:
            matches = list(filter(test, self.competitors))
            if len(matches) == 1:
                return matches[0]
        return None

    def require(self, name: str) -> Competitor:
        """Return the competitor that `find` gives, or raise InputError that suggests close names."""
        if competitor := self.find(name):
            return competitor
        close = " or ".join(self.close_names(name))
        remedy = f"Did you mean {close}?" if close else f"Add it to {self.path.name} first."
        raise InputError(f"{name} is not on the watchlist. {remedy}")

    def close_names(self, name: str) -> list[str]:
        """Return up to three competitors' names that someone who typed this one may have meant."""
        key = name_key(name)
        names = {
            name_key(form): rival.name for rival in self.competitors for form in (*rival.aliases, rival.name)
        }
        longer = [form for form in names if f" {key} " in f" {form} "]
        close = [*longer, *get_close_matches(key, names, cutoff=0.75)]
        return list(dict.fromkeys(names[form] for form in close))[:3]


def load_watchlist(root: Path, encodings: Mapping[str, str] | None = None) -> Watchlist:
    """Read a workspace's watchlist. Raises InputError if it is missing or names no competitor.

    Each row or cell that cannot be used gets a warning.
    """
    if not (found := watchlist_files(root)):
        raise InputError(
            f"There is no competitors.csv in {root}. "
            "Write one with a name on each line, or run: rivalbrief init"
        )
    content = None
    with suppress(InputError):  # reading it as a table says what is wrong
        content = read_bytes(found[0])
    return _parsed(tuple(found), named_encoding(encodings or {}, found[0].name), content)


@lru_cache(2)
def _parsed(found: tuple[Path, ...], encoding: str | None, _content: bytes | None) -> Watchlist:
    """Parse the first of these files, once for each content: a run asks again for every battlecard."""
    path = found[0]
    warnings = [f"{other.name} is not read, because {path.name} is the watchlist." for other in found[1:]]
    layout = read_layout(path, encoding, warnings)
    competitors = competitors_in(layout, warnings)
    if not competitors:
        raise InputError(" ".join([f"{path} names no competitor. Add one on each line.", *warnings[:3]]))
    return Watchlist(path, tuple(competitors.values()), tuple(dict.fromkeys(warnings)))


def watchlist_files(root: Path) -> list[Path]:
    """List the files in a workspace that could be its watchlist. The first one is used."""
    present = {path.name.casefold(): path for path in sorted(root.iterdir()) if path.is_file()}
    return [present[name] for name in FILE_NAMES if name in present]


def competitors_in(layout: WatchlistLayout | None, warnings: list[str]) -> dict[int, Competitor]:
    """Return a watchlist's competitors by row number, adding to `warnings` for what cannot be used."""
    if layout is None:
        return {}
    name, place = layout.table.where, layout.place
    kept: dict[str, tuple[int, Competitor]] = {}
    for row, cells in layout.entries:
        problems: list[str] = []
        if competitor := _competitor(row, cells, problems):
            first_row, first = kept.setdefault(competitor.slug, (row.number, competitor))
            if first_row != row.number:
                problems = [_duplicate_problem(competitor, first, f"{place} {first_row}")]
        warnings += [f"{name}, {place} {row.number}: {problem}." for problem in problems]
        if len(kept) > _MAX_COMPETITORS:
            raise InputError(f"{name} has more than the limit of {_MAX_COMPETITORS:,} competitors. Split it.")
    return dict(kept.values())


def _competitor(row: Row, cells: dict[str, str], problems: list[str]) -> Competitor | None:
    """Build the competitor in a row, or return None for a comment or an unusable row.

    A cell that cannot be used is ignored, and the reason is added to `problems`.
    """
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
    if len(_split_names(name)) > 1 and not cells.keys() & {"aliases", "domain", "ticker", "description"}:
        problems.append(
            f'"{name}" is read as one name. Give each company a line of its own or, '
            "if this is one company, give it a description"
        )
    aliases = read_phrases(cells.get("aliases", ""))
    return Competitor(
        name=name,
        aliases=aliases,
        domain=_read_domain(cells.get("domain", ""), (name, *aliases), problems),
        ticker=cells.get("ticker", "").lstrip("$").upper(),
        tier=_read_tier(cells.get("tier", "2"), problems),
        description=" ".join(cells.get("description", "").split()),
        exclude=read_phrases(cells.get("exclude", "")),
        feeds=_read_addresses(cells.get("feeds", ""), problems),
        pages=_read_addresses(cells.get("pages", ""), problems),
        jobs=_read_board(cells.get("jobs", ""), problems),
        cik=_read_cik(cells.get("cik", ""), problems),
    )


def _name_fault(name: str, row: Row) -> str:
    """Return why a row's name cannot be a company's, or an empty string if it can."""
    if not re.search(r"\w", name):
        return "it has no name"
    if len(name) > _LONGEST_NAME:
        return f"its name is longer than {_LONGEST_NAME} characters"
    if FOOTER.fullmatch(fold(name)) and not any(re.search(r"[^\W\d]", cell) for cell in row.cells[1:]):
        return f'"{name}" looks like a footer. If it is a company, give it a description'
    return ""


def _duplicate_problem(competitor: Competitor, first: Competitor, place: str) -> str:
    if competitor == first:
        return f"left out, because it repeats {place}"
    return (
        f'left out, because "{competitor.name}" would share its notes and history with "{first.name}" '
        f"on {place}. Merge the rows or, for another company, add a word to its name and give the plain "
        "name as an alias"
    )


def read_phrases(cell: str) -> tuple[str, ...]:
    """Split a cell of aliases or exclusions into phrases. In a cell with a bar, commas do not separate."""
    parts = re.split(r"[|;\n]", cell)
    if "|" not in cell:
        parts = [name for part in parts for name in _split_names(part)]
    return tuple(dict.fromkeys(" ".join(part.split()) for part in parts if part.strip()))


def _split_names(text: str) -> list[str]:
    """Split a text into names at its commas, keeping "Acme, Inc." and "1,000 Islands" whole."""
    names: list[str] = []
    for part in re.split(r"(?<!\d),|,(?!\d{3})|[，、]", text):
        if names and part.strip() and name_key(f"name {part}") == "name":
            names[-1] += f",{part}"
        elif part.strip():
            names.append(part)
    return names


def _read_domain(cell: str, names: Sequence[str], problems: list[str]) -> str:
    """Return the host in a cell, or nothing for a page on someone else's site, such as a company profile."""
    if not (address := HOST.fullmatch(cell.casefold())):
        if cell:
            problems.append(f'the domain "{cell}" is ignored: write one, like acme.example')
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
    """Return whether a host contains a company's name, a long word of it or its initials."""
    site, words = host.rpartition(".")[0].replace("-", ""), name_key(name).split()
    whole = {"".join(words), "".join(word[0] for word in words)}
    is_label = not whole.isdisjoint([*site.split("."), host.replace(".", "")])
    return is_label or any(word in site for word in ("".join(words), *words) if len(word) > 3)


def _read_tier(cell: str, problems: list[str]) -> int:
    """Return the tier that a cell such as "1", "Tier 2" or "high" gives, or else 2."""
    if number := re.fullmatch(r"(?:tier|t|p)?[ -]?0?([123])(?:[.,]0+)?(?:e\+0+)?", fold(cell)):
        return int(number[1])
    if tier := {"high": 1, "medium": 2, "low": 3}.get(fold(cell)):
        return tier
    problems.append(f'the tier "{cell}" is not 1, 2 or 3, so 2 is used')
    return 2


def _read_addresses(cell: str, problems: list[str]) -> tuple[str, ...]:
    """Return the web addresses in a cell, with `https://` added where it is missing."""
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


def _read_board(cell: str, problems: list[str]) -> str:
    """Return the address of the job board in a cell.

    A team's own column of this name may count the jobs, so a cell without an address is no problem.
    """
    boards = _read_addresses(cell, problems) if re.search(r"\.[^\W\d]|://", cell) else ()
    if len(boards) > 1:
        problems.append("only the first job board is read")
    return boards[0] if boards else ""


def _read_cik(cell: str, problems: list[str]) -> str:
    """Return the SEC number in a cell, without leading zeros."""
    if number := re.fullmatch(
        r"(?:cik)?[ :#'-]*0*([1-9]\d{0,9})(?:\.0)?", fold(cell).replace(",", ""), re.ASCII
    ):
        return number[1]
    if cell:
        problems.append(f'the cik "{cell}" is ignored: write its number at the SEC, like 1234567')
    return ""
