"""Lists the recipients behind Apprise addresses, and sends one message to one of them."""

import logging
import re
import smtplib
import sys
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from traceback import walk_tb
from typing import Any, Literal

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.scope import digest
from rivalbrief.net.failures import MEANINGS, status_error
from rivalbrief.net.retry import with_retries, within
from rivalbrief.report.messages import ChatLine, Dialect, Message, chat_body
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.subscribers import Subscriber

SMTP = {"mailto", "mailtos"}
MAIL = SMTP | {
    "mailgun", "sendgrid", "ses", "o365", "azure", "smtp2go", "sparkpost", "resend", "brevo", "postmark",
}  # fmt: skip
TARGET_LISTS = ("targets", "channels", "rooms", "users", "topics", "devices")  # of Apprise's plugins
SIGN_IN_REQUIRED = 530
NO_PASSWORDS = re.compile(r"(?:basic |SmtpClient)authentication is (?:disabled|not supported)", re.IGNORECASE)
SHORTEST_LIMIT = 2000  # characters; services that Apprise credits with fewer take longer messages

_caught: ContextVar[list[BaseException]] = ContextVar("caught")


@dataclass(frozen=True)
class Recipient:
    """One mailbox or chat channel of an Apprise address, or the whole of an address that lists none."""

    label: str
    """How people are told of it. The address itself is a secret."""
    url: str = field(repr=False)
    mailbox: str = ""
    channel: str = ""
    """A digest of the account and the channel, room or phone number, which may be a secret too."""
    subscription: str = ""
    """The name of the weekly subscription whose part of the brief it gets, if not the whole."""

    @property
    def key(self) -> str:
        """The digest under which its deliveries are recorded. It stays when others join its address."""
        return digest(*filter(None, [self.subscription]), self.mailbox.casefold() or self.channel or self.url)


class UnconfirmedError(Exception):
    """A message went out and no answer came back, so another try might send a second copy."""


class MailboxError(ServiceError):
    """The mail server refuses one mailbox for good."""


def recipients(workspace: Workspace, setting: Literal["urls", "alert_urls"] = "urls") -> list[Recipient]:
    """Return the recipients under a delivery setting, each once. Without `alert_urls`, those of `urls`."""
    delivery = workspace.settings.delivery
    name = setting if delivery.alert_urls else "urls"
    origin = workspace.origin(f"delivery.{name}")
    found: dict[str, Recipient] = {}
    for number, url in enumerate(getattr(delivery, name), 1):
        label = f"Address {number} of delivery.{name} (from {origin})"
        for recipient in recipients_at(url.get_secret_value().strip(), label):
            found.setdefault(recipient.key, recipient)
    return list(found.values())


def subscriber_recipients(subscriber: Subscriber) -> list[Recipient]:
    """Return the recipients behind a subscriber's addresses, each once.

    Those of a weekly subscription have keys of their own, since each part of a brief is its own message.
    """
    part = subscriber.name if subscriber.settings.when == "weekly" else ""
    found: dict[str, Recipient] = {}
    for number, url in enumerate(subscriber.urls, 1):
        for recipient in recipients_at(url, f'Address {number} of the subscription "{subscriber.name}"'):
            found.setdefault(recipient.key, replace(recipient, subscription=part))
    return list(found.values())


def recipients_at(url: str, label: str) -> list[Recipient]:
    """Return a recipient for each mailbox or channel of an address, or one for the whole address."""
    service, found = _service(url), []
    if service is not None and _scheme(url) in MAIL:
        found = [Recipient(mailbox, url, mailbox) for mailbox in _mailboxes(service)]
    elif service is not None:
        channels = _channels(service)
        found = [
            Recipient(f"{label}, channel {number}" if len(channels) > 1 else label, url, channel=channel)
            for number, channel in enumerate(channels, 1)
        ]
    return found or [Recipient(label, url)]


def is_usable(url: str) -> bool:
    """Return whether Apprise can send to an address."""
    return _service(url) is not None


