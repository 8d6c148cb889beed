"""Decides what each recipient is owed of the weekly briefs, and tells operators of gaps and failures."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from rivalbrief.domain.errors import InputError, RivalbriefError, ServiceError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import digest
from rivalbrief.report.messages import (
    ChatLine,
    Message,
    brief_link,
    brief_message,
    draft_message,
    operators_message,
)
from rivalbrief.report.outbox import Ledger, Outbox, Receipt, open_outbox, read_ledger
from rivalbrief.report.publish import publish, report_folder
from rivalbrief.report.sending import Recipient, UnconfirmedError, recipients, send, subscriber_recipients
from rivalbrief.report.subscriptions import cut_down, subscription_message
from rivalbrief.store.briefs import BriefRecords, load_trace
from rivalbrief.store.reports import load_documents, load_report
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.subscribers import subscribers

BRIEFS_KEPT = 8  # briefs for which the ledger knows which events each recipient was sent


class _Due(NamedTuple):
    """A message about a brief that one recipient is to be sent."""

    name: str
    recipient: Recipient
    fresh: frozenset[str]
    """The ids of the events that are new, for a recipient that was sent the brief before."""


def owe_brief(workspace: Workspace, report: Report) -> None:
    """Record that a brief is owed to its readers, unless it is a draft.

    A run does so before its news counts as told, so that no kill or full disk makes it forget a delivery.
    """
    if not report.draft and (readers := brief_readers(workspace)):
        with open_outbox(workspace) as outbox:
            _plan(outbox, _parts(workspace, report), readers)


def deliver(workspace: Workspace, report: Report, folder: Path) -> list[str]:
    """Send what is owed from earlier runs, and then this brief unless it is a draft. Returns the failures.

    Operators are sent the brief's gaps and warnings, and the failures. Those in `alert_urls` are told once
    of a draft, if briefs are held for review or the web app is hosted.
    """
    readers, operators = brief_readers(workspace), recipients(workspace, "alert_urls")
    weekly = [] if report.draft else subscribers(workspace, "weekly")
    misconfigured = [problem for subscriber in weekly for problem in subscriber.problems]
    if not (readers or operators):
        return misconfigured
    link = brief_link(workspace, report, folder)
    has_alert_urls = bool(workspace.settings.delivery.alert_urls)
    failures: list[str] = []
    try:
        with open_outbox(workspace) as outbox:
            failures = outbox.failures
            failures += misconfigured
            _send_earlier_briefs(workspace, outbox, readers, report.as_of)
            if not report.draft:
                _send_brief(workspace, outbox, report, folder, readers)
                if not report.complete or (report.warnings and has_alert_urls):
                    outbox.post(_operators_name(report), operators_message(report, link), operators)
            elif has_alert_urls and (workspace.settings.delivery.hold or workspace.settings.web.url):
                outbox.post(f"draft {report.as_of}", draft_message(workspace, report, folder), operators)
            outbox.send_waiting([*readers, *operators])
            outbox.finish()
    except (InputError, OSError) as error:
        failures.append(f"Delivery stopped, and the next run tries again. {error}")
    if failures and has_alert_urls:
        title = "The competitor brief did not reach everyone"
        failures += _send_alert(workspace, Message(title, list(map(ChatLine, failures)), "failure", link))
    return failures


def brief_receipts(workspace: Workspace, as_of: date) -> list[Receipt]:
    """Return who has had the brief of a date and who is yet to get it, with one receipt for each recipient.

    A recipient in the settings to whom nothing was sent, as of a draft, is `owed`.
    """
    receipts = {
        reader.key: Receipt(recipient=reader.label, state="owed") for reader in brief_readers(workspace)
    }
    ledger = read_ledger(workspace)
    for name in _names(ledger, as_of):
        for key, receipt in ledger.messages[name].items():
            if key in receipts or receipt.went_out:
                receipts[key] = receipt
    return list(receipts.values())


def delivery_summary(workspace: Workspace, as_of: date) -> str:
    """Return a sentence that says who has had the brief of a date."""
    receipts = brief_receipts(workspace, as_of)
    if not receipts:
        return "Nothing was sent, since [delivery] has no urls."
    if missed := [receipt.recipient for receipt in receipts if receipt.state != "sent"]:
        return f"Every delivery address has had it, except {', '.join(missed)}."
    return "Every delivery address has had it, once."


def alert(workspace: Workspace, message: str) -> list[str]:
    """Tell operators that a run failed. Returns any problems in telling them."""
    lines = [*message.splitlines(), "", f"Workspace: {workspace.root}"]
    return _send_alert(
        workspace, Message("The competitor brief failed", list(map(ChatLine, lines)), "failure")
    )


def brief_readers(workspace: Workspace) -> list[Recipient]:
    """Return the recipients of the whole brief, and then those of the weekly subscriptions.

    A subscription with a mistake is left out, since it would be told that a misspelt rival did nothing.
    """
    weekly = [subscriber for subscriber in subscribers(workspace, "weekly") if not subscriber.problems]
    return [*recipients(workspace), *chain.from_iterable(map(subscriber_recipients, weekly))]


def _parts(workspace: Workspace, report: Report) -> dict[str, Report]:
    """Return each weekly subscription's part of a brief by its name, and the whole brief under ""."""
    weekly = subscribers(workspace, "weekly")
    return {"": report} | {subscriber.name: cut_down(report, subscriber) for subscriber in weekly}


