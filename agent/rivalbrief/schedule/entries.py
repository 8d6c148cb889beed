"""Writes the entries that run the brief and `watch` from cron, systemd or GitHub Actions."""

import re
import shlex
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from cronsim import CronSim
from jinja2 import Environment, PackageLoader, StrictUndefined

from rivalbrief.domain.errors import InputError
from rivalbrief.models.clients import provider_variables
from rivalbrief.schedule import watch_times, zone_of
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.loading import VARIABLES
from rivalbrief.workspace.settings.schema import ScheduleSettings

WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
LOG_FILE = "rivalbrief.log"
OPTIONAL = ("base_url", "azure_ad_token")  # an unset secret is passed as empty text, which a client may use
SET_BY_THE_RUNNER = ("HOME", "LANG", "PATH", "TZ")

Files = dict[str, str]
"""The text of each file, by name."""


def cron_entry(
    settings: ScheduleSettings, command: Sequence[str], root: Path, watch: Sequence[str] = ()
) -> Files:
    """Return the crontab that runs the brief's command and that of `watch`, with a log in the workspace."""
    brief, look = (" ".join(map(_cron_word, words)) for words in (command, watch))
    return _render(["crontab"], settings, command=brief, look=look, log=_cron_word(str(root / LOG_FILE)))


def systemd_entry(settings: ScheduleSettings, command: Sequence[str], watch: Sequence[str] = ()) -> Files:
    """Return a systemd service and timer for the brief's command, and another pair for that of `watch`."""
    files = _systemd_units(settings, command, "rivalbrief", "The weekly competitor brief")
    if settings.watch and watch:
        files |= _systemd_units(watch_times(settings), watch, "rivalbrief-watch", "Competitor alerts")
    return files


def _systemd_units(settings: ScheduleSettings, command: Sequence[str], unit: str, purpose: str) -> Files:
    program, *arguments = command
    # systemd expands $NAME in the arguments, but not in the program's own path.
    words = " ".join(map(_systemd_word, [program, *(argument.replace("$", "$$") for argument in arguments)]))
    names = ["rivalbrief.service", "rivalbrief.timer"]
    files = _render(
        names, settings, command=words, calendars=_calendars(settings), unit=unit, purpose=purpose
    )
    return {name.replace("rivalbrief", unit): text for name, text in files.items()}


def needed_variables(workspace: Workspace) -> list[str]:
    """Return the names of the environment variables that a run of this workspace reads."""
    settings, needed = workspace.settings, [*VARIABLES, "GITHUB_TOKEN"]
    for model in filter(None, (settings.model.name, settings.model.analyst)):
        known = provider_variables(model)
        in_use = [name for name in known if workspace.environment.get(name)]
        needed += in_use or [name for name in known if known[name] not in OPTIONAL]
    for server in settings.sources.mcp:
        needed += filter(None, (*server.variables, server.token_variable))
    needed += filter(None, (table.urls_variable for table in settings.subscriptions))
    return [name for name in dict.fromkeys(needed) if name not in SET_BY_THE_RUNNER]


def github_entry(
    settings: ScheduleSettings, root: Path, variables: Iterable[str] = tuple(VARIABLES)
) -> Files:
    """Return the GitHub Actions workflow that runs the brief and `watch`, with `variables` as secrets.

    The runner has its own copy of the repository, so the workspace is named by its path within that.
    """
    repository = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    folder = root.relative_to(repository).as_posix()
    if "${{" in folder:
        raise InputError(f"GitHub would read the ${{{{ in {root} as an expression. Rename the folder.")
    cron = _github_cron(settings)
    watch = _github_cron(watch_times(settings)) if settings.watch else ""
    if watch == cron:
        raise InputError("GitHub tells runs apart by their times. Give schedule.watch other times than cron.")
    zone = zone_of(settings).key
    return _render(
        ["github.yml"],
        settings,
        cron=cron,
        watch=watch,
        zone=zone,
        folder=folder,
        secrets={name: _secret(name) for name in variables},
    )


def _github_cron(settings: ScheduleSettings) -> str:
    """Return the cron expression as GitHub reads it, which knows Sunday only as 0."""
    *fields, weekdays = settings.cron.split()
    if "7" in weekdays:
        weekdays = ",".join(map(str, _weekdays(_parse(settings))))
    return " ".join([*fields, weekdays])


def _secret(variable: str) -> str:
    """Return the name of the repository secret for a variable. GitHub reserves the prefix GITHUB_."""
    if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
        raise InputError(
            f"rivalbrief.toml: {variable!r} cannot name a GitHub secret. Use letters, digits and _."
        )
    reserved = variable.upper().startswith("GITHUB_") and variable != "GITHUB_TOKEN"
    return f"RIVALBRIEF_{variable}" if reserved else variable


def _render(names: list[str], settings: ScheduleSettings, **values: object) -> Files:
    """Render the named templates with the schedule and the given values."""
    templates = Environment(
        loader=PackageLoader("rivalbrief.schedule"),
        undefined=StrictUndefined,
        variable_start_string="[[",  # GitHub has the braces
        variable_end_string="]]",
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    context: dict[str, object] = {"cron": settings.cron, "watch": settings.watch, "zone": settings.timezone}
    context |= {"words": _parse(settings).explain(), **values}
    return {name: templates.get_template(f"{name}.j2").render(context) for name in names}


def _parse(settings: ScheduleSettings) -> CronSim:
    return CronSim(settings.cron, datetime.min)


def _cron_word(word: str) -> str:
    """Quote a word for the shell and for cron, which ends a command at % and reads two backslashes as one."""
    if "\n" in word or "\r" in word:
        raise InputError(f"A crontab cannot hold the line break in {word!r}. Rename the folder.")
    parts = filter(None, re.split(r"([%\\])", word))
    return "".join(r"\%" if part == "%" else shlex.quote(part) for part in parts)


def _systemd_word(word: str) -> str:
    """Quote a word for a command line in a systemd unit."""
    if re.fullmatch(r"[\w./-]+", word):
        return word
    escapes = {"\\": r"\\", '"': r"\"", "%": "%%", "\n": r"\n", "\r": r"\r"}
    return '"' + word.translate(str.maketrans(escapes)) + '"'


def _calendars(settings: ScheduleSettings) -> list[str]:
    """Translate the cron expression into systemd OnCalendar values.

    systemd needs both day of month and weekday to match. Where cron takes either, that needs two values.
    """
    cron = _parse(settings)
    weekdays = ",".join(WEEKDAYS[day] for day in _weekdays(cron)) if len(_weekdays(cron)) < 7 else ""
    days, months = _listed(cron.days, 31), _listed(cron.months, 12)
    time = f"{_listed(cron.hours, 24)}:{_listed(cron.minutes, 60)}:00"
    choices = [(weekdays, days)] if cron.day_and else [(weekdays, "*"), ("", days)]
    return [f"{weekday} *-{months}-{day} {time} {settings.timezone}".strip() for weekday, day in choices]


def _weekdays(cron: CronSim) -> list[int]:
    """Return the weekdays that the expression matches, with Sunday as 0."""
    return [day for day in range(7) if {day, day + 7} & cron.weekdays]


def _listed(values: Iterable[int], possible: int) -> str:
    """Write a calendar field as a list of numbers, or as * if it holds all `possible` values."""
    numbers = [f"{value:02}" for value in sorted(values)]
    return "*" if len(numbers) == possible else ",".join(numbers)
