"""What a job board has shown, look by look."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Self

from rivalbrief.domain.hiring import OpenRoles
from rivalbrief.domain.news import Document
from rivalbrief.sources.jobs.boards import Posting
from rivalbrief.store.records import Record

WEEK = timedelta(7)


class BoardHistory(Record):
    looks: tuple[OpenRoles, ...] = ()
    opened: dict[str, date] = {}  # noqa: RUF012 (pydantic copies it)
    """The look at which each job that is still open was first seen."""
    countries: dict[str, date] = {}  # noqa: RUF012
    """The look at which each was first seen in any job."""
    teams: dict[str, date] = {}  # noqa: RUF012
    moves: tuple[Document, ...] = ()
    told: tuple[str, ...] = ()
    """The countries and teams that a move has named."""

    def after(self, postings: Sequence[Posting], day: date) -> Self:
        """With one more look. A team that is only renamed is as old as its oldest job."""
        opened = {each.id: self.opened.get(each.id, day) for each in postings}
        countries, teams = dict(self.countries), dict(self.teams)
        for posting in postings:
            for table, names in ((countries, posting.countries), (teams, [posting.team])):
                table |= {name: min(table.get(name, day), opened[posting.id]) for name in names if name}
        looks = (*(each for each in self.looks if each.seen < day), OpenRoles(seen=day, count=len(postings)))
        return self.model_copy(
            update={"looks": looks, "opened": opened, "countries": countries, "teams": teams}
        )

    @property
    def last_week(self) -> OpenRoles:
        """The look to compare the newest with. Runs in between must not cut a surge into small steps."""
        today = self.looks[-1].seen
        since_move = [each for each in self.looks if not self.moves or each.seen >= self.last_move]
        return next((each for each in reversed(since_move) if today - each.seen >= WEEK), since_move[0])

    @property
    def last_move(self) -> date:
        return (self.moves[-1].published if self.moves else None) or date.min
