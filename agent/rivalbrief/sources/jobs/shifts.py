"""Finds and words a real shift in a company's hiring. Jobs come and go every week, which is none."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from rivalbrief.domain.news import Document, EventType, PageChange
from rivalbrief.sources.jobs.boards import Posting
from rivalbrief.sources.jobs.history import BoardHistory

STILL_NEW = timedelta(28)  # a country or team has this long to gather its jobs
FEWEST_IN_COUNTRY = 2
FEWEST_IN_TEAM = 3
SURGE = 5, 0.3  # more jobs, and their share of last week's
CUT = 10, 0.4
MOST_QUOTED = 4
MOST_LISTED = 50


class Shift(NamedTuple):
    type: EventType
    deed: str
    """What follows the company's name."""
    postings: Sequence[Posting]
    subject: str = ""
    """The new country or team."""


def shifts(postings: Sequence[Posting], history: BoardHistory) -> list[Shift]:
    """The weightiest first. `history` already holds this look."""
    found = [
        Shift(
            "expansion", f"is hiring in {name}, a country new to its job board: {len(jobs)} roles", jobs, name
        )
        for name, jobs in _new(history.countries, postings, lambda job: job.countries, history)
        if len(jobs) >= FEWEST_IN_COUNTRY
    ]
    found += [
        Shift(
            "workforce", f"is hiring for {name}, a team new to its job board: {len(jobs)} roles", jobs, name
        )
        for name, jobs in _new(history.teams, postings, lambda job: [job.team], history)
        if len(jobs) >= FEWEST_IN_TEAM
    ]
    return [*sorted(found, key=lambda shift: -len(shift.postings)), *_in_size(postings, history)]


def describe(company: str, found: Sequence[Shift], board: str, day: date) -> Document:
    """One move for them all. `board` is cited, or else the first job."""
    lead = found[0]
    headline = f"{company} {lead.deed}"
    quote = f"{headline}."
    if lead.postings:
        commonest = Counter(map(_line, lead.postings)).most_common(MOST_QUOTED)
        lines = (f"{count} × {line}" if count > 1 else line for line, count in commonest)
        quote = f"New on its job board: {'; '.join(lines)}."
    quote += "".join(f" It {shift.deed}." for shift in found[1:3])
    listed = list(dict.fromkeys(job for shift in found for job in shift.postings))[:MOST_LISTED]
    return Document(
        url=board,
        title=f"The job board of {company} on {day}",
        text="\n\n".join([quote, *(f"{_line(job)} {job.url}".strip() for job in listed)]),
        published=day,
        source="jobs",
        owner=company,
        change=PageChange(type=lead.type, headline=headline, quote=quote),
    )


def _new(
    first_seen: Mapping[str, date],
    postings: Sequence[Posting],
    names_of: Callable[[Posting], Iterable[str]],
    history: BoardHistory,
) -> Iterator[tuple[str, list[Posting]]]:
    since = max(history.looks[0].seen, history.looks[-1].seen - STILL_NEW)
    for name, day in sorted(first_seen.items()):
        if day > since and name not in history.told:
            yield name, [job for job in postings if name in names_of(job)]


def _in_size(postings: Sequence[Posting], history: BoardHistory) -> Iterator[Shift]:
    earlier, now = history.last_week, len(postings)
    span = f"from {earlier.count} to {now} since {earlier.seen.day} {earlier.seen:%B}"
    if now - earlier.count >= max(SURGE[0], SURGE[1] * earlier.count):
        new = [job for job in postings if history.opened[job.id] > earlier.seen]
        teams = Counter(job.team for job in new if job.team).most_common(1)
        mostly = "".join(f", with {count} new in {team}" for team, count in teams if count > len(new) / 2)
        yield Shift("workforce", f"has raised its open roles {span}{mostly}", new)
    elif earlier.count - now >= max(CUT[0], CUT[1] * earlier.count):
        yield Shift("workforce", f"has reduced its open roles {span}", ())


def _line(job: Posting) -> str:
    return f"“{job.title}”" + (f" ({job.location})" if job.location else "")
