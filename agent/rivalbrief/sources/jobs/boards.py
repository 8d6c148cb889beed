"""Recognises job boards, reads their postings as roles, and finds the countries in a job's location."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from rivalbrief.domain.scope import Frozen
from rivalbrief.sources.articles import date_or_none
from rivalbrief.text.markup import one_line
from rivalbrief.text.names import without_accents

LOCATIONS = re.compile(r"[;|•/]| or | & ")
PARTS = re.compile(r"[,():]| [-–] |\b(?:remote|hybrid|on-?site|office|hq|only)\b", re.IGNORECASE)

# Where a script builds the address, it ends in a part of the provider's own path, which names no board.
SLUG = r"(?!(?:v[01]|embed|posting-api)(?![\w.%-]))(?P<slug>[\w.%-]+)"
ESCAPED_SLASH = re.compile(r"\\{1,3}(?:/|u002f)", re.IGNORECASE)  # as in JSON inside a page
LONGEST_FIELD = 120
PROVIDER_NAMES = "Greenhouse, Lever, Ashby, Workable or Workday"
LOCALE = r"(?:[a-z]{2}-[a-z]{2}/)?"
WORKDAY_SITE = r"(?!(?:wday|[a-z]{2}-[a-z]{2})(?![\w-]))(?P<slug>[\w-]+)"
WORKABLE_BOARD = "https://apply.workable.com/{slug}"
WORKABLE_API = "https://apply.workable.com/api/v1/widget/accounts/{slug}"  # the documented one redirects here


class _Provider(NamedTuple):
    """A host of job boards, with the templates for a board's page and API."""

    pattern: str
    """Matches the address of a board, of one of its jobs, or of its API."""
    board: str
    api: str
    rank: int = 0
    """Where a page links to several boards, the lowest rank wins, so that a watched board stays the same."""


PROVIDERS = (
    _Provider(
        r"(?:(?:job-)?boards(?:-api)?|api)\.(?P<region>eu\.)?greenhouse\.io/"
        rf"(?:v1/boards/|embed/[\w/]+\?\S*?for=)?{SLUG}",
        "https://job-boards.{region}greenhouse.io/{slug}",
        "https://boards-api.greenhouse.io/v1/boards/{slug}/jobs?content=true",
    ),
    _Provider(
        rf"(?:jobs|api)\.(?P<region>eu\.)?lever\.co/(?:v0/postings/)?{SLUG}",
        "https://jobs.{region}lever.co/{slug}",
        "https://api.{region}lever.co/v0/postings/{slug}?mode=json",
    ),
    _Provider(
        rf"(?:jobs|api)\.ashbyhq\.com/(?:posting-api/job-board/)?{SLUG}",
        "https://jobs.ashbyhq.com/{slug}",
        "https://api.ashbyhq.com/posting-api/job-board/{slug}",
    ),
    _Provider(
        r"(?:apply\.workable\.com/(?:api/v\d/(?:widget/)?accounts/)?|www\.workable\.com/api/accounts/)"
        r"(?!(?:j|api)(?![\w-]))(?P<slug>[\w-]+)",
        WORKABLE_BOARD,
        WORKABLE_API,
        rank=1,
    ),
    _Provider(
        r"(?!(?:www|apply|jobs|help|resources|partners|developers?)\.)(?P<slug>[\w-]+)\.workable\.com(?![\w.])",
        WORKABLE_BOARD,
        WORKABLE_API,
        rank=2,
    ),
    _Provider(
        rf"(?P<tenant>[\w-]+)\.(?P<pod>wd\d+)\.myworkdayjobs\.com/(?:wday/cxs/[\w-]+/|{LOCALE}){WORKDAY_SITE}",
        "https://{tenant}.{pod}.myworkdayjobs.com/{slug}",
        "https://{tenant}.{pod}.myworkdayjobs.com/wday/cxs/{tenant}/{slug}/jobs",
        rank=1,
    ),
    _Provider(
        rf"(?P<pod>wd\d+)\.myworkdaysite\.com/(?:wday/cxs|{LOCALE}recruiting)/(?P<tenant>[\w-]+)/{WORKDAY_SITE}",
        "https://{pod}.myworkdaysite.com/recruiting/{tenant}/{slug}",
        "https://{pod}.myworkdaysite.com/wday/cxs/{tenant}/{slug}/jobs",
        rank=1,
    ),
)


class Board(NamedTuple):
    """The addresses of one company's job board: its public page and its API."""

    page: str
    api: str


class Posting(Frozen):
    """One advertisement on a board. A role that is offered in several places may have one for each."""

    id: str
    title: str
    team: str = ""
    location: str = ""
    countries: tuple[str, ...] = ()
    url: str = ""
    published: date | None = None
    role: str = ""
    """What the postings of one role share."""
    board_countries: tuple[str, ...] = ()
    """The countries of all the board's jobs, where its postings do not name all their places."""


def count_roles(postings: Iterable[Posting]) -> int:
    """Return how many different roles the postings advertise."""
    return len({posting.role for posting in postings})


def board_in(text: str) -> Board | None:
    """Return the first job board whose address is in the text, which may be one address or a whole page."""
    boards, text = [], ESCAPED_SLASH.sub("/", text)
    for provider in PROVIDERS:
        if match := re.search(f"//{provider.pattern}", text, re.IGNORECASE):
            parts = match.groupdict("")
            board = Board(provider.board.format(**parts), provider.api.format(**parts))
            boards.append((provider.rank, match.start(), board))
    return min(boards)[2] if boards else None