def with_mailboxes(url: str, mailboxes: list[str]) -> str:
    """Return a mail address that sends to these mailboxes, from the same account. Raises `InputError`."""
    service = _service(url)
    targets = _mailboxes(service)
    are_pairs = any(not isinstance(target, str) for target in targets.values())
    service.targets = [targets.get(name) or ((False, name) if are_pairs else name) for name in mailboxes]
    service.cc, service.bcc = set(), set()
    changed = str(service.url(privacy=False))
    reread = _service(changed)
    if not reread or list(_mailboxes(reread)) != mailboxes or reread.url_identifier != service.url_identifier:
        raise InputError("This mail account’s list cannot be changed here. Change it in the .env file.")
    return changed


def send(workspace: Workspace, message: Message, recipient: Recipient) -> None:
    """Send one message to one recipient through Apprise, in the form that suits the service.

    Raises `InputError` for an unusable address, `ServiceError` for a failure, or `UnconfirmedError`.
    """
    import apprise

    service = _service(recipient.url)
    if service is None:
        raise InputError(f"{recipient.label} is not one that Apprise can use; see docs/operations.md")
    if recipient.mailbox:
        service.targets, service.cc, service.bcc = [_mailboxes(service)[recipient.mailbox]], set(), set()
    elif recipient.channel:
        its_list, target = _channels(service)[recipient.channel]
        for name in _target_lists(service):
            setattr(service, name, [target] if name == its_list else [])
    if "rto=" not in recipient.url:  # Apprise waits only four seconds for an answer
        service.socket_read_timeout = workspace.settings.limits.timeout_seconds
    is_mail = _scheme(recipient.url) in MAIL
    preferred = service.resolve_format(None)
    if is_mail and message.html and preferred == apprise.NotifyFormat.HTML:
        body, body_format = message.html, "html"
    else:
        body_format = "markdown" if preferred == apprise.NotifyFormat.MARKDOWN else "text"
        markup: Dialect = "slack" if service.service_name == "Slack" else "markdown"
        room = max(service.body_maxlen, SHORTEST_LIMIT) - len(f"{message.title}\r\n")  # Discord counts it
        body = _chat_text(workspace, message, markup if body_format == "markdown" else "text", room)
    attach = [str(path) for path in message.attachments if is_mail and path.is_file()]
    title = message.subject if is_mail and message.subject else message.title

    def notify() -> None:
        caught: list[BaseException] = []
        _caught.set(caught)
        result = apprise.Apprise(service).notify(
            body, title, message.kind, body_format, attach=attach or None, log_level=logging.DEBUG
        )
        if result:
            return
        if _scheme(recipient.url) in SMTP and caught and isinstance(caught[-1], OSError):
            raise _smtp_failure(workspace, recipient.label, caught[-1])
        failure = _logged_failure(recipient.label, "\n".join(entry.message for entry in result.logs()), body)
        raise _with_remedy(failure, service)

    def request() -> None:
        try:
            within(workspace.settings.limits.timeout_seconds, notify)
        except TimeoutError:
            raise UnconfirmedError(f"{recipient.label}: {MEANINGS['timeout']}") from None

    with_retries(request, workspace.settings.limits)


def _chat_text(workspace: Workspace, message: Message, dialect: Dialect, room: int) -> str:
    """Return a message's body for chat: its short form, if it has one and the whole does not fit."""

    def body(lines: Sequence[ChatLine], limit: int) -> str:
        redacted = [line._replace(text=workspace.redact(line.text)) for line in lines]
        return chat_body(redacted, message.link, dialect, limit)

    is_too_long = message.short_lines and len(body(message.lines, sys.maxsize)) > room
    return body(message.short_lines if is_too_long else message.lines, room)


def _scheme(url: str) -> str:
    return url.partition("://")[0].lower()


