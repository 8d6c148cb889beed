"""Tells people about a brief, or about a run that went wrong, through Apprise."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from filelock import FileLock
from pydantic import Field

from rivalbrief.domain.base import digest
from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.report import Report
from rivalbrief.net.failures import MEANINGS, status_error
from rivalbrief.net.retry import with_retries
from rivalbrief.report.gaps import once_each
from rivalbrief.report.summary import summary
from rivalbrief.store.records import Record, load_record
from rivalbrief.workspace.folder import Workspace

RECORD_FILE = "deliveries.json"
NAMED_GAPS = 10

# What opens a mention or a disguised link in chat services: @here, <!channel>, <url|label>, [label](url).
CHAT_MARKUP = re.compile(r"@|<(?=[!#]|\w+:)|\](?=[(\[:])")
ZERO_WIDTH_SPACE = "\u200b"


class Deliveries(Record):
    """For each message, the digests of its addresses. `begun` means that the outcome is not known."""

    messages: dict[str, dict[str, Literal["begun", "sent"]]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Address:
    label: str
    """How errors name it. The address itself is a secret."""
    url: str = field(repr=False)


@dataclass(frozen=True)
class Message:
    title: str
    text: str
    kind: Literal["info", "warning", "failure"]
    link: str = ""


class UnconfirmedError(Exception):
    """The message went out and no answer came back, so another try might be a second copy."""


def deliver(workspace: Workspace, report: Report, folder: Path) -> list[str]:
    """Send the top moves, and an alert if there are gaps, once to each address. Returns what went wrong."""
    link = _link(workspace, folder)
    brief = Message(f"Competitor brief, {report.as_of}", summary(report), "info", link)
    # A brief with gaps is followed by the fixed one.
    edition = "" if report.complete else f" with gaps {digest(*sorted(each.id for each in report.events))}"
    problems = _send_once(workspace, f"brief {report.as_of}{edition}", brief, _addresses(workspace, "urls"))
    if problems and workspace.settings.delivery.alert_urls:
        undelivered = Message(
            "The competitor brief did not reach everyone", "\n".join(problems), "failure", link
        )
        problems += _raise_alert(workspace, undelivered)
    if not report.complete:
        gaps = Message(f"The competitor brief of {report.as_of} has gaps", _gaps(report), "warning", link)
        problems += _send_once(workspace, f"gaps {report.as_of}", gaps, _addresses(workspace, "alert_urls"))
    elif report.warnings and not report.events and workspace.settings.delivery.alert_urls:
        title, text = (
            f"The competitor brief of {report.as_of} is empty",
            "\n".join(once_each(report.warnings)),
        )
        doubt = Message(title, text, "warning", link)
        problems += _send_once(workspace, f"empty {report.as_of}", doubt, _addresses(workspace, "alert_urls"))
    return problems


def alert(workspace: Workspace, message: str) -> list[str]:
    """Say that a run failed. Returns what went wrong."""
    text = f"{message}\n\nWorkspace: {workspace.root}"
    return _raise_alert(workspace, Message("The competitor brief failed", text, "failure"))


def _raise_alert(workspace: Workspace, failure: Message) -> list[str]:
    """Keeps no record, because the state may be the very thing that is broken."""
    problems = []
    for address in _addresses(workspace, "alert_urls"):
        try:
            _send(workspace, failure, address)
        except (InputError, ServiceError, UnconfirmedError) as error:
            problems.append(f"The alert was not delivered. {error}.")
    return problems


def _link(workspace: Workspace, folder: Path) -> str:
    page = folder / "brief.html"
    if base := workspace.settings.output.url:
        inside = page.resolve().relative_to(workspace.output.resolve())
        return f"{base.rstrip('/')}/{quote(inside.as_posix())}"
    return str(page)


def _gaps(report: Report) -> str:
    gaps = sorted((each for each in report.competitors if not each.complete), key=lambda each: each.tier)
    lines = [f"{len(gaps)} of {len(report.competitors)} competitors were not fully checked."]
    lines += [f"- {each.name}: {'; '.join(each.problems)[:200] or each.status}" for each in gaps[:NAMED_GAPS]]
    if len(gaps) > NAMED_GAPS:
        lines.append(f"- and {len(gaps) - NAMED_GAPS} more")
    return "\n".join([*lines, "", "Run `rivalbrief doctor` to find the cause."])


def _addresses(workspace: Workspace, setting: Literal["urls", "alert_urls"]) -> list[Address]:
    delivery = workspace.settings.delivery
    key = setting if delivery.alert_urls else "urls"
    origin = workspace.origin(f"delivery.{key}")
    return [
        Address(f"Address {number} of delivery.{key} (from {origin})", url.get_secret_value().strip())
        for number, url in enumerate(getattr(delivery, key), 1)
    ]


def _send_once(workspace: Workspace, name: str, message: Message, addresses: list[Address]) -> list[str]:
    if not addresses:
        return []
    try:
        workspace.state.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace.state / "deliveries.lock"):
            return list(_send_unsent(workspace, name, message, addresses))
    except (InputError, OSError) as error:
        return [f'"{message.title}" was not delivered. {error}']


def _send_unsent(
    workspace: Workspace, name: str, message: Message, addresses: list[Address]
) -> Iterator[str]:
    path = workspace.state / RECORD_FILE
    record = load_record(path, Deliveries, "a brief that is run again will then be sent again")
    states = record.messages.setdefault(name, {})
    for address in addresses:
        key = digest(address.url)
        if key not in states:
            states[key] = "begun"
            record.save(path)  # first, so that a kill cannot lead to a second copy
            try:
                _send(workspace, message, address)
                states[key] = "sent"
            except (InputError, ServiceError) as error:
                del states[key]
                yield f'"{message.title}" was not delivered. {error}.'
            except UnconfirmedError:
                pass  # stays "begun", which is reported below
            record.save(path)
        if states.get(key) == "begun":
            yield (
                f'"{message.title}" may not have arrived. {address.label} never confirmed it. '
                f'To send it again, delete "{key}" under "{name}" in {path} and run again.'
            )


def _send(workspace: Workspace, message: Message, address: Address) -> None:
    import apprise

    logger = logging.getLogger("apprise")
    logger.propagate = False  # its lines quote addresses
    logger.setLevel(logging.DEBUG)  # and only at this level do they say why a request failed
    service = apprise.Apprise.instantiate(address.url)
    if service is None:
        raise InputError(f"{address.label} is not one that Apprise can use; see docs/scheduling.md")
    body = CHAT_MARKUP.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", workspace.redact(message.text))
    if message.link:
        body += f"\n\nFull brief: {message.link}"

    def request() -> None:
        result = apprise.Apprise(service).notify(
            body, message.title, message.kind, body_format="text", log_level=logging.DEBUG
        )
        if result.status == apprise.AppriseResultStatus.TIMEOUT:
            raise UnconfirmedError(f"{address.label}: {MEANINGS['timeout']}")
        if not result:
            raise _failure(address.label, "\n".join(entry.message for entry in result.logs()), body)

    with_retries(request, workspace.settings.limits)


def _failure(label: str, log: str, body: str) -> Exception:
    """Apprise gives the cause only in its log, which holds secrets: name the kind and quote nothing."""
    log = "\n".join(line for line in log.splitlines() if "Payload" not in line and line not in body)
    if status := re.search(r"\berror[=: ]+([45]\d\d)\b", log):
        return status_error(label, int(status[1]), {})
    if re.search(r"Read timed out|RemoteDisconnected", log):
        return UnconfirmedError(f"{label}: {MEANINGS['timeout']}")
    if re.search(r"NameResolutionError|Name or service not known|nodename nor servname|getaddrinfo", log):
        return ServiceError(f"{label}: {MEANINGS['dns']}", "dns")
    if re.search(r"NewConnectionError|ConnectTimeout|Connection refused", log):
        return ServiceError(f"{label}: {MEANINGS['refused']}", "refused")
    return ServiceError(
        f"{label}: the service did not take it. `apprise -vv -b test ADDRESS` shows why", "rejected"
    )
