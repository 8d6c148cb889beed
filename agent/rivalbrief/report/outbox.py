"""The ledger of deliveries: which recipient has had which message, and which are still owed."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal

from filelock import FileLock
from pydantic import Field

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.scope import Frozen, digest
from rivalbrief.report.messages import Message
from rivalbrief.report.sending import MailboxError, Recipient, UnconfirmedError, recipients, send
from rivalbrief.store.records import Record, load_record
from rivalbrief.workspace.folder import Workspace

log = logging.getLogger(__name__)

DELIVERIES, SENT_NEWS = "deliveries.json", "sent-news.json"
ALERT = "alert "  # begins the names of the messages of `rivalbrief watch`
IF_DELETED = "a brief that is run again will then be sent again, and one that is owed will not"

State = Literal["owed", "begun", "sent", "unconfirmed", "refused"]


class Receipt(Frozen):
    """What became of one message to one recipient."""

    recipient: str
    """The mailbox, or the position of any other address."""
    state: State
    """`owed` is tried again by every run. `begun` is being sent, or was cut off by a kill. `unconfirmed` got
    no answer, and is never repeated. `refused` is a mailbox that the mail server will not take."""
    cause: str = ""
    """Why the last try failed."""
    at: datetime | None = None
    """When it was last tried, if that is known."""

    @property
    def went_out(self) -> bool:
        """Whether the recipient has the message, or may have it."""
        return self.state not in ("owed", "refused")


class _Versioned(Record):
    format: int = 2


class Ledger(_Versioned):
    """The content of deliveries.json. Recipients go by `Recipient.key`."""

    messages: dict[str, dict[str, Receipt]] = Field(default_factory=dict)
    """The receipts of each message, by its name."""
    news: dict[str, dict[str, list[str]]] = Field(default_factory=dict)
    """The marks of the events that each recipient was sent, by the date of the latest briefs."""
    waiting: dict[str, Message] = Field(default_factory=dict)
    """The owed messages that cannot be composed again, by name."""


class _Format1(Record):
    messages: dict[str, dict[str, Literal["begun", "sent"]]] = Field(default_factory=dict)


class _SentNews(Record):
    briefs: dict[str, dict[str, list[str]]] = Field(default_factory=dict)


def read_ledger(workspace: Workspace) -> Ledger:
    """Return the workspace's ledger. Raises `InputError` if it is damaged or of a newer format."""
    path = workspace.state / DELIVERIES
    if load_record(path, _Versioned, IF_DELETED).format > 1:
        return load_record(path, Ledger, IF_DELETED)
    return _from_format_1(workspace)


def _from_format_1(workspace: Workspace) -> Ledger:
    """Build the ledger from format 1's two files, which record whole addresses.

    What went to an address counts for each mailbox or channel that it has today.
    """
    messages = load_record(workspace.state / DELIVERIES, _Format1, IF_DELETED).messages
    sent_news = load_record(workspace.state / SENT_NEWS, _SentNews, "a rerun may then send its news again")
    behind: dict[str, dict[str, str]] = {}
    for recipient in (*recipients(workspace), *recipients(workspace, "alert_urls")):
        behind.setdefault(digest(recipient.url), {})[recipient.key] = recipient.label

    def labels(address: str) -> dict[str, str]:
        return behind.get(address, {address: "An earlier address"})

    ledger = Ledger()
    for name, states in messages.items():
        ledger.messages[name] = {
            key: Receipt(recipient=label, state="sent" if state == "sent" else "unconfirmed")
            for address, state in states.items()
            for key, label in labels(address).items()
        }
    for day, sent in sent_news.briefs.items():
        ledger.news[day] = {key: marks for address, marks in sent.items() for key in labels(address)}
    return ledger