def _service(url: str) -> Any:
    """Return Apprise's plugin for an address, or None if it cannot use the address."""
    import apprise

    logger = logging.getLogger("apprise")
    logger.propagate = False  # its lines quote addresses
    logger.setLevel(logging.DEBUG)  # and only at this level do they say why a request failed
    logger.addFilter(_keep_exception)
    # Apprise's own deadline leaves a thread behind that keeps the process alive, so ours is used.
    return apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(service_timeout=0))


def _keep_exception(_: logging.LogRecord) -> bool:
    """Keep the exception that Apprise is handling as it logs, since it passes on none."""
    if error := sys.exc_info()[1]:
        _caught.get([]).append(error)
    return True


def _mailboxes(service: Any) -> dict[str, Any]:
    """Map each mailbox of a mail plugin, with those in `cc` and `bcc`, to the target that stands for it.

    Some plugins' targets are mailboxes, and others' are pairs of a name and a mailbox.
    """
    are_pairs = any(not isinstance(target, str) for target in service.targets)
    copied = sorted({*getattr(service, "cc", ()), *getattr(service, "bcc", ())})
    targets: list[Any] = [
        *service.targets,
        *((False, mailbox) if are_pairs else mailbox for mailbox in copied),
    ]
    return {target[1] if are_pairs else target: target for target in targets}


def _target_lists(service: Any) -> list[str]:
    return [name for name in TARGET_LISTS if isinstance(vars(service).get(name), list)]


def _channels(service: Any) -> dict[str, tuple[str, Any]]:
    """Map a digest of each target of a plugin to the name of its list and the target.

    It is empty unless the plugin sends to each target apart, so that one may fail while another succeeds.
    """
    targets = [(name, target) for name in _target_lists(service) for target in getattr(service, name)]
    if len(targets) != len(service) or not (account := service.url_id()):
        return {}
    return {digest(account, name, repr(target)): (name, target) for name, target in targets}


def _smtp_failure(workspace: Workspace, label: str, error: OSError) -> Exception:
    """Build the error for a failed SMTP exchange, from the server's reply and how far the exchange got.

    A failure before any mailbox was named is `fatal`: the address's other mailboxes would fare the same.
    """
    steps = {frame.f_code.co_name for frame, _ in walk_tb(error.__traceback__)}
    is_fatal = "sendmail" not in steps
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code, reply = next(iter(error.recipients.values()))
    elif isinstance(error, smtplib.SMTPResponseException):
        code, reply = error.smtp_code, error.smtp_error  # type: ignore[assignment]
    elif "data" in steps:
        return UnconfirmedError(f"{label}: {MEANINGS['timeout']}")
    else:
        cause = workspace.redact(error.strerror or str(error))
        return ServiceError(
            f"{label}: the mail server's connection failed ({cause})", "refused", fatal=is_fatal
        )
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    said = f"{label}: the mail server answered {code} {' '.join(workspace.redact(text).split())[:200]}"
    if NO_PASSWORDS.search(text):
        said += ". Microsoft 365 takes no SMTP password; use an o365:// address, as in docs/operations.md"
    if code < 500:
        return ServiceError(said, "server", fatal=is_fatal)
    if isinstance(error, smtplib.SMTPRecipientsRefused) and code != SIGN_IN_REQUIRED:
        return MailboxError(said, "rejected")
    return ServiceError(said, "rejected", fatal=is_fatal)


def _with_remedy(failure: Exception, service: Any) -> Exception:
    """Add the remedy to the failure of a Teams address whose form was retired in November 2025."""
    if getattr(service, "power_automate", True) or not isinstance(failure, ServiceError):
        return failure
    remedy = "Teams has retired this form of address, so paste the webhook's whole https:// address"
    return ServiceError(f"{failure}. {remedy}", failure.fault)


def _logged_failure(label: str, log: str, body: str) -> Exception:
    """Build the error for a failed delivery from Apprise's log.

    Only that log gives the cause, but it holds secrets, so the error quotes nothing from it.
    """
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
