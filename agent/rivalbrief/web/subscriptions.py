"""The Alerts screen: shows, edits and tries the subscriptions. A saved address is never shown."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from rivalbrief.domain.scope import digest
from rivalbrief.pipeline.subscriptions import (
    recent_moves,
    remove_subscription,
    save_subscription,
    send_trial,
    would_get,
)
from rivalbrief.report.formatting import type_row, web_address
from rivalbrief.store.alerts import last_look, load_watch
from rivalbrief.web.visit import Screen, Visit
from rivalbrief.workspace.settings.editing import change_settings
from rivalbrief.workspace.settings.subscriptions import TYPES
from rivalbrief.workspace.subscribers import Subscriber, subscribers

PATH = "/subscriptions"
MOST_ALERTS = 10
LOOK_TIMES = {
    "": "Never",
    "0 8-18/2 * * 1-5": "Every two hours, 08:00 to 18:00, Monday to Friday",
    "0 8 * * *": "Every day at 08:00",
    "0 * * * *": "Every hour",
}

screen = Screen("Alerts", PATH)


@screen.get(PATH)
def subscriptions(visit: Visit) -> Response:
    """Show each subscription with what it would have got lately, and the latest alerts."""
    workspace = visit.workspace
    audiences, times = subscribers(workspace), workspace.settings.schedule.watch
    moves = recent_moves(workspace) if audiences else []
    record = load_watch(workspace)
    context = {
        "rows": [(_key(audience.name), audience, would_get(audience, moves)) for audience in audiences],
        "recent": len(moves),
        "labels": {name: type_row(name).label for name in TYPES} | {"other": "Company news and minor"},
        "times": times,
        "look_times": list(({times: times} | LOOK_TIMES).items()),
        "alerts": record.alerts[::-1][:MOST_ALERTS],
        "failing": [trouble.cause for trouble in record.troubles.values()],
        "looked": last_look(workspace),
        "is_scheduled_here": visit.request.app.state.scheduler.state == "on",
        "web_address": web_address,
    }
    return visit.page("subscriptions.html", context)


@screen.post(f"{PATH}/add", form_on=subscriptions)
def add(visit: Visit) -> Response:
    """Add a subscription."""
    return _save(visit, old_name="")


@screen.post(f"{PATH}/times", form_on=subscriptions)
def set_times(visit: Visit) -> Response:
    """Set when the scheduler looks for urgent news."""
    change_settings(visit.root, {"schedule.watch": visit.text("times") or None})
    return visit.redirect(PATH, "Saved.")


@screen.post(PATH + "/{key}/save", form_on=subscriptions)
def save(visit: Visit, key: str) -> Response:
    """Change a subscription."""
    return _save(visit, _subscriber(visit, key).name)


@screen.post(PATH + "/{key}/remove", form_on=subscriptions)
def remove(visit: Visit, key: str) -> Response:
    """Remove a subscription."""
    name = _subscriber(visit, key).name
    remove_subscription(visit.workspace, name)
    return visit.redirect(PATH, f"Removed “{name}”.")


@screen.post(PATH + "/{key}/test", form_on=subscriptions)
def test(visit: Visit, key: str) -> Response:
    """Send a subscription a test message."""
    subscriber = _subscriber(visit, key)
    send_trial(visit.workspace, subscriber)
    return visit.redirect(PATH, f"A test message was sent to “{subscriber.name}”.")


def _save(visit: Visit, old_name: str) -> Response:
    values = {
        "name": visit.text("name"),
        "urls": visit.text("urls").split(),
        "urls_variable": "" if visit.text("urls") else visit.text("urls_variable"),
        "when": visit.text("when"),
        "types": visit.texts("types"),
        "tiers": [_number(tier) for tier in visit.texts("tiers")],
        "competitors": _rivals(visit),
        "quiet_hours": visit.text("quiet_hours"),
        "daily_cap": _number(visit.text("daily_cap")),
    }
    return visit.redirect(PATH, f"Saved “{save_subscription(visit.workspace, old_name, values)}”.")


def _rivals(visit: Visit) -> list[str]:
    """Return the names typed, one on each line or with commas between. A rival's name may hold a comma."""
    watchlist, names = visit.workspace.watchlist(), []
    for line in filter(str.strip, visit.text("competitors").splitlines()):
        names += [line] if watchlist.find(line.strip()) else line.split(",")
    return [name.strip() for name in names if name.strip()]


def _number(text: str) -> int | str:
    """Return a positive whole number as such, and anything else as it is, for the settings to refuse."""
    return int(text) if text.isdecimal() and len(text) < 6 and int(text) else text


def _key(name: str) -> str:
    """Return what stands for a subscription in an address, since its name may hold any character."""
    return digest(name)[:8]


def _subscriber(visit: Visit, key: str) -> Subscriber:
    for subscriber in subscribers(visit.workspace):
        if _key(subscriber.name) == key:
            return subscriber
    raise HTTPException(404)
