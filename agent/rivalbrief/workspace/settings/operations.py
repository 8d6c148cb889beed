"""Settings for unattended runs."""

from pydantic import SecretStr

from rivalbrief.workspace.settings.section import Section


class ScheduleSettings(Section):
    """When `rivalbrief schedule` runs the weekly brief."""

    cron: str = "0 7 * * 1"
    """Five cron fields. Weekday 1 is Monday."""
    timezone: str = ""
    """A name such as `Europe/Berlin`. Empty means the machine's zone."""


class DeliverySettings(Section):
    """Who is told about a brief, through Apprise."""

    urls: tuple[SecretStr, ...] = ()
    """Apprise addresses that get each weekly brief. Also `RIVALBRIEF_DELIVERY_URLS`, separated by spaces."""
    alert_urls: tuple[SecretStr, ...] = ()
    """Addresses told of a failed run or of gaps; by default `urls`. Also `RIVALBRIEF_ALERT_URLS`."""
