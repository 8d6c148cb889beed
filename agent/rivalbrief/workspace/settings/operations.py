"""Settings for unattended runs."""

from datetime import datetime
from difflib import get_close_matches
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError
from pydantic import SecretStr, field_validator

from rivalbrief.workspace.settings.section import Section

NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
EXAMPLE = 'Write minute, hour, day of month, month and weekday: "0 7 * * 1" is Monday at 07:00'


class ScheduleSettings(Section):
    """When `rivalbrief schedule` runs the weekly brief."""

    cron: str = "0 7 * * 1"
    """Five cron fields, or a nickname such as `@weekly`. Weekday 1 is Monday; 0 and 7 are Sunday."""
    timezone: str = ""
    """A name such as `Europe/Berlin`. Empty means the machine's zone."""

    @field_validator("cron")
    @classmethod
    def _five_fields(cls, cron: str) -> str:
        fields = NICKNAMES.get(cron.strip().lower(), cron).split()
        if len(fields) != 5:
            raise ValueError(f"{cron!r} does not have five fields. {EXAMPLE}")
        if {"L", "#"} & set((fields[2] + fields[4]).upper()):
            raise ValueError(f"{cron!r} uses L or #, which cron does not know. {EXAMPLE}")
        try:
            next(CronSim(" ".join(fields), datetime(2000, 1, 1)))
        except (CronSimError, StopIteration) as error:
            raise ValueError(f"{cron!r}: {str(error).lower() or 'no day matches'}. {EXAMPLE}") from None
        return " ".join(fields)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if not name or name in (zones := available_timezones()):
            return name
        by_city = sorted(zone for zone in zones if zone.lower().endswith(name.lower().replace(" ", "_")))
        close = by_city or get_close_matches(name, zones, n=1, cutoff=0.7) or ["Europe/Berlin"]
        raise ValueError(f"{name!r} is not a time zone. Write a name such as {close[0]}")


class DeliverySettings(Section):
    """Who is told about a brief, through Apprise."""

    urls: tuple[SecretStr, ...] = ()
    """Apprise addresses that get each weekly brief. Also `RIVALBRIEF_DELIVERY_URLS`, separated by spaces."""
    alert_urls: tuple[SecretStr, ...] = ()
    """Addresses told of a failed run or of gaps; by default `urls`. Also `RIVALBRIEF_ALERT_URLS`."""
    hold: bool = False
    """Publish each weekly brief as a draft, and send nothing until `rivalbrief send`."""
