"""Runs the real command in a process of its own, and measures it."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from rivalbrief.domain.report import Report
from rivalbrief.store.reports import load_report
from rivalbrief.workspace.settings.loading import VARIABLES


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def start(*arguments: object, output: Any = subprocess.DEVNULL, **variables: str) -> subprocess.Popen[bytes]:
    """Start Python with none of the caller's keys, so that only scripted servers can be reached."""
    unset = {*VARIABLES, "PYTHONDONTWRITEBYTECODE"}  # an installed package is compiled once, too
    environment = {name: value for name, value in os.environ.items() if name not in unset} | variables
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)], env=environment, stdout=output, stderr=output
    )


def measure(*arguments: object, allowed: tuple[int, ...] = (0,), **variables: str) -> Measured:
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        process = start(*arguments, output=output, **variables)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in allowed:
            output.seek(0)
            raise SystemExit(f"{arguments} ended with {process.returncode}:\n{output.read().decode()}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Measured(time.monotonic() - started, usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def weekly(folder: Path, as_of: date) -> tuple[object, ...]:
    """The arguments of a weekly run."""
    return "-m", "rivalbrief", "run", "-w", folder, "--as-of", as_of


def report_of(folder: Path, as_of: date) -> Report:
    return load_report(folder / "reports" / str(as_of))


def model_at(url: str) -> dict[str, str]:
    return {"RIVALBRIEF_MODEL": "scripted", "OPENAI_BASE_URL": f"{url}/v1"}


def fresh_copy(source: Path, target: Path, settings: str = "") -> Path:
    """The inputs of a workspace, without its settings, state or reports."""
    left_out = shutil.ignore_patterns(".rivalbrief", ".env", "reports", "rivalbrief.toml")
    shutil.copytree(source, target, ignore=left_out)
    (target / "rivalbrief.toml").write_text(settings)
    return target


def archived(folder: Path) -> Iterator[dict[str, Any]]:
    """The articles in a workspace's JSON lines."""
    for path in sorted((folder / "data/news").glob("*.jsonl*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            yield from (row for row in map(json.loads, file) if "title" in row)  # a run reports the others
