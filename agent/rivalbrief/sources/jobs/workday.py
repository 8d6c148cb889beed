"""Fetches a Workday job board through the search that its own pages use.

Workday does not document it. It takes a POST, gives 20 jobs at a time, and states the total on the first
page alone.
"""

import re
from collections.abc import Iterator
from typing import Any

from rivalbrief.net.addresses import origin_of
from rivalbrief.net.fetch import Fetcher
from rivalbrief.sources.jobs.boards import Posting, board_in, build_posting, countries_in

API = re.compile(r"/wday/cxs/[^/]+/[^/]+/jobs$")
PAGE_SIZE = 20
CAPPED_TOTAL = 2000  # many boards state this total, and give no more jobs, however many they have
MISSING_SHARE = 0.05  # jobs that open or close meanwhile shift others between pages


def fetch_workday(fetcher: Fetcher, api: str, shown: str, *, sample: bool) -> list[Posting]:
    """Fetch a board's open jobs, or with `sample` its first page. Raises ServiceError or ValueError."""

    def page(offset: int) -> Any:
        search = {"appliedFacets": {}, "limit": PAGE_SIZE, "offset": offset, "searchText": ""}
        return fetcher.post(api, search, shown).json()

    try:
        first = page(0)
        total, jobs = first["total"], list(first["jobPostings"])
        if total >= CAPPED_TOTAL:
            raise ValueError(f"it lists {CAPPED_TOTAL:,} jobs or more, which Workday does not give in full")
        if not sample:
            for offset in range(PAGE_SIZE, total, PAGE_SIZE):
                jobs += page(offset)["jobPostings"]
        countries = tuple(sorted(set(_countries_of_filters(first.get("facets") or ()))))
        site = _site_of(api)
        postings = {
            job["externalPath"]: _posting(job, site, countries) for job in jobs if job.get("externalPath")
        }
    except (LookupError, TypeError, AttributeError):
        raise ValueError("its reply is no job board of Workday") from None
    if not sample and total - len(postings) > max(1, MISSING_SHARE * total):
        raise ValueError(f"it gave only {len(postings)} of its {total} jobs")
    return list(postings.values())


def _site_of(api: str) -> str:
    """Return the address under which a board's jobs have their pages."""
    if board := board_in(api):
        return board.page
    return f"{origin_of(api)}/{api.split('/')[-2]}"


def _posting(job: Any, site: str, countries: tuple[str, ...]) -> Posting:
    """Build a posting. It has no team or date, and several places are given only as "3 Locations"."""
    path = job["externalPath"]
    posting = build_posting(path, job["title"], "", [job.get("locationsText")], "", site + path, "")
    return posting.model_copy(update={"role": path, "board_countries": countries})


def _countries_of_filters(facets: Any) -> Iterator[str]:
    """Yield the countries in a board's filters by place, which cover every place of every job."""
    for facet in facets:
        values = facet.get("values") or ()
        yield from _countries_of_filters(value for value in values if "values" in value)
        if re.search("location|country", facet.get("facetParameter", ""), re.IGNORECASE):
            for value in values:
                yield from countries_in(value.get("descriptor") or "")
