"""Sends the brief to its readers, and gaps and failures to operators, each message once to each address."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import Field

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import digest
from rivalbrief.net.failures import MEANINGS, status_error
from rivalbrief.net.retry import with_retries, within
from rivalbrief.report.messages import (
    ChatLine,
    Message,
    brief_link,
    brief_message,
    chat_body,
    operators_message,
)
from rivalbrief.store.records import Record, load_record
from rivalbrief.workspace.folder import Workspace

DELIVERIES, SENT_NEWS = "deliveries.json", "sent-news.json"
BRIEFS_KEPT = 8
MAIL = {
    "mailto", "mailtos", "mailgun", "sendgrid", "ses", "o365", "azure", "smtp2go", "sparkpost", "resend",
    "brevo", "postmark",
}  # fmt: skip


@dataclass(frozen=True)
class Recipient:
    """An Apprise address to send messages to."""

    label: str
    """How errors name it. The address itself is a secret."""
    url: str = field(repr=False)


class UnconfirmedError(Exception):
    """A message went out and no answer came back, so another try might send a second copy."""


class Deliveries(Record):
    """Which messages went to which addresses, each as a digest. `begun` means that the outcome is unknown."""

    messages: dict[str, dict[str, Literal["begun", "sent"]]] = Field(default_factory=dict)


class SentNews(Record):
    """Which events of the latest briefs went to which addresses, so that a second run sends only new ones."""

    briefs: dict[str, dict[str, list[str]]] = Field(default_factory=dict)


class _Outbox:
    """Sends each named message to each address once. The caller holds the lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._path = workspace, workspace.state / DELIVERIES
        self._record = load_record(
            self._path, Deliveries, "a brief that is run again will then be sent again"
        )

    def has_sent(self, name: str, recipient: Recipient) -> bool:
        """Return whether the message of that name went, or may have gone, to a recipient."""
        return digest(recipient.url) in self._record.messages.get(name, ())

    def has_sent_any(self, prefix: str, recipient: Recipient) -> bool:
        """Return whether any message whose name starts with `prefix` went to a recipient."""
        return any(
            self.has_sent(name, recipient) for name in self._record.messages if name.startswith(prefix)
        )

    def send_once(self, name: str, message: Message, recipient: Recipient) -> Iterator[str]:
        """Send a message unless this recipient has had one of that name, and yield any problems."""
        key, states = digest(recipient.url), self._record.messages.setdefault(name, {})
        if key not in states:
            states[key] = "begun"
            self._record.save(self._path)  # first, so that a kill cannot lead to a second copy
            try:
                _send(self._workspace, message, recipient)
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
    """Send readers the brief, and operators its gaps and warnings, once each. Returns any problems."""
    link = brief_link(workspace, report, folder)
    has_alert_urls = bool(workspace.settings.delivery.alert_urls)
    problems = []
    if workspace.settings.delivery.urls:
        problems += _with_outbox(workspace, lambda outbox: _send_brief(workspace, outbox, report, folder))
    if problems and has_alert_urls:
        title = "The competitor brief did not reach everyone"
        problems += _send_alert(workspace, Message(title, list(map(ChatLine, problems)), "failure", link))
    needs_attention = not report.complete or (report.warnings and has_alert_urls)
    if needs_attention and _recipients(workspace, "alert_urls"):
        problems += _with_outbox(workspace, lambda outbox: _send_gaps(workspace, outbox, report, link))
    return problems


def alert(workspace: Workspace, message: str) -> list[str]:
    """Tell operators that a run failed. Returns any problems in telling them."""
    lines = [*message.splitlines(), "", f"Workspace: {workspace.root}"]
    return _send_alert(
        workspace, Message("The competitor brief failed", list(map(ChatLine, lines)), "failure")
    )


def _send_brief(workspace: Workspace, outbox: _Outbox, report: Report, folder: Path) -> Iterator[str]:
    """Send the brief to every reader's address, and yield any problems.

    An address that has had this brief gets it again only for new events, or once its gaps are fixed.
    """
    path = workspace.state / SENT_NEWS
    sent = load_record(path, SentNews, "news that a second run on one day finds may then go unsent")
    sent_marks = sent.briefs.setdefault(str(report.as_of), {})
    compose = cache(lambda fresh: brief_message(workspace, report, folder, fresh))
    whole = f"brief {report.as_of}"
    for recipient in _recipients(workspace, "urls"):
        key = digest(recipient.url)
        known = set(sent_marks.get(key, ()))
        fresh: frozenset[str] = frozenset()
        if key in sent_marks:
            fresh = frozenset(event.id for event in report.events if known.isdisjoint(_marks(event)))
        is_update = fresh and outbox.has_sent(whole, recipient)
        if report.complete and not is_update:
            name = whole
        elif fresh:
            name = f"{whole} update {digest(*sorted(fresh))}"
        elif key not in sent_marks or not outbox.has_sent_any(whole, recipient):
            name = f"{whole} with gaps {digest(*sorted(event.id for event in report.events))}"
        else:
            continue
        yield from outbox.send_once(name, compose(fresh), recipient)
        if outbox.has_sent(name, recipient):
            sent_marks[key] = sorted(known.union(*map(_marks, report.events)))
            sent.briefs = dict(list(sent.briefs.items())[-BRIEFS_KEPT:])
            sent.save(path)