class Outbox:
    """Sends each named message to each recipient once, and records what became of it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._path = workspace, workspace.state / DELIVERIES
        self._unreachable: dict[str, ServiceError] = {}
        self._tried: set[tuple[str, str]] = set()
        self._refused_again: list[tuple[str, str, str]] = []
        self.ledger = read_ledger(workspace)
        self.failures: list[str] = []
        """A sentence for each delivery that failed since the outbox was opened."""

    def save(self) -> None:
        """Write the ledger, without the messages that nobody waits for."""
        ledger = self.ledger
        ledger.messages = {name: receipts for name, receipts in ledger.messages.items() if receipts}
        ledger.waiting = {name: message for name, message in ledger.waiting.items() if self.owed(name)}
        ledger.save(self._path)
        (self._workspace.state / SENT_NEWS).unlink(missing_ok=True)

    def went_out(self, name: str, recipient: Recipient) -> bool:
        """Return whether the message of that name went, or may have gone, to a recipient."""
        receipt = self.ledger.messages.get(name, {}).get(recipient.key)
        return receipt is not None and receipt.went_out

    def owed(self, name: str) -> set[str]:
        """Return the keys of the recipients that are owed a message.

        A refused mailbox counts while nobody has the message, since the fault is then likely the sender's.
        """
        receipts = self.ledger.messages.get(name, {})
        states = ["owed"] if any(receipt.went_out for receipt in receipts.values()) else ["owed", "refused"]
        return {key for key, receipt in receipts.items() if receipt.state in states}

    def owe(self, name: str, recipient: Recipient) -> None:
        """Note that a recipient is owed a message, unless it has a receipt for it. The caller saves."""
        receipts = self.ledger.messages.setdefault(name, {})
        receipts.setdefault(recipient.key, Receipt(recipient=recipient.label, state="owed"))

    def post(self, name: str, message: Message, audience: Sequence[Recipient]) -> None:
        """Send a message to the recipients that have had none of that name, and keep it while it is owed."""
        lines = [line._replace(text=self._workspace.redact(line.text)) for line in message.lines]
        self.ledger.waiting[name] = replace(message, lines=lines)
        for recipient in audience:
            self.owe(name, recipient)
        for recipient in audience:
            self.send(name, message, recipient)

    def send_waiting(self, audience: Sequence[Recipient]) -> None:
        """Send these recipients the kept messages that they are owed."""
        for name, message in list(self.ledger.waiting.items()):
            owed = self.owed(name)
            for recipient in {recipient.key: recipient for recipient in audience}.values():
                if recipient.key in owed:
                    self.send(name, message, recipient)

    def send(self, name: str, message: Message, recipient: Recipient) -> None:
        """Send a message to one recipient, unless it went there before or was tried a moment ago."""
        if (name, recipient.key) in self._tried:
            return
        self._tried.add((name, recipient.key))
        if self.went_out(name, recipient):
            if self.ledger.messages[name][recipient.key].state == "unconfirmed":
                self._report_unconfirmed(name, recipient.key)
            return
        was_refused = self._last_state(recipient) == "refused"
        self._record(name, recipient, "begun")  # first, so that a kill cannot lead to a second copy
        try:
            self._transmit(message, recipient)
        except UnconfirmedError as error:
            self._record(name, recipient, "unconfirmed", str(error))
            self._report_unconfirmed(name, recipient.key)
        except MailboxError as error:
            self._record(name, recipient, "refused", str(error))
            problem = f'"{message.title}" was not delivered. {error}. Correct that mailbox, or take it out.'
            if was_refused:
                self._refused_again.append((name, recipient.key, problem))
            else:
                self.failures.append(problem)
        except (InputError, ServiceError) as error:
            self._record(name, recipient, "owed", str(error))
            self.failures.append(f'"{message.title}" was not delivered. {error}. The next run tries again.')
        else:
            self._record(name, recipient, "sent")

    def finish(self) -> None:
        """Report the messages that a kill cut off, and the mailboxes that were refused once more.

        A mailbox that is known to be dead is only a warning, so long as somebody else has the message.
        """
        for name, receipts in self.ledger.messages.items():
            for key, receipt in receipts.items():
                if receipt.state == "begun":
                    receipts[key] = receipt.model_copy(update={"state": "unconfirmed"})
                    self._report_unconfirmed(name, key)
        for name, key, problem in self._refused_again:
            if key in self.owed(name):
                self.failures.append(problem)
            else:
                log.warning("%s", problem)
        self.save()

    def _transmit(self, message: Message, recipient: Recipient) -> None:
        """Send a message, unless the recipient's address has just failed in a way that holds for all."""
        if earlier := self._unreachable.get(recipient.url):
            cause = str(earlier).partition(": ")[2]
            raise ServiceError(f"{recipient.label}: {cause}", earlier.fault)
        try:
            send(self._workspace, message, recipient)
        except ServiceError as error:
            if error.fatal and recipient.mailbox:
                self._unreachable[recipient.url] = error
            raise

    def _last_state(self, recipient: Recipient) -> State | None:
        """Return the outcome of the latest try at sending a recipient anything."""
        receipts = (receipts.get(recipient.key) for receipts in self.ledger.messages.values())
        tries = [(receipt.at, receipt.state) for receipt in receipts if receipt and receipt.at]
        return max(tries)[1] if tries else None

    def _record(self, name: str, recipient: Recipient, state: State, cause: str = "") -> None:
        receipt = Receipt(recipient=recipient.label, state=state, cause=cause, at=datetime.now(UTC))
        self.ledger.messages.setdefault(name, {})[recipient.key] = receipt
        self.ledger.save(self._path)

    def _report_unconfirmed(self, name: str, key: str) -> None:
        remedy = f'To send it again, delete "{key}" under "{name}" in {self._path} and run again.'
        if name.startswith(ALERT):
            remedy = "It is not repeated, and the weekly brief will have its moves."
        recipient = self.ledger.messages[name][key].recipient
        self.failures.append(
            f'The message "{name}" may not have arrived. {recipient} never confirmed it. {remedy}'
        )


@contextmanager
def open_outbox(workspace: Workspace) -> Iterator[Outbox]:
    """Lock the ledger and yield its outbox. Raises `InputError` or `OSError` if it cannot be kept."""
    workspace.state.mkdir(parents=True, exist_ok=True)
    with FileLock(workspace.state / "deliveries.lock"):
        yield Outbox(workspace)


def post(workspace: Workspace, name: str, message: Message, audience: Sequence[Recipient]) -> list[str]:
    """Send a message once to each recipient, after anything kept that they are owed. Returns the failures.

    `name` identifies the message for ever. It must not start with "brief " or "alert ", which are taken.
    """
    with open_outbox(workspace) as outbox:
        outbox.send_waiting(audience)
        outbox.post(name, message, audience)
        outbox.finish()
        return outbox.failures
