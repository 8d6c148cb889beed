"""The scheduler that stays in the foreground. Each run is a process of its own."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Thread

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from filelock import FileLock, Timeout
from pydantic import AwareDatetime, Field

from rivalbrief.domain.errors import InputError
from rivalbrief.report.deliver import alert
from rivalbrief.schedule import next_fire, watch_times
from rivalbrief.store.records import Record, load_record
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import ScheduleSettings

RECORD_FILE = "schedule.json"
CLOCK_CHECK_SECONDS = 20.0  # timers stand still while a machine sleeps, so no long wait is trusted
STOP_SECONDS = 8.0  # a container is killed ten seconds after SIGTERM
NEVER = datetime.max.replace(tzinfo=UTC)
OUTCOMES = {0: "is complete", 1: "failed", 2: "was refused: its input needs fixing", 3: "has gaps"}

Log = Callable[[str], None]


class Served(Record):
    """The scheduler's stored record: every scheduled time up to `until` has had its run."""

    until: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


class CronTrigger(BaseTrigger):  # type: ignore[misc]
    """An APScheduler trigger that fires when cron would.

    APScheduler's own cron trigger counts weekdays from Monday, and cron does not.
    """

    def __init__(self, settings: ScheduleSettings) -> None:
        self.settings = settings

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        """Return the next scheduled time, in UTC."""
        return next_fire(self.settings, previous_fire_time or now).astimezone(UTC)


def run_command(workspace: Workspace, name: str = "run") -> list[str]:
    """Return the command line that writes the workspace's weekly brief, or runs another command on it."""
    return [sys.executable, "-m", "rivalbrief", name, "-w", str(workspace.root)]


def serve(workspace: Workspace, command: Sequence[str], log: Log, watch: Sequence[str] = ()) -> None:
    """Start the command at each scheduled time, one run at a time, until KeyboardInterrupt.

    The command `watch` is started beside it, at the times of `schedule.watch`.
    """
    settings, path = workspace.settings.schedule, workspace.state / RECORD_FILE
    with _only_scheduler(workspace), _looking(workspace, watch, log):
        served = load_record(path, Served, "a run that was missed will then not be made up")
        served.until = min(served.until, datetime.now(UTC))  # the clock may have been wrong last time
        served.save(path)
        with _due_times(settings, served.until) as wait_until_due:
            while True:
                due = next_fire(settings, served.until)
                state = "Making up the run of" if due <= datetime.now(UTC) else "Next run:"
                log(f"{state} {due:%A %Y-%m-%d %H:%M} {due.tzinfo}.")
                served.until = wait_until_due()
                _run(workspace, command, log)
                try:
                    served.save(path)  # only now, so that a run that was stopped is made up
                except OSError as error:
                    log(f"The run could not be recorded, so a restart will repeat it: {error}")


@contextmanager
def _only_scheduler(workspace: Workspace) -> Iterator[None]:
    """Hold the workspace's scheduler lock. Raises `InputError` if another scheduler has it."""
    workspace.state.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(workspace.state / "schedule.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"A scheduler is already running for {workspace.root}. Stop that one first."
        ) from None
    with held:
        yield


@contextmanager
def _looking(workspace: Workspace, command: Sequence[str], log: Log) -> Iterator[None]:
    """Run the command at the times of `schedule.watch`, in a thread, so that no look delays a brief.

    The times are read again while it waits, since the web app changes them. Any number of times that were
    slept through count as one. A look reports its own failure.
    """
    if not command:
        yield
        return
    stopped = Event()

    def look_when_due() -> None:
        settings = workspace.settings.schedule
        while not stopped.is_set():
            due = next_fire(watch_times(settings), datetime.now(UTC)) if settings.watch else NEVER
            if settings.watch:
                log(f"Next look: {due:%A %Y-%m-%d %H:%M} {due.tzinfo}.")
            current = settings
            while current == settings and (seconds := (due - datetime.now(UTC)).total_seconds()) > 0:
                if stopped.wait(min(seconds, CLOCK_CHECK_SECONDS)):
                    return
                with suppress(
                    InputError, OSError
                ):  # the old times hold, and the next look says what is wrong
                    current = Workspace.open(workspace.root).settings.schedule
            if current != settings:
                settings = current
                continue
            try:
                status = _wait_for(command, settings, stopped)
            except OSError as error:
                log(f"The look could not be started: {error}")
            else:
                log(f"The look {OUTCOMES.get(status, 'was cut off, and the next one carries on')}.")

    thread = Thread(target=look_when_due, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


@contextmanager
def _due_times(settings: ScheduleSettings, since: datetime) -> Iterator[Callable[[], datetime]]:
    """Yield a function that waits until a run is due, and returns the time then.

    Any number of missed times count as one run.
    """
    due, trigger = Event(), CronTrigger(settings)
    scheduler = BackgroundScheduler(timezone=UTC)
    first = trigger.get_next_fire_time(None, since)
    scheduler.add_job(due.set, trigger, next_run_time=first, coalesce=True, misfire_grace_time=None)

    def wait() -> datetime:
        nonlocal since
        while True:
            if not due.wait(CLOCK_CHECK_SECONDS):
                scheduler.wakeup()
                continue
            due.clear()
            if next_fire(settings, since) <= (now := datetime.now(UTC)):  # or the last run covered it
                since = now
                return now

    scheduler.start()
    try:
        yield wait
    finally:
        scheduler.shutdown()


def _run(workspace: Workspace, command: Sequence[str], log: Log) -> None:
    """Run the command once and log its outcome. Sends an alert if the run could not send its own."""
    log("The run has started.")
    try:
        status = _wait_for(command, workspace.settings.schedule)
    except OSError as error:
        _log_and_alert(workspace, f"The run could not be started: {error}", log)
        return
    if status not in OUTCOMES:
        cause = f"signal {-status}" if status < 0 else f"exit status {status}"
        _log_and_alert(workspace, f"The run was ended by {cause}. Run it again and it carries on.", log)
    elif status in (1, 2) and (problem := _settings_problem(workspace)):
        _log_and_alert(workspace, f"The run could not read its settings. {problem}", log)
    else:
        log(f"The run {OUTCOMES[status]}.")


def _wait_for(command: Sequence[str], settings: ScheduleSettings, stopped: Event | None = None) -> int:
    """Run a command in the schedule's time zone, and return its exit status.

    If the scheduler is stopped, the command is stopped too. A thread learns of that through `stopped`.
    """
    environment = os.environ | ({"TZ": settings.timezone} if settings.timezone else {})
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment)
    try:
        while stopped and process.poll() is None:
            if stopped.wait(0.2):
                process.kill()  # a look loses nothing by a kill
        return process.wait()
    finally:
        process.terminate()  # nothing, unless we are being stopped
        try:
            process.wait(STOP_SECONDS)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            process.kill()
            process.wait()


def _settings_problem(workspace: Workspace) -> str | None:
    """Return why the workspace's settings cannot be read, or None if they can."""
    try:
        Workspace.open(workspace.root)
    except (InputError, OSError) as error:
        return str(error)
    return None


def _log_and_alert(workspace: Workspace, failure: str, log: Log) -> None:
    """Log a failure and send it to the alert addresses."""
    for line in (failure, *alert(workspace, failure)):
        log(line)