def read_postings(reply: Any) -> list[Posting]:
    """Return the open jobs in a board's JSON reply, whose shape tells the provider. Raises ValueError."""
    try:
        if isinstance(reply, list):
            postings = [_lever(job) for job in reply]
        elif "departments" in reply:
            teams = reply["departments"]
            postings = [_greenhouse(job | {"departments": [team]}) for team in teams for job in team["jobs"]]
        elif isinstance(jobs := reply["jobs"], list):
            listed = [job for job in jobs if job.get("isListed", True)]
            postings = [_listed_job(job) for job in listed]
        else:
            raise TypeError
    except (LookupError, TypeError, AttributeError):
        raise ValueError(f"its reply is no job board of {PROVIDER_NAMES}") from None
    return list(_with_roles({posting.id: posting for posting in postings}.values()))


def _with_roles(postings: Iterable[Posting]) -> Iterator[Posting]:
    """Give a role to each posting for which the provider names none.

    A team's postings of one title in different places are one role, even if the title names the place.
    Two in the same place are two openings.
    """
    openings: Counter[tuple[str, str]] = Counter()
    for posting in postings:
        place = place_key(posting.location)
        title = [word for word in place_key(posting.title).split() if word not in place.split()]
        job = f"{posting.team}: {' '.join(title)}"
        openings[job, place] += 1
        yield posting.model_copy(update={"role": posting.role or f"{job}, no. {openings[job, place]}"})


def _listed_job(job: Any) -> Posting:
    if "absolute_url" in job:
        return _greenhouse(job)
    return _workable(job) if "shortcode" in job else _ashby(job)


def _greenhouse(job: Any) -> Posting:
    team = next((department["name"] for department in job.get("departments") or ()), "")
    location = (job.get("location") or {}).get("name")
    posting = build_posting(
        job["id"], job["title"], team, [location], "", job["absolute_url"], job.get("first_published")
    )
    role = job.get("internal_job_id")
    return posting if role is None else posting.model_copy(update={"role": str(role)})


def _workable(job: Any) -> Posting:
    """Read a job of Workable's, which may be listed once for each of its places."""
    places = [place for place in job.get("locations") or [job] if not place.get("hidden")]
    locations = [", ".join(filter(None, (place.get("city"), place.get("country")))) for place in places]
    code, team = job["shortcode"], job.get("department")
    number = f"{code} {'; '.join(locations)}"
    posting = build_posting(number, job["title"], team, locations, "", job["url"], job.get("published_on"))
    return posting.model_copy(update={"role": str(code)})


def _lever(job: Any) -> Posting:
    about = job.get("categories") or {}
    team = about.get("team") or about.get("department")
    locations = about.get("allLocations") or [about.get("location")]
    return build_posting(
        job["id"], job["text"], team, locations, job.get("country"), job["hostedUrl"], job.get("createdAt")
    )


def _ashby(job: Any) -> Posting:
    url, team = job["jobUrl"], job.get("department") or job.get("team")
    locations = [
        job.get("location"),
        *(place.get("location") for place in job.get("secondaryLocations") or ()),
    ]
    country = ((job.get("address") or {}).get("postalAddress") or {}).get("addressCountry")
    return build_posting(
        job.get("id") or url, job["title"], team, locations, country, url, job.get("publishedAt")
    )


def build_posting(
    number: object, title: object, team: object, locations: list[Any], country: Any, url: Any, published: Any
) -> Posting:
    """Build a posting from the raw fields of any provider."""
    location = "; ".join(filter(None, locations))
    countries = countries_in(location) if len(locations) > 1 or not country else frozenset()
    return Posting(
        id=str(number),
        title=_short(title),
        team=_short(team),
        location=_short(location),
        countries=tuple(sorted(countries | _country_named(country or ""))),
        url=one_line(url) if re.match("https?://", url) else "",
        published=date_or_none(str(published or "")),
    )


def _short(value: object) -> str:
    return one_line(str(value or ""))[:LONGEST_FIELD]


def place_key(name: str) -> str:
    """Normalise a place's name for lookup in `places.json`."""
    return " ".join(re.findall(r"\w+", without_accents(name).casefold().replace(".", "")))


@lru_cache(maxsize=4096)
def countries_in(location: str) -> frozenset[str]:
    """Return the names of the countries that a job's location names.

    There is none for "Remote", "EMEA" or a town that the table lacks.
    """
    codes = {code for place in LOCATIONS.split(location) for code in _country_codes(place)}
    return frozenset(_place_tables()["countries"][code] for code in codes)


def _country_named(name: str) -> frozenset[str]:
    """Return the country in a job's country field, where "DE" is Germany and not Delaware."""
    known = _place_tables()["countries"].get(name.strip().upper())
    return frozenset([known]) if known else countries_in(name)


def _country_codes(location: str) -> set[str]:
    """Return the country codes of one location.

    A region settles which city is meant, and a city which region, as in "Berlin, DE" and "Dover, DE".
    """
    tables, keys = _place_tables(), [place_key(part) for part in PARTS.split(location)]
    regions = [tables["regions"][key].split() for key in keys if key in tables["regions"]]
    cities = [tables["cities"][key].split() for key in keys if key in tables["cities"]]
    if not regions:
        return {codes[0] for codes in cities}
    agreed = (code for code in regions[-1] if any(code in codes for codes in [*regions[:-1], *cities]))
    return {next(agreed, regions[-1][0])}


@cache
def _place_tables() -> dict[str, dict[str, str]]:
    """Load `places.json`: country names by code, and the codes for each region and city, likeliest first."""
    tables: dict[str, dict[str, str]] = json.loads(files(__package__).joinpath("places.json").read_bytes())
    return tables
