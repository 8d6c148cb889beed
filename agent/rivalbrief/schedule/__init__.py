"""Runs the weekly brief and `watch` unattended: in the foreground, or through the system's scheduler."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim
from tzlocal import get_localzone

from rivalbrief.domain.errors import InputError
from rivalbrief.workspace.settings.schema import ScheduleSettings


def zone_of(settings: ScheduleSettings) -> ZoneInfo:
    """Return the schedule's time zone: the one it names, or the machine's."""
    try:
        return ZoneInfo(settings.timezone) if settings.timezone else get_localzone()
    except (LookupError, ValueError):
        remedy = 'In rivalbrief.toml, under [schedule], write a name: timezone = "Europe/Berlin".'
        raise InputError(f"This machine's time zone cannot be read. {remedy}") from None


def watch_times(settings: ScheduleSettings) -> ScheduleSettings:
    """Return the schedule with the times of `watch` in place of the brief's."""
    return settings.model_copy(update={"cron": settings.watch})


def next_fire(settings: ScheduleSettings, now: datetime | None = None) -> datetime:
    """Return the first scheduled time after `now`, in the schedule's zone.

    A time that daylight saving skips is due as the clocks change. One that it repeats is due once.
    """
    now = (now or datetime.now(UTC)).astimezone(zone_of(settings))
    # Times in one zone compare by the wall clock, which goes back in autumn, so compare timestamps.
    return next(time for time in CronSim(settings.cron, now) if time.timestamp() > now.timestamp())
