from datetime import UTC, datetime

import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.schedule import next_fire
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import ScheduleSettings


def fires(cron, after, count, zone="UTC"):
    settings, time, times = ScheduleSettings(cron=cron, timezone=zone), datetime.fromisoformat(after), []
    for _ in range(count):
        time = next_fire(settings, time)
        times.append(time)
    return times


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 7 * * 1", ["Mon 09 07:00", "Mon 16 07:00", "Mon 23 07:00"]),
        ("0 7 * * mon", ["Mon 09 07:00", "Mon 16 07:00", "Mon 23 07:00"]),
        ("0 7 * * 0", ["Sun 08 07:00", "Sun 15 07:00", "Sun 22 07:00"]),
        ("0 7 * * 7", ["Sun 08 07:00", "Sun 15 07:00", "Sun 22 07:00"]),
        ("0 7 * * 1-5", ["Fri 06 07:00", "Mon 09 07:00", "Tue 10 07:00"]),
        ("0 7 * * 6-7", ["Sat 07 07:00", "Sun 08 07:00", "Sat 14 07:00"]),
        ("0 7 11 * 1", ["Mon 09 07:00", "Wed 11 07:00", "Mon 16 07:00"]),
        ("*/30 7 * * 1", ["Mon 09 07:00", "Mon 09 07:30", "Mon 16 07:00"]),
        ("@weekly", ["Sun 08 00:00", "Sun 15 00:00", "Sun 22 00:00"]),
    ],
)
def test_fields_mean_what_they_mean_in_cron(cron, expected):
    assert [f"{time:%a %d %H:%M}" for time in fires(cron, "2026-03-05T12:00Z", 3)] == expected


def test_the_default_is_the_coming_monday_at_seven():
    time = next_fire(ScheduleSettings())
    assert f"{time:%a %H:%M}" == "Mon 07:00"
    assert 0 <= (time - datetime.now(UTC)).days <= 7


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("0 7 * * 1", "2026-03-22T12:00Z", ["03-23 07:00+0100", "03-30 07:00+0200"]),
        ("30 2 * * *", "2026-03-28T12:00Z", ["03-29 03:00+0200", "03-30 02:30+0200"]),
        ("30 2 * * *", "2026-10-24T12:00Z", ["10-25 02:30+0200", "10-26 02:30+0100"]),
        ("30 2 * * *", "2026-10-25T02:10+01:00", ["10-26 02:30+0100", "10-27 02:30+0100"]),
    ],
    ids=["same hour", "skipped hour", "repeated hour", "asked within the repeated hour"],
)
def test_daylight_saving_neither_skips_nor_doubles_a_run(cron, after, expected):
    assert [f"{time:%m-%d %H:%M%z}" for time in fires(cron, after, 2, "Europe/Berlin")] == expected


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ('cron = "every monday"', "five fields"),
        ('cron = "0 0 7 * * 1"', "five fields"),
        ('cron = "@reboot"', "five fields"),
        ('cron = "0 25 * * 1"', "bad hour"),
        ('cron = "0 7 31 2 *"', "bad day-of-month"),
        ('cron = "0 7 * * 1#2"', "cron does not know"),
        ('timezone = "new york"', "such as America/New_York"),
        ('timezone = "Europe/Berln"', "such as Europe/Berlin"),
    ],
)
def test_a_bad_schedule_is_refused_on_loading(tmp_path, line, advice):
    (tmp_path / "rivalbrief.toml").write_text(f"[schedule]\n{line}\n")
    with pytest.raises(InputError, match=f"rivalbrief.toml, line 2.*{advice}"):
        Workspace.open(tmp_path)
