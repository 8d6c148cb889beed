"""The list of every report on a shelf. It reads each one's small cover, not its whole record."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from urllib.parse import quote

from pydantic import TypeAdapter

from rivalbrief.domain.news import Event
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.report.formatting import verdict
from rivalbrief.report.kinds import KINDS, kind_of
from rivalbrief.report.kinds.kind import Context, Cover
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter, newest_first
from rivalbrief.store.state import State, slugs_of
from rivalbrief.workspace.folder import Workspace

# A page for each competitor with all that was ever told of it, so that no week's folder repeats that.


def outdated(
    workspace: Workspace, links: Links, rerun: bool
) -> Iterator[tuple[CompetitorReport, list[Event]]]:
    """Each competitor whose page must be written, with all its events.

    It gets a page once its dossier no longer holds them all. The page changes only with its news, or when a
    brief is published again, which may take news away.
    """
    report = links.report
    if not report.is_weekly:
        return
    due = [
        each
        for each in report.competitors
        if (each.events or rerun if links.history(each) else each.history_more)
    ]
    if not due:
        return
    slugs = {each.slug: own for each, own in slugs_of(workspace.watchlist().competitors).items()}
    for competitor in due:
        told = State(workspace).events(slugs.get(competitor.slug, [competitor.slug]))
        others = [event for event in told if event.brief != report.as_of]
        yield competitor, [*competitor.events, *others, *competitor.history]


def context(links: Links, competitor: CompetitorReport, events: Sequence[Event]) -> Context:
    known = {event.id: event.model_copy(update={"competitor": competitor.name}) for event in events}
    whole = competitor.model_copy(update={"history": tuple(known.values())})
    report = links.report.model_copy(update={"competitors": (whole,)})
    show = Presenter(replace(links, report=report, base=f"../{report.as_of}/"))
    moves = [show.move(event) for event in newest_first(known.values())]
    return {"about": show.about, "rival": show.rival(competitor), "moves": moves}


COVER, COMPANIES = "cover.json", "companies.json"


@dataclass(frozen=True)
class IndexEntry:
    address: str
    as_of: date
    title: str
    coverage: str
    complete: bool
    lead: str
    draft: bool


@dataclass(frozen=True)
class CompanyEntry:
    """A competitor's line in the index, as of one weekly brief."""

    name: str
    address: str
    verdict: str
    status: str


COMPANY_LIST = TypeAdapter(list[CompanyEntry])


def companies(report: Report) -> list[CompanyEntry]:
    return [
        CompanyEntry(
            each.name, quote(f"{report.as_of}/dossiers/{each.slug}.html"), verdict(each), each.status
        )
        for each in sorted(report.competitors, key=lambda each: each.name.casefold())
    ]


def index_files(report: Report) -> dict[str, bytes]:
    """What the index needs to know of a report, to be kept in its folder."""
    files = {COVER: cover(report).model_dump_json().encode()}
    return files | ({COMPANIES: COMPANY_LIST.dump_json(companies(report))} if report.kind == "weekly" else {})


def read_index(shelf: Path, company: str) -> Context:
    """The companies are those of the newest weekly brief that has a readable list of them."""
    listed = entries(shelf)
    for brief in listed["weekly"]:
        with suppress(OSError, ValueError):
            rivals = COMPANY_LIST.validate_json((shelf / brief.address).with_name(COMPANIES).read_bytes())
            return index_context(company, listed, rivals)
    return index_context(company, listed, [])


def cover(report: Report) -> Cover:
    return kind_of(report).cover(report).model_copy(update={"as_of": report.as_of, "draft": report.draft})


def index_context(
    company: str, listed: Mapping[str, list[IndexEntry]], rivals: list[CompanyEntry]
) -> Context:
    return {
        "company": company,
        "weekly": listed["weekly"],
        "on_demand": listed["on-demand"],
        "companies": rivals,
        "lists": [(kind.title, listed[kind.name]) for kind in KINDS],
    }


def entries(shelf: Path) -> dict[str, list[IndexEntry]]:
    """The reports of each kind, newest first."""
    listed = {}
    for kind in KINDS:
        found = filter(None, (entry(shelf, page) for page in shelf.glob(f"{kind.folders}/brief.html")))
        listed[kind.name] = sorted(found, key=lambda each: (each.as_of, each.address), reverse=True)
    return listed


def entry(shelf: Path, page: Path) -> IndexEntry | None:
    found = read_cover(page.parent)
    try:
        as_of = found.as_of or date.fromisoformat(page.parent.name[:10])
    except ValueError:
        return None  # somebody else's folder
    address = quote(page.relative_to(shelf).as_posix())
    return IndexEntry(address, as_of, **found.model_dump(exclude={"format", "as_of"}))


def read_cover(folder: Path) -> Cover:
    try:
        return Cover.model_validate_json((folder / COVER).read_bytes())
    except (OSError, ValueError):
        return Cover(title=folder.name, coverage=f"{COVER} is unreadable; `rivalbrief render` restores it")
