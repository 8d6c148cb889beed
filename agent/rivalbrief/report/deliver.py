"""Who is told about a brief, or about a run that went wrong, and that each is told once."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import Field

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import digest
from rivalbrief.report.messages import (
    ChatLine,
    Message,
    Recipient,
    UnconfirmedError,
    brief_link,
    brief_message,
    operators_message,
    send,
)
from rivalbrief.store.records import Record, load_record
from rivalbrief.workspace.folder import Workspace

DELIVERIES, SENT_NEWS = "deliveries.json", "sent-news.json"
BRIEFS_KEPT = 8


class Deliveries(Record):
    """For each message, the digests of its addresses. `begun` means that the outcome is not known."""

    messages: dict[str, dict[str, Literal["begun", "sent"]]] = Field(default_factory=dict)


class SentNews(Record):
    """For the latest briefs and each address's digest, the marks of the events that it was sent."""

    briefs: dict[str, dict[str, list[str]]] = Field(default_factory=dict)


class Outbox:
    """Sends each named message to each address once. The caller holds the lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._path = workspace, workspace.state / DELIVERIES
        self._record = load_record(
            self._path, Deliveries, "a brief that is run again will then be sent again"
        )

    def has_sent(self, name: str, recipient: Recipient) -> bool:
        return digest(recipient.url) in self._record.messages.get(name, ())

    def has_sent_any(self, start: str, recipient: Recipient) -> bool:
        return any(self.has_sent(name, recipient) for name in self._record.messages if name.startswith(start))

    def send_once(self, name: str, message: Message, recipient: Recipient) -> Iterator[str]:
        """Yields what went wrong."""
        key, states = digest(recipient.url), self._record.messages.setdefault(name, {})
        if key not in states:
            states[key] = "begun"
            self._record.save(self._path)  # first, so that a kill cannot lead to a second copy
            try:
                send(self._workspace, message, recipient)
                states[key] = "sent"
            except (InputError, ServiceError) as error:
                del states[key]
                yield f'"{message.title}" was not delivered. {error}.'
            except UnconfirmedError:
                pass  # stays "begun", which is reported below
            self._record.save(self._path)
        if states.get(key) == "begun":
            yield (
                f'"{message.title}" may not have arrived. {recipient.label} never confirmed it. '
                f'To send it again, delete "{key}" under "{name}" in {self._path} and run again.'
            )


def deliver(workspace: Workspace, report: Report, folder: Path) -> list[str]:
    """Send readers the brief, and operators its gaps and warnings, once each. Returns what went wrong."""
    link, set_apart = brief_link(workspace, report, folder), bool(workspace.settings.delivery.alert_urls)
    problems = []
    if workspace.settings.delivery.urls:
        problems += _with_outbox(workspace, lambda outbox: _send_brief(workspace, outbox, report, folder))
    if problems and set_apart:
        title = "The competitor brief did not reach everyone"
        problems += _raise_alert(workspace, Message(title, list(map(ChatLine, problems)), "failure", link))
    operators = _recipients(workspace, "alert_urls")
    if operators and (not report.complete or (report.warnings and set_apart)):
        message = operators_message(report, link)
        name = f"{'gaps' if not report.complete else 'warnings' if report.events else 'empty'} {report.as_of}"
        problems += _with_outbox(
            workspace,
            lambda outbox: (fault for each in operators for fault in outbox.send_once(name, message, each)),
        )
    return problems


def alert(workspace: Workspace, message: str) -> list[str]:
    """Say that a run failed. Returns what went wrong."""
    lines = [*message.splitlines(), "", f"Workspace: {workspace.root}"]
    return _raise_alert(
        workspace, Message("The competitor brief failed", list(map(ChatLine, lines)), "failure")
    )


def _send_brief(workspace: Workspace, outbox: Outbox, report: Report, folder: Path) -> Iterator[str]:
    """An address that has had this brief gets it again only for new events, or once its gaps are fixed."""
    path = workspace.state / SENT_NEWS
    sent = load_record(path, SentNews, "news that a second run on one day finds may then go unsent")
    told = sent.briefs.setdefault(str(report.as_of), {})
    compose = cache(lambda fresh: brief_message(workspace, report, folder, fresh))
    whole = f"brief {report.as_of}"
    for recipient in _recipients(workspace, "urls"):
        key = digest(recipient.url)
        known = set(told.get(key, ()))
        fresh = frozenset(each.id for each in report.events if key in told and known.isdisjoint(_marks(each)))
        if report.complete and not (fresh and outbox.has_sent(whole, recipient)):
            name = whole
        elif fresh:
            name = f"{whole} update {digest(*sorted(fresh))}"
        elif key not in told or not outbox.has_sent_any(whole, recipient):
            name = f"{whole} with gaps {digest(*sorted(each.id for each in report.events))}"
        else:
            continue
        yield from outbox.send_once(name, compose(fresh), recipient)
        if outbox.has_sent(name, recipient):
            told[key] = sorted(known.union(*map(_marks, report.events)))
            sent.briefs = dict(list(sent.briefs.items())[-BRIEFS_KEPT:])
            sent.save(path)


def _marks(event: Event) -> set[str]:
    """A story is the same to its reader when a further article gives it another lead, and so another id."""
    return {event.id, *(digest(event.competitor, each.url, each.quote) for each in event.evidence)}


def _with_outbox(workspace: Workspace, sending: Callable[[Outbox], Iterator[str]]) -> list[str]:
    try:
        workspace.state.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace.state / "deliveries.lock"):
            return list(sending(Outbox(workspace)))
    except (InputError, OSError) as error:
        return [f"A message about the brief was not delivered. {error}"]


def _raise_alert(workspace: Workspace, failure: Message) -> list[str]:
    """Keeps no record, because the state may be the very thing that is broken."""
    problems = []
    for recipient in _recipients(workspace, "alert_urls"):
        try:
            send(workspace, failure, recipient)
        except (InputError, ServiceError, UnconfirmedError) as error:
            problems.append(f"The alert was not delivered. {error}.")
    return problems


def _recipients(workspace: Workspace, setting: Literal["urls", "alert_urls"]) -> list[Recipient]:
    delivery = workspace.settings.delivery
    key = setting if delivery.alert_urls else "urls"
    origin = workspace.origin(f"delivery.{key}")
    return [
        Recipient(f"Address {number} of delivery.{key} (from {origin})", url.get_secret_value().strip())
        for number, url in enumerate(getattr(delivery, key), 1)
    ]
