"""The files in schedules/. After changing an entry, write them again: python -m tests.schedule.examples"""

from pathlib import Path

from rivalbrief.schedule.entries import cron_entry, github_entry, systemd_entry
from rivalbrief.workspace.settings.schema import ScheduleSettings

FOLDER = Path(__file__).parents[2] / "schedules"


def examples() -> dict[str, str]:
    settings, root = ScheduleSettings(timezone="Europe/Berlin"), Path("/srv/rivals")
    command = ["/opt/rivalbrief/.venv/bin/python", "-m", "rivalbrief", "run", "-w", str(root)]
    return (
        cron_entry(settings, command, root) | systemd_entry(settings, command) | github_entry(settings, root)
    )


if __name__ == "__main__":
    for name, text in examples().items():
        (FOLDER / name).write_text(text)
