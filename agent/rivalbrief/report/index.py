"""Lists every report in the output folder, reading each one's small cover instead of its whole record."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from pydantic import TypeAdapter

from rivalbrief.domain.report import Report
from rivalbrief.report.formatting import verdict
from rivalbrief.report.kinds import KINDS, kind_of
from rivalbrief.report.kinds.kind import Context, Cover
from rivalbrief.report.output_folder import battlecard_page, dossier_page
from rivalbrief.report.word_search import MOVES, ensure_script, moves_script

COVER, COMPANIES = "cover.json", "companies.json"


@dataclass(frozen=True)
class IndexEntry:
    """A report's line in the index."""

    address: str
    as_of: date
    title: str
    coverage: str
    complete: bool
    lead: str
    """Its first headline."""
    draft: bool
    slides: str = ""
    """The address of its PowerPoint file, if it has one."""


@dataclass(frozen=True)
class CompanyEntry:
    """A competitor's line in the index, as of one weekly brief."""

    name: str
    address: str
    verdict: str
    status: str
    aliases: tuple[str, ...] = ()
    battlecard: str = ""
    """The address of its battlecard."""


COMPANY_LIST = TypeAdapter(list[CompanyEntry])


def index_files(report: Report) -> dict[str, bytes]:
    """Return the files of a report's folder that the index reads: its cover, and a weekly one's lists."""
    cover = kind_of(report).cover(report).model_copy(update={"as_of": report.as_of, "draft": report.draft})
    files = {COVER: cover.model_dump_json().encode()}
    if report.kind == "weekly":
        files[COMPANIES] = COMPANY_LIST.dump_json(companies(report))
        files[MOVES] = moves_script(report).encode()
    return files


def companies(report: Report) -> list[CompanyEntry]:
    """Return the index's line for each competitor of a weekly brief, in alphabetical order."""
    return [
        CompanyEntry(
            rival.name,
            quote(f"{report.as_of}/{dossier_page(rival.slug)}"),
            verdict(rival),
            rival.status,
            rival.aliases,
        )
        for rival in sorted(report.competitors, key=lambda rival: rival.name.casefold())
    ]


def read_index(root: Path, company: str) -> Context:
    """Read the covers of the reports under `root`, and return the context of the index page.

    The companies are those of the newest weekly brief that has a readable list of them.
    """
    listed = _entries_by_kind(root)
    folders = [(root / unquote(brief.address)).parent for brief in listed["weekly"]]
    scripts = [quote(f"{folder.name}/{MOVES}") for folder in folders if ensure_script(folder)]
    cards = {card.address for card in listed["battlecard"]}
    for brief, folder in zip(listed["weekly"], folders, strict=True):
        with suppress(OSError, ValueError):
            rivals = COMPANY_LIST.validate_json((folder / COMPANIES).read_bytes())
            prices = quote(f"{folder.name}/prices.html") if (folder / "prices.html").is_file() else ""
            rivals = [_with_battlecard(rival, cards) for rival in rivals]
            return index_context(company, listed, rivals, scripts, brief, prices)
    return index_context(company, listed, [], scripts)


def index_context(
    company: str,
    listed: Mapping[str, list[IndexEntry]],
    rivals: list[CompanyEntry],
    scripts: Sequence[str] = (),
    latest: IndexEntry | None = None,
    prices: str = "",
) -> Context:
    """Build the context of the index page.

    `lists` pairs the heading of each kind of report with its entries, newest first. `companies` are as of the
    brief `latest`, and `prices` is the address of its prices. `scripts` hold the moves that are searched.
    """
    return {
        "company": company,
        "weekly": listed["weekly"],
        "on_demand": listed["on-demand"],
        "companies": rivals,
        "lists": [(kind.title, listed[kind.name]) for kind in KINDS],
        "scripts": list(scripts),
        "latest": latest,
        "prices": prices,
    }


def _with_battlecard(rival: CompanyEntry, cards: set[str]) -> CompanyEntry:
    address = quote(battlecard_page(PurePosixPath(unquote(rival.address)).stem))
    return replace(rival, battlecard=address) if address in cards else rival


def _entries_by_kind(root: Path) -> dict[str, list[IndexEntry]]:
    listed = {}
    for kind in KINDS:
        entries = filter(None, (_entry(root, page) for page in root.glob(f"{kind.folders}/brief.html")))
        listed[kind.name] = sorted(entries, key=lambda entry: (entry.as_of, entry.address), reverse=True)
    return listed


def _entry(root: Path, page: Path) -> IndexEntry | None:
    cover = _read_cover(page.parent)
    try:
        as_of = cover.as_of or date.fromisoformat(page.parent.name[:10])
    except ValueError:
        return None  # somebody else's folder
    address = quote(page.relative_to(root).as_posix())
    slides = address.removesuffix("html") + "pptx" if page.with_suffix(".pptx").is_file() else ""
    return IndexEntry(address, as_of, slides=slides, **cover.model_dump(exclude={"format", "as_of"}))


def _read_cover(folder: Path) -> Cover:
    try:
        return Cover.model_validate_json((folder / COVER).read_bytes())
    except (OSError, ValueError):
        return Cover(title=folder.name, coverage="Its summary could not be read")
