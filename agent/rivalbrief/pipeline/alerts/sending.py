"""Sends each subscription the alerts that it waits for, within its quiet hours and daily cap.

An alert is tied to its message before that is sent, and the ledger of deliveries says who has had which
message. So after a kill or a failure, each recipient gets just the alerts that it lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, time

from rivalbrief.domain.scope import digest
from rivalbrief.report.alerts import alert_message
from rivalbrief.report.outbox import ALERT, Outbox, open_outbox
from rivalbrief.report.sending import Recipient, subscriber_recipients
from rivalbrief.store.alerts import Alert, WatchRecord, is_other_side, save_watch
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.subscribers import Subscriber


@dataclass
class Sent:
    """What a look's sending came to."""

    notes: list[str] = field(default_factory=list)
    """A sentence on each subscription that had alerts waiting."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why a subscription's message did not reach everyone, by its name."""
    cut_off: list[str] = field(default_factory=list)
    """A sentence on each message that a kill cut off as it left, and then the headlines that they held."""


def send_alerts(
    workspace: Workspace, record: WatchRecord, audiences: Sequence[Subscriber], day: date, clock: time
) -> Sent:
    """Send one message to each subscription that has alerts waiting, and save the record."""
    sent = Sent()
    with open_outbox(workspace) as outbox:
        sender = _Sender(workspace, record, outbox, day)
        for subscriber in audiences:
            waiting = [
                alert
                for alert in record.alerts
                if alert.is_waiting and alert.subscriptions.get(subscriber.name) == "waiting"
            ]
            if not waiting or not subscriber.urls:
                continue
            if subscriber.settings.is_quiet(clock):
                sent.notes.append(f"Held for {subscriber.name} until its quiet hours end.")
                continue
            earlier = len(outbox.failures)
            if note := sender.send(subscriber, waiting):
                sent.notes.append(note)
            if failures := outbox.failures[earlier:]:
                sent.failures[subscriber.name] = " ".join(failures)
        earlier = len(outbox.failures)
        sender.forget_old_messages()
        in_doubt = sender.cut_off_headlines()
        outbox.finish()
        sent.cut_off = [*outbox.failures[earlier:], *(f"It said: {headline}" for headline in in_doubt)]
    save_watch(workspace, record)
    return sent


class _Sender:
    """Sends one look's messages through an open outbox."""

    def __init__(self, workspace: Workspace, record: WatchRecord, outbox: Outbox, day: date) -> None:
        self._workspace, self._record, self._outbox, self._day = workspace, record, outbox, day

    def send(self, subscriber: Subscriber, waiting: Sequence[Alert]) -> str:
        """Send each of a subscriber's recipients the alerts that it lacks. Returns what to tell the user."""
        outbox, readers = self._outbox, subscriber_recipients(subscriber)
        todays = f"{ALERT}{self._day} {digest(subscriber.name)[:8]}"
        note = ""
        for reader in readers:
            if not (alerts := self._lacking(reader, waiting)):
                continue
            names = [name for name in outbox.ledger.messages if name.startswith(todays)]
            if sum(outbox.went_out(name, reader) for name in names) >= subscriber.settings.daily_cap:
                note = note or f"Held for {subscriber.name} until tomorrow: it has had its daily_cap."
                continue
            name = f"{todays} {digest(*(alert.event.id for alert in alerts))[:8]}"
            for alert in alerts:
                alert.messages = list(dict.fromkeys([*alert.messages, name]))
            save_watch(self._workspace, self._record)
            outbox.send(name, alert_message(self._workspace, alerts, subscriber.name), reader)
            if outbox.went_out(name, reader):
                note = f"Sent to {subscriber.name}."
        for alert in waiting:
            have_it = [reader for reader in readers if self._has(reader, alert)]
            if have_it:
                alert.sent = alert.sent or self._day
                if all(reader in have_it or self._was_refused(reader, alert) for reader in readers):
                    alert.subscriptions[subscriber.name] = "done"
        return note

    def cut_off_headlines(self) -> list[str]:
        """Return the headlines of the alerts whose message was begun and never finished."""
        begun = {
            name
            for name, receipts in self._outbox.ledger.messages.items()
            if any(receipt.state == "begun" for receipt in receipts.values())
        }
        return [alert.event.headline for alert in self._record.alerts if begun.intersection(alert.messages)]

    def forget_old_messages(self) -> None:
        """Remove from the ledger the alert messages whose alerts the record has forgotten."""
        kept = {name for alert in self._record.alerts for name in alert.messages}
        messages = self._outbox.ledger.messages
        for name in [name for name in messages if name.startswith(ALERT) and name not in kept]:
            del messages[name]

    def _lacking(self, reader: Recipient, waiting: Sequence[Alert]) -> list[Alert]:
        """Return the alerts that a reader has not had, the most important first and each story once.

        A competitor's changes of price keep their order, so that the last one gives today's price.
        """
        alerts: list[Alert] = []
        for alert in sorted(waiting, key=lambda alert: -alert.event.score):
            is_repeat = any(is_other_side(alert.event, chosen.event) for chosen in alerts)
            if not is_repeat and not self._has(reader, alert):
                alerts.append(alert)
        rivals = list(dict.fromkeys(alert.event.competitor for alert in alerts))
        return sorted(
            alerts,
            key=lambda alert: (rivals.index(alert.event.competitor), alert.event.date, waiting.index(alert)),
        )

    def _has(self, reader: Recipient, alert: Alert) -> bool:
        """Return whether a reader was sent an alert, or the same story under another rival."""
        sides = [other for other in self._record.alerts if is_other_side(alert.event, other.event)]
        return any(self._outbox.went_out(name, reader) for told in (alert, *sides) for name in told.messages)

    def _was_refused(self, reader: Recipient, alert: Alert) -> bool:
        receipts = (self._outbox.ledger.messages.get(name, {}).get(reader.key) for name in alert.messages)
        return any(receipt and receipt.state == "refused" for receipt in receipts)
