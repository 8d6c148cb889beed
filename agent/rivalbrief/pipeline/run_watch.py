"""Looks at the live sources and sends what is urgent, for `rivalbrief watch`.

A look writes its own record, the sources' snapshots and the ledger of deliveries. It takes no weekly lock and
moves no weekly state. Code that researches or sends is imported only by a look that needs it.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from filelock import FileLock, Timeout

from rivalbrief.domain.errors import InputError, RivalbriefError, explain
from rivalbrief.domain.news import Event
from rivalbrief.domain.scope import digest
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.pipeline.alerts.collecting import Collected, collect
from rivalbrief.store.alerts import (
    LONGEST_WAIT,
    Alert,
    Trouble,
    WatchRecord,
    load_watch,
    quotes_alike,
    save_watch,
)
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.state import State
from rivalbrief.text.dates import check_year
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.subscribers import Subscriber, subscribers
from rivalbrief.workspace.watchlist import Watchlist

FAILING_LOOKS = 3  # in a row, after which the operator is told

log = logging.getLogger(__name__)


@dataclass
class Look:
    """What one look found and did."""

    day: date
    has_subscriptions: bool = False
    """Whether any subscription takes alerts."""
    competitors: int = 0
    """How many competitors have a live source."""
    first_looks: int = 0
    """How many sources were looked at for the first time."""
    articles: int = 0
    """How many articles and changes of pages were new."""
    alerts: list[Alert] = field(default_factory=list)
    waiting_for_brief: list[Event] = field(default_factory=list)
    """The new moves that are not urgent."""
    notes: list[str] = field(default_factory=list)
    """Who was sent a message, and what was held back or withdrawn."""
    gaps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    misconfigured: list[str] = field(default_factory=list)
    """What is wrong with the subscriptions."""
    undelivered: list[str] = field(default_factory=list)


def watch(
    workspace: Workspace,
    as_of: date | None = None,
    *,
    search: bool = False,
    progress: Progress = no_progress,
    now: datetime | None = None,
) -> Look | None:
    """Look at the live sources, and send each subscription what is urgent.

    With `as_of`, the look is that of the day before. Quiet hours go by the clock, `now`, all the same.
    Returns None if another look is going on. A failure is raised, and told to the operator once a day.
    """
    check_year("--as-of", as_of)
    watchlist = workspace.watchlist()
    zone = workspace.settings.schedule.timezone
    local = (now or datetime.now(UTC)).astimezone(ZoneInfo(zone) if zone else None)
    look = Look(date.fromordinal(as_of.toordinal() - 1) if as_of else local.date())
    workspace.state.mkdir(exist_ok=True)
    try:
        held = FileLock(workspace.state / "watch.lock").acquire(blocking=False)
    except Timeout:
        return None
    with held:
        try:
            search = search or workspace.settings.schedule.watch_searches
            _look(workspace, watchlist, look, as_of, local, search, progress)
        except Exception as error:
            cause = workspace.redact(explain(error))
            _tell_operators(workspace, f"watch failed {local.date()}", "Competitor alerts failed", [cause])
            raise
    return look


def _look(
    workspace: Workspace,
    watchlist: Watchlist,
    look: Look,
    as_of: date | None,
    now: datetime,
    search: bool,
    progress: Progress,
) -> None:
    """Collect, judge, record and send, and fill in `look`."""
    record, audiences = load_watch(workspace), subscribers(workspace, "now")
    look.has_subscriptions = bool(audiences)
    collected = collect(workspace, watchlist.competitors, record, look.day, search=search, progress=progress)
    look.competitors = sum(found.is_covered for found in collected)
    if not look.competitors:
        raise InputError(
            f"There is no live source to look at. Give competitors feeds or pages in {watchlist.path.name}, "
            "as `rivalbrief add` does, or search the web with --search."
        )
    look.first_looks = sum(found.first_looks for found in collected)
    look.articles = len({key for found in collected for key in found.documents})
    look.gaps = [gap for found in collected for gap in found.gaps]
    _judge(workspace, record, collected, look, as_of, progress)
    _route(workspace, watchlist, record, audiences, look)
    record.forget_old(look.day)
    save_watch(workspace, record)

    look.gaps = list(dict.fromkeys(map(workspace.redact, look.gaps)))
    look.misconfigured = [problem for audience in subscribers(workspace) for problem in audience.problems]
    failing = {gap.partition(": ")[0]: gap for gap in look.gaps}
    failing |= {problem: problem for problem in look.misconfigured}
    if any(alert.is_waiting for alert in record.alerts):
        from rivalbrief.pipeline.alerts.sending import send_alerts

        sent = send_alerts(workspace, record, audiences, look.day, now.time())
        look.notes += sent.notes
        look.undelivered = [*sent.failures.values(), *sent.cut_off]
        if sent.cut_off:
            name = f"watch cut off {digest(*sent.cut_off)}"
            _tell_operators(workspace, name, "A competitor alert may be lost", sent.cut_off)
        failing |= {f"delivery to {name}": cause for name, cause in sent.failures.items()}
    _report_troubles(workspace, record, failing, now)


def _judge(
    workspace: Workspace,
    record: WatchRecord,
    collected: Sequence[Collected],
    look: Look,
    as_of: date | None,
    progress: Progress,
) -> None:
    """Have new articles researched, and held alerts judged by any new lessons, and update the record."""
    lessons = digest(workspace.settings.company.mute, load_corrections(workspace.root))
    with_news = [found for found in collected if found.documents]
    held = [alert for alert in record.alerts if alert.is_waiting]
    unread: Mapping[str, set[str]] = {}
    if with_news or any(alert.lessons != lessons for alert in held):
        from rivalbrief.pipeline.alerts.judging import judge

        judged = judge(workspace, with_news, record, as_of, look.day, progress)
        for alert in (*held, *judged.alerts):
            alert.lessons = lessons
            if alert.withdrawn:
                look.notes.append(f"Not sent ({alert.withdrawn}): {alert.event.headline}")
        record.alerts += judged.alerts
        look.alerts = [alert for alert in judged.alerts if not alert.withdrawn]
        look.waiting_for_brief, look.warnings, unread = (
            judged.waiting_for_brief,
            judged.warnings,
            judged.unread,
        )
        look.gaps += judged.gaps
    for found in collected:
        left = unread.get(found.competitor.slug, set())
        read = {
            key: article.published or look.day for key, article in found.documents.items() if key not in left
        }
        record.seen.setdefault(found.competitor.slug, {}).update(read)
        for key, watched in found.sources.items():
            record.sources[key] = watched.model_copy(update={"fingerprint": ""}) if left else watched


def _route(
    workspace: Workspace,
    watchlist: Watchlist,
    record: WatchRecord,
    audiences: Sequence[Subscriber],
    look: Look,
) -> None:
    """Decide which subscriptions wait for each alert, and withdraw held ones that were dropped or are stale.

    A subscription that is added gets the alerts of that day, and no earlier ones.
    """
    by_name = {audience.name: audience for audience in audiences}
    for alert in record.alerts:
        if alert.found == look.day:
            for name in by_name:
                alert.subscriptions.setdefault(name, "waiting")
        for name, state in list(alert.subscriptions.items()):
            if state == "waiting" and not (name in by_name and by_name[name].wants(alert.event, alert.tier)):
                del alert.subscriptions[name]
    waiting = [alert for alert in record.alerts if alert.is_waiting]
    dropped = State(workspace).dropped(watchlist.competitors) if waiting else {}
    for alert in waiting:
        if any(quotes_alike(alert.event, event) for events in dropped.values() for event in events):
            alert.withdrawn = "you dropped it from a brief"
        elif not watchlist.find(alert.event.competitor):
            alert.withdrawn = "its competitor has left the watchlist"
        elif alert.found < look.day - LONGEST_WAIT:
            alert.withdrawn = f"it has waited for over {LONGEST_WAIT.days} days"
        if alert.withdrawn:
            look.notes.append(f"Not sent ({alert.withdrawn}): {alert.event.headline}")
    look.alerts = [alert for alert in look.alerts if not alert.withdrawn]


def _report_troubles(
    workspace: Workspace, record: WatchRecord, failing: Mapping[str, str], now: datetime
) -> None:
    """Count the looks in a row in which each thing has failed, and tell the operator once of each spell."""
    if not (failing or record.troubles):
        return
    troubles = {}
    for name, cause in failing.items():
        trouble = record.troubles.get(name) or Trouble(cause=cause, began=now.isoformat())
        troubles[name] = trouble.model_copy(update={"cause": cause, "looks": trouble.looks + 1})
    record.troubles = troubles
    due = {
        name: trouble
        for name, trouble in troubles.items()
        if trouble.looks >= FAILING_LOOKS and not trouble.reported
    }
    if due:
        key = digest(*((name, trouble.began) for name, trouble in due.items()))
        lines = [f"These have failed in {FAILING_LOOKS} looks in a row. You are told of each only once."]
        lines += [f"- {trouble.cause}" for trouble in due.values()]
        lines += ["", "Run `rivalbrief doctor` to find the cause."]
        if _tell_operators(workspace, f"watch failing {key}", "Competitor alerts have a gap", lines):
            for trouble in due.values():
                trouble.reported = True
    save_watch(workspace, record)


def _tell_operators(workspace: Workspace, name: str, title: str, lines: Sequence[str]) -> bool:
    """Post a message to the operators, once under its name. Returns whether it has gone out."""
    if not (workspace.settings.delivery.urls or workspace.settings.delivery.alert_urls):
        return False
    from rivalbrief.report.messages import ChatLine, Message
    from rivalbrief.report.outbox import post, read_ledger
    from rivalbrief.report.sending import recipients

    message = Message(title, list(map(ChatLine, lines)), "warning")
    try:
        for failure in post(workspace, name, message, recipients(workspace, "alert_urls")):
            log.warning("%s", failure)
        return any(receipt.went_out for receipt in read_ledger(workspace).messages[name].values())
    except (RivalbriefError, OSError) as error:
        log.warning("The operator could not be told. %s", error)
        return False
