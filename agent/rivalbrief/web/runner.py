"""Starts and stops the app's processes: one run at a time, and the scheduler if it is asked for."""

import json
import logging
import os
import subprocess
import sys
import threading
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.workspace.folder import Workspace

PYTHON = (sys.executable, "-P", "-m")  # -P keeps files of the current folder from being imported
SCHEDULER_RETRY_SECONDS = 5.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """How a run stands. Its process sends the fields after `title`."""

    title: str
    step: str = "Getting ready"
    done: int = 0
    total: int = 0
    result: str = ""
    link: str = ""
    error: str = ""
    going: bool = True


class Runner:
    """The app's runs, which go on whether or not a browser is watching."""

    def __init__(self, root: Path) -> None:
        self.latest: Run | None = None
        self._root = root
        self._starting = threading.Lock()
        self._process: subprocess.Popen[str] | None = None

    def start(self, title: str, kind: str, subject: str = "") -> None:
        """Start a run of one of the kinds in `run_process`. Raises `InputError` if another is going."""
        with self._starting:
            if self.latest and self.latest.going:
                raise InputError(f"Another run is still going: {self.latest.title}. Wait for it to finish.")
            command = [*PYTHON, "rivalbrief.web.run_process", str(self._root), json.dumps([kind, subject])]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
            self._process, self.latest = process, Run(title)
            threading.Thread(target=self._follow, args=[process, self.latest], daemon=True).start()

    def stop(self) -> None:
        """End the run that is going, if any. The same run, started again, carries on from there."""
        if self._process:
            self._process.terminate()
            self._process.wait()

    def _follow(self, process: "subprocess.Popen[str]", run: Run) -> None:
        try:
            with process:
                for line in process.stdout or ():
                    self.latest = run = replace(run, **json.loads(line))
        finally:
            stopped = "" if run.result else "The run was stopped. Start it again, and it carries on."
            self.latest = replace(run, going=False, error=run.error or stopped)


class Scheduler:
    """`rivalbrief schedule` as a child of the app. It starts once the folder has rivals to watch."""

    def __init__(self, root: Path) -> None:
        self.state = "off"
        """`off`, `waiting` for a watchlist, `on`, or `ended`, as when another scheduler has the workspace."""
        self._root = root
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, url: str) -> None:
        """Keep the schedule until `stop`. Messages about drafts link to `url`, unless `web.url` is set."""
        self.state = "waiting"
        threading.Thread(target=self._keep_schedule, args=[url], daemon=True).start()

    def stop(self) -> None:
        """End the scheduler, which ends any run of its own."""
        with self._starting:
            self._stopping.set()
        if self._process:
            self._process.terminate()
            self._process.wait()

    def _keep_schedule(self, url: str) -> None:
        while not (workspace := self._usable_workspace()):
            if self._stopping.wait(SCHEDULER_RETRY_SECONDS):
                return
        environment = os.environ | {"RIVALBRIEF_WEB_URL": workspace.settings.web.url or url}
        command = [*PYTHON, "rivalbrief", "schedule", "-w", str(self._root)]
        with self._starting:
            if self._stopping.is_set():
                return
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment)
        self.state = "on"
        status = self._process.wait()
        self.state = "ended"
        if status and not self._stopping.is_set():
            log.warning("The scheduler has ended, so this app starts no run by itself.")

    def _usable_workspace(self) -> Workspace | None:
        try:
            workspace = Workspace.open(self._root)
            workspace.watchlist()
        except (RivalbriefError, OSError):
            return None  # the app's pages say what is wrong
        return workspace


def was_sent(records: BriefRecords, day: date) -> bool:
    """Return whether a day has a brief that is no draft, which a run from the app must not make one again."""
    return records.has(day) and day not in records.drafts()
