"""Keeps `watch.json`: what `rivalbrief watch` has seen, which alerts it raised, and who still waits for them.

It is one file, so that an article counts as seen only together with the alert that it gave.
"""

from datetime import date, datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field

from rivalbrief.domain.news import Event
from rivalbrief.store.records import Record, load_record
from rivalbrief.workspace.folder import Workspace

WATCH_FILE = "watch.json"
IF_DELETED = "the next look then counts as the first, and alerts that were held back are not sent"
KEPT = timedelta(60)  # how long an alert is remembered; by then a weekly brief has its story
LONGEST_WAIT = timedelta(7)  # after which an article or a held alert is left to the weekly brief


class Alert(BaseModel):
    """An urgent move, and what became of it."""

    event: Event
    """It quotes public sources only, and holds none of the team's words."""
    tier: int
    reason: str
    """Why it is urgent, in words for its readers."""
    found: date
    lessons: str = ""
    """A digest of the mutes and corrections by which it was last judged."""
    subscriptions: dict[str, Literal["waiting", "done"]] = Field(default_factory=dict)
    """The subscriptions whose filter it passed, by name."""
    messages: list[str] = Field(default_factory=list)
    """The names of the messages that carried it. The ledger of deliveries says who has had those."""
    sent: date | None = None
    """The day on which it first reached anybody."""
    withdrawn: str = ""
    """Why it is not to be sent after all."""

    @property
    def is_waiting(self) -> bool:
        """Whether a subscription is still to get it."""
        return not self.withdrawn and "waiting" in self.subscriptions.values()


class Watched(BaseModel):
    """What is known of one source of one competitor."""

    since: date
    """What it published before this day was old when it was first looked at."""
    fingerprint: str = ""
    """For a feed, a digest of the reply whose items have all been judged."""
    next_item: date | None = None
    """The day of that reply's first item that still lay in the future."""


class Trouble(BaseModel):
    """A source, a model or a subscription that has failed in every look since it began to."""

    cause: str
    began: str
    """The time of the first failure, which tells this spell from any other."""
    looks: int = 0
    reported: bool = False


class WatchRecord(Record):
    """The content of watch.json."""

    sources: dict[str, Watched] = Field(default_factory=dict)
    """By the competitor's slug and the source's key."""
    seen: dict[str, dict[str, date]] = Field(default_factory=dict)
    """The dates of the recent articles that were judged, by the competitor's slug and the article's id."""
    alerts: list[Alert] = Field(default_factory=list)
    """Oldest first."""
    troubles: dict[str, Trouble] = Field(default_factory=dict)
    """By the name of what fails."""

    def forget_old(self, day: date) -> None:
        """Remove the articles and alerts that no look from this day on needs."""
        recent = (
            (slug, {key: dated for key, dated in articles.items() if dated >= day - LONGEST_WAIT})
            for slug, articles in self.seen.items()
        )
        self.seen = {slug: articles for slug, articles in recent if articles}
        self.alerts = [alert for alert in self.alerts if alert.found >= day - KEPT]


def load_watch(workspace: Workspace) -> WatchRecord:
    """Return the workspace's record of looks. Raises `InputError` if it is damaged or newer."""
    return load_record(workspace.state / WATCH_FILE, WatchRecord, IF_DELETED)


def save_watch(workspace: Workspace, record: WatchRecord) -> None:
    """Write the record of looks, atomically."""
    record.save(workspace.state / WATCH_FILE)


def last_look(workspace: Workspace) -> datetime | None:
    """Return when the record was last written, which every look that is completed does."""
    path = workspace.state / WATCH_FILE
    return datetime.fromtimestamp(path.stat().st_mtime).astimezone() if path.exists() else None


def quotes_alike(one: Event, other: Event) -> bool:
    """Return whether two events of one competitor rest on the same passage, or the same article and type."""
    return any(
        ours.document == theirs.document
        and (one.type == other.type or (ours.start < theirs.end and theirs.start < ours.end))
        for ours in one.quotes
        for theirs in other.quotes
    )


def is_other_side(one: Event, other: Event) -> bool:
    """Return whether two events tell one story, at one stage, under different rivals."""
    is_one_story = bool(one.story) and one.story == other.story and not one.is_page_change
    return is_one_story and one.competitor != other.competitor and one.stage == other.stage
