"""Changes a workspace's subscriptions and tries them out, for the web app."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from pydantic import ValidationError

from rivalbrief.domain.errors import InputError, RivalbriefError, ServiceError
from rivalbrief.domain.news import Event
from rivalbrief.report.alerts import trial_message
from rivalbrief.report.sending import UnconfirmedError, is_usable, send, subscriber_recipients
from rivalbrief.store.alerts import load_watch, quotes_alike
from rivalbrief.store.state import State
from rivalbrief.stories.urgency import why_urgent
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.editing import change_settings
from rivalbrief.workspace.settings.subscriptions import SubscriptionSettings
from rivalbrief.workspace.subscribers import Subscriber, resolve

LOOKED_BACK = timedelta(28)
Table = dict[str, Any]


class RecentMove(NamedTuple):
    """A recent move, with what a subscription's filter needs to know of it."""

    event: Event
    tier: int
    is_urgent: bool


def save_subscription(workspace: Workspace, old_name: str, values: Mapping[str, object]) -> str:
    """Add a subscription, or change the one called `old_name`, and return its name.

    A key whose value is empty is removed. With no new address, the saved ones stay. Raises `InputError`.
    """

    def changed(tables: list[Table] | None) -> list[Table]:
        tables = list(tables or [])
        place = _place(tables, old_name) if old_name else len(tables)
        table = dict(tables[place]) if old_name else {}
        has_new_address = values.get("urls") or values.get("urls_variable")
        table |= {
            key: value for key, value in values.items() if has_new_address or not key.startswith("urls")
        }
        table = {key: value for key, value in table.items() if value}
        _check(workspace, table)
        others = [*tables[:place], *tables[place + 1 :]]
        if any(other["name"].strip().casefold() == table["name"].casefold() for other in others):
            raise InputError(f"There is a subscription called “{table['name']}” already.")
        return [*tables[:place], table, *tables[place + 1 :]]

    change_settings(workspace.root, {"subscriptions": changed})
    return str(values["name"])


def remove_subscription(workspace: Workspace, name: str) -> None:
    """Take a subscription out of the settings. Raises `InputError` if there is none of that name."""

    def without(tables: list[Table] | None) -> list[Table] | None:
        tables = list(tables or [])
        del tables[_place(tables, name)]
        return tables or None

    change_settings(workspace.root, {"subscriptions": without})


def send_trial(workspace: Workspace, subscriber: Subscriber) -> None:
    """Send a test message to a subscriber's recipients. Raises an error that names those that failed."""
    failures = [] if subscriber.urls else list(subscriber.problems)
    for recipient in subscriber_recipients(subscriber):
        try:
            send(workspace, trial_message(subscriber.name), recipient)
        except (InputError, ServiceError, UnconfirmedError) as error:
            failures.append(f"{error}.")
    if failures:
        raise RivalbriefError("\n".join(["The test did not reach everyone.", *failures]))


def recent_moves(workspace: Workspace) -> list[RecentMove]:
    """Return the moves of the last four weeks that have any, from briefs and alerts, newest first."""
    alerted = [alert.event for alert in load_watch(workspace).alerts if not alert.withdrawn]
    state, watchlist = State(workspace), workspace.watchlist()
    if not (days := [*state.briefs(), *(event.date for event in alerted)]):
        return []
    since = max(days) - LOOKED_BACK
    reported = state.events(since=since)
    unreported = [
        event
        for event in alerted
        if event.date >= since and not any(quotes_alike(event, told) for told in reported)
    ]
    moves = []
    for event in sorted([*reported, *unreported], key=lambda event: event.date, reverse=True):
        if rival := watchlist.find(event.competitor):
            is_on_page = event.type == "pricing" and event.is_page_change
            is_urgent = event.alerted or event in unreported or why_urgent(event, is_on_page=is_on_page)
            moves.append(
                RecentMove(event.model_copy(update={"competitor": rival.name}), rival.tier, bool(is_urgent))
            )
    return moves


def would_get(subscriber: Subscriber, moves: list[RecentMove]) -> list[Event]:
    """Return those of the moves that a subscriber would have been sent."""
    takes_all = subscriber.settings.when == "weekly"
    return [
        event
        for event, tier, is_urgent in moves
        if (takes_all or is_urgent) and subscriber.wants(event, tier)
    ]


def _place(tables: list[Table], name: str) -> int:
    for place, table in enumerate(tables):
        if table["name"].strip() == name:
            return place
    raise InputError(f"There is no subscription called “{name}”. Somebody may have just changed it.")


def _check(workspace: Workspace, table: Table) -> None:
    """Raise `InputError`, in words for the form, unless a subscription's table is right."""
    if not (table.get("urls") or table.get("urls_variable")):
        raise InputError("Give an address to send to.")
    try:
        settings = SubscriptionSettings.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        field = " ".join(str(part).replace("_", " ") for part in first["loc"][:1]).capitalize()
        raise InputError(f"{field}: {first['msg'].removeprefix('Value error, ')}.") from None
    watchlist = workspace.watchlist()
    for name in settings.competitors:
        watchlist.require(name)
    for number, url in enumerate(resolve(settings, watchlist, workspace.environment).urls, 1):
        if not is_usable(url):
            raise InputError(
                f"Address {number} cannot be used. Paste a Slack, Teams or Discord webhook. Email needs an "
                "Apprise address that names your mail server: see Delivery in docs/operations.md."
            )