def _send_gaps(workspace: Workspace, outbox: _Outbox, report: Report, link: str) -> Iterator[str]:
    """Send operators a brief's gaps and warnings, and yield any problems."""
    subject = "gaps"
    if report.complete:
        subject = "warnings" if report.events else "empty"
    message = operators_message(report, link)
    for recipient in _recipients(workspace, "alert_urls"):
        yield from outbox.send_once(f"{subject} {report.as_of}", message, recipient)


def _marks(event: Event) -> set[str]:
    """Return the keys by which an event is recognised as sent: its id, and a digest of each of its quotes.

    The id alone would not do, since a further article can give a story another lead, and so another id.
    """
    return {event.id, *(digest(event.competitor, cited.url, cited.quote) for cited in event.evidence)}


def _with_outbox(workspace: Workspace, sending: Callable[[_Outbox], Iterator[str]]) -> list[str]:
    """Run `sending` with the outbox locked, and return any problems."""
    try:
        workspace.state.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace.state / "deliveries.lock"):
            return list(sending(_Outbox(workspace)))
    except (InputError, OSError) as error:
        return [f"A message about the brief was not delivered. {error}"]


def _send_alert(workspace: Workspace, failure: Message) -> list[str]:
    """Send operators a failure without recording it, since the state may be the very thing that is broken."""
    problems = []
    for recipient in _recipients(workspace, "alert_urls"):
        try:
            _send(workspace, failure, recipient)
        except (InputError, ServiceError, UnconfirmedError) as error:
            problems.append(f"The alert was not delivered. {error}.")
    return problems


def _recipients(workspace: Workspace, setting: Literal["urls", "alert_urls"]) -> list[Recipient]:
    """Return the addresses under a setting. Without `alert_urls`, alerts go to `urls`."""
    delivery = workspace.settings.delivery
    key = setting if delivery.alert_urls else "urls"
    origin = workspace.origin(f"delivery.{key}")
    return [
        Recipient(f"Address {number} of delivery.{key} (from {origin})", url.get_secret_value().strip())
        for number, url in enumerate(getattr(delivery, key), 1)
    ]


def _send(workspace: Workspace, message: Message, recipient: Recipient) -> None:
    """Send one message to one address through Apprise, in the form that suits the service.

    Raises `InputError` for an unusable address, `ServiceError` for a failure, or `UnconfirmedError`.
    """
    import apprise

    logger = logging.getLogger("apprise")
    logger.propagate = False  # its lines quote addresses
    logger.setLevel(logging.DEBUG)  # and only at this level do they say why a request failed
    # Apprise's own deadline leaves a thread behind that keeps the process alive, so ours is used.
    service = apprise.Apprise.instantiate(recipient.url, asset=apprise.AppriseAsset(service_timeout=0))
    if service is None:
        raise InputError(f"{recipient.label} is not one that Apprise can use; see docs/operations.md")
    is_mail = recipient.url.partition("://")[0].lower() in MAIL
    preferred = service.resolve_format(None)
    if is_mail and message.html and preferred == apprise.NotifyFormat.HTML:
        body, body_format = message.html, "html"
    else:
        body_format = "markdown" if preferred == apprise.NotifyFormat.MARKDOWN else "text"
        lines = [line._replace(text=workspace.redact(line.text)) for line in message.lines]
        body = chat_body(lines, message.link, body_format == "markdown", service.body_maxlen)
    attach = [str(path) for path in message.attachments] if is_mail else []

    def notify() -> apprise.AppriseResult:
        return apprise.Apprise(service).notify(
            body, message.title, message.kind, body_format, attach=attach or None, log_level=logging.DEBUG
        )

    def request() -> None:
        try:
            result = within(workspace.settings.limits.timeout_seconds, notify)
        except TimeoutError:
            raise UnconfirmedError(f"{recipient.label}: {MEANINGS['timeout']}") from None
        if not result:
            raise _failure(recipient.label, "\n".join(entry.message for entry in result.logs()), body)

    with_retries(request, workspace.settings.limits)


def _failure(label: str, log: str, body: str) -> Exception:
    """Build the error for a failed delivery from Apprise's log.

    Only that log gives the cause, but it holds secrets, so the error quotes nothing from it.
    """
    log = "\n".join(line for line in log.splitlines() if "Payload" not in line and line not in body)
    if status := re.search(r"\berror[=: ]+([45]\d\d)\b", log):
        return status_error(label, int(status[1]), {})
    if re.search(r"Read timed out|RemoteDisconnected|unexpectedly closed", log):
        return UnconfirmedError(f"{label}: {MEANINGS['timeout']}")
    if re.search(r"NameResolutionError|Name or service not known|nodename nor servname|getaddrinfo", log):
        return ServiceError(f"{label}: {MEANINGS['dns']}", "dns")
    if re.search(r"NewConnectionError|ConnectTimeout|Connection refused", log):
        return ServiceError(f"{label}: {MEANINGS['refused']}", "refused")
    return ServiceError(
        f"{label}: the service did not take it. `apprise -vv -b test ADDRESS` shows why", "rejected"
    )