def _send_earlier_briefs(
    workspace: Workspace, outbox: Outbox, readers: Sequence[Recipient], today: date
) -> None:
    """Send readers the briefs of other dates that they are owed, oldest first, from the workspace's record.

    What was owed to an address that has left the settings passes to those that were added since.
    """
    ledger, current = outbox.ledger, {reader.key for reader in readers}
    records = BriefRecords(workspace)
    days = {date.fromisoformat(name.split()[1]) for name in ledger.messages if name.startswith("brief ")}
    for day in sorted(days):
        names = _names(ledger, day)
        owed = {key for name in names for key in outbox.owed(name)}
        if owed - current:
            owed |= current - {key for name in names for key in ledger.messages[name]}
        audience = [reader for reader in readers if reader.key in owed]
        if audience and day != today and day not in records.drafts():
            try:
                report = _recorded_brief(workspace, day)
            except RivalbriefError as error:
                outbox.failures.append(
                    f"The brief of {day} is still owed to {', '.join(reader.label for reader in audience)}. "
                    f"{error} To publish and send it: rivalbrief send {day}"
                )
                continue
            _send_brief(workspace, outbox, report, report_folder(workspace, report), audience)
        if readers:
            _forget_owed(outbox, day, owed - current)
    records.clear_outgoing(today, [day for day in days if any(map(outbox.owed, _names(ledger, day)))])


def _recorded_brief(workspace: Workspace, as_of: date) -> Report:
    """Return a brief as it was last published. If its page is gone, to which messages link, restore it."""
    records = BriefRecords(workspace)
    report = load_report(records.outgoing(as_of))
    if not (report_folder(workspace, report) / "brief.html").is_file():
        record = records.folder(as_of)
        publish(workspace, report, load_documents(record), load_trace(record))
    return report


def _send_brief(
    workspace: Workspace, outbox: Outbox, report: Report, folder: Path, readers: Sequence[Recipient]
) -> None:
    """Send a brief to the readers that are due a message about it, and record which events they have."""
    ledger, day = outbox.ledger, str(report.as_of)
    parts = _parts(workspace, report)

    @cache
    def compose(subscription: str, fresh: frozenset[str]) -> Message:
        if subscription:
            return subscription_message(workspace, parts[subscription], folder, fresh, subscription)
        return brief_message(workspace, report, folder, fresh)

    for name, reader, fresh in _plan(outbox, parts, readers):
        outbox.send(name, compose(reader.subscription, fresh), reader)
        if outbox.went_out(name, reader):
            marks = ledger.news.setdefault(day, {})
            events = parts[reader.subscription].events
            marks[reader.key] = sorted(set(marks.get(reader.key, ())).union(*map(_marks, events)))
            ledger.news = dict(list(ledger.news.items())[-BRIEFS_KEPT:])
            outbox.save()


def _plan(outbox: Outbox, parts: Mapping[str, Report], readers: Sequence[Recipient]) -> list[_Due]:
    """Record the messages that readers are due as owed, in place of those of the date's earlier runs."""
    planned = [due for reader in readers if (due := _due(outbox, parts[reader.subscription], reader))]
    due_names = {due.recipient.key: due.name for due in planned}
    for name in _names(outbox.ledger, parts[""].as_of):
        for reader in readers:
            if due_names.get(reader.key) != name and reader.key in outbox.owed(name):
                del outbox.ledger.messages[name][reader.key]
    for due in planned:
        outbox.owe(due.name, due.recipient)
    outbox.save()
    return planned


def _due(outbox: Outbox, report: Report, reader: Recipient) -> _Due | None:
    """Return the message that a reader is due about its part of a brief, if any.

    A reader who has had this brief gets it again only for new events, or once its gaps are fixed.
    """
    whole, sent_marks = f"brief {report.as_of}", outbox.ledger.news.get(str(report.as_of), {})
    fresh: frozenset[str] = frozenset()
    if reader.key in sent_marks:
        known = set(sent_marks[reader.key])
        fresh = frozenset(event.id for event in report.events if known.isdisjoint(_marks(event)))
    is_update = fresh and outbox.went_out(whole, reader)
    if report.complete and not is_update:
        return _Due(whole, reader, fresh)
    if fresh:
        return _Due(f"{whole} update {digest(*sorted(fresh))}", reader, fresh)
    earlier = _names(outbox.ledger, report.as_of)
    if reader.key in sent_marks and any(outbox.went_out(name, reader) for name in earlier):
        return None
    every_id = digest(*sorted(event.id for event in report.events))
    return _Due(f"{whole} with gaps {every_id}", reader, fresh)


def _forget_owed(outbox: Outbox, as_of: date, keys: set[str]) -> None:
    """Delete what these recipients are owed of a date's brief from the ledger."""
    for name in _names(outbox.ledger, as_of):
        for key in keys & outbox.owed(name):
            del outbox.ledger.messages[name][key]


def _names(ledger: Ledger, as_of: date) -> list[str]:
    """Return the names of the messages that gave readers a date's brief or its updates, oldest first."""
    return [name for name in ledger.messages if name.startswith(f"brief {as_of}")]


def _operators_name(report: Report) -> str:
    """Return the name of the message that tells operators of a brief's gaps or warnings."""
    if not report.complete:
        return f"gaps {report.as_of}"
    return f"{'warnings' if report.events else 'empty'} {report.as_of}"


def _marks(event: Event) -> set[str]:
    """Return the keys by which an event is recognised as sent: its id, and a digest of each of its quotes.

    The id alone would not do, since a further article can give a story another lead, and so another id.
    """
    return {event.id, *(digest(event.competitor, cited.url, cited.quote) for cited in event.evidence)}


def _send_alert(workspace: Workspace, failure: Message) -> list[str]:
    """Send operators a failure without recording it, since the state may be the very thing that is broken."""
    problems = []
    for recipient in recipients(workspace, "alert_urls"):
        try:
            send(workspace, failure, recipient)
        except (InputError, ServiceError, UnconfirmedError) as error:
            problems.append(f"The alert was not delivered. {error}.")
    return problems
