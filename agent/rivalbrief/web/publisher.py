"""Publishes recorded corrections in the background, so that no action waits for the Word file or dossiers.

The work runs in a process of its own: in a thread it would take turns with the next request.
"""

import json
import logging
import subprocess
import sys
import threading
from pathlib import Path

from rivalbrief.domain.errors import RivalbriefError
from rivalbrief.pipeline.run_corrections import publish_corrections, unpublished_dates
from rivalbrief.web.runner import PYTHON
from rivalbrief.workspace.folder import Workspace

log = logging.getLogger(__name__)

QUIET_SECONDS = 2.0  # changes in quick succession are published together
LAST_WAIT_SECONDS = 30.0


class Publisher:
    """Brings the output folder up to date shortly after each change."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._changed = threading.Condition()
        self._is_due = self._is_stopping = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self.busy = False
        """Whether a change is waiting, or is being published."""
        self.problem = ""
        """Why the last try failed, if it did."""
        self.warnings: list[str] = []

    def start(self) -> None:
        """Start working, beginning with whatever an earlier server left unpublished."""
        self._thread.start()
        self.wake()

    def wake(self) -> None:
        """Note that there is something to publish."""
        with self._changed:
            self._is_due = self.busy = True
            self.problem = ""
            self._changed.notify()

    def stop(self) -> None:
        """Publish what waits, and stop. A process that takes too long is left to finish alone."""
        with self._changed:
            self._is_stopping = True
            self._changed.notify()
        self._thread.join(LAST_WAIT_SECONDS)

    def _work(self) -> None:
        while self._wait_for_changes():
            problem, warnings = self._publish()
            if problem:
                log.warning("The latest changes were not published. %s", problem)
            with self._changed:
                self.problem, self.warnings, self.busy = problem, warnings, self._is_due

    def _wait_for_changes(self) -> bool:
        """Wait for a change and then for a pause. Returns False if the server stops with nothing due."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_due or self._is_stopping)
            while not self._is_stopping and self._changed.wait(QUIET_SECONDS):
                pass
            was_due, self._is_due = self._is_due, False
            return was_due

    def _publish(self) -> tuple[str, list[str]]:
        """Publish in a child process, if anything waits. Returns the cause of a failure, and any warnings."""
        try:
            if not unpublished_dates(Workspace.open(self._root)):
                return "", []
            command = [*PYTHON, __name__, str(self._root)]
            child = subprocess.run(command, stdout=subprocess.PIPE, check=True, start_new_session=True)
            problem, warnings = json.loads(child.stdout)
        except (RivalbriefError, OSError) as error:
            return str(error), []
        except Exception:  # the thread must outlive any fault, or later changes would wait for ever
            log.exception("Publishing failed.")
            return "Something unexpected went wrong. The server's log has the details.", []
        return problem, warnings


def _publish_here(root: str) -> tuple[str, list[str]]:
    try:
        return "", publish_corrections(Workspace.open(root))
    except (RivalbriefError, OSError) as error:
        return str(error), []


if __name__ == "__main__":
    print(json.dumps(_publish_here(sys.argv[1])))
