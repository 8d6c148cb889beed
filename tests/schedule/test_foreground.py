import json
import os
import signal
import subprocess
import sys
import time
from datetime import datetime

import pytest
from filelock import FileLock

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import write_atomically
from rivalbrief.schedule import foreground
from rivalbrief.workspace.folder import Workspace
from tests.support.servers import Response, Server

SUNDAY = "2026-03-08T20:00Z"


@pytest.fixture
def hook():
    with Server(lambda request: Response()) as server:
        yield server


@pytest.fixture
def workspace(tmp_path, hook):
    address = hook.url.replace("http", "json")
    settings = f'[schedule]\ntimezone = "UTC"\n[delivery]\nurls = ["{address}"]\n'
    (tmp_path / "rivalbrief.toml").write_text(settings)
    (tmp_path / "competitors.csv").write_text("name\nAcme\n")
    return Workspace.open(tmp_path)


@pytest.fixture
def clock(monkeypatch):
    """A wall clock that jumps while timers stand still, as it does when a machine sleeps."""

    class Clock(datetime):
        reading = SUNDAY

        @classmethod
        def now(cls, tz=None):
            return datetime.fromisoformat(cls.reading).astimezone(tz)

    monkeypatch.setattr("apscheduler.schedulers.base.datetime", Clock)
    monkeypatch.setattr(foreground, "datetime", Clock)
    monkeypatch.setattr(foreground, "CLOCK_CHECK_SECONDS", 0.01)
    return Clock


def serve(workspace, clock, jumps, until, code="pass"):
    """The log, up to the line that holds `until`. The clock jumps after each line named in `jumps`."""
    lines, jumps = [], list(jumps)

    def log(line):
        lines.append(line)
        if until in line:
            raise KeyboardInterrupt
        if jumps and jumps[0][0] in line:
            time.sleep(0.05)  # lets the scheduler begin its long wait
            clock.reading = jumps.pop(0)[1]

    with pytest.raises(KeyboardInterrupt):
        foreground.serve(workspace, [sys.executable, "-c", code], log)
    return lines


def test_a_machine_asleep_at_seven_runs_once_on_waking(workspace, clock):
    assert serve(workspace, clock, [("Next", "2026-03-09T09:30Z")], until="03-16") == [
        "Next run: Monday 2026-03-09 07:00 UTC.",
        "The run has started.",
        "The run is complete.",
        "Next run: Monday 2026-03-16 07:00 UTC.",
    ]


def test_weeks_missed_while_the_scheduler_was_off_are_one_run(workspace, clock):
    assert serve(workspace, clock, [], until="Next") == ["Next run: Monday 2026-03-09 07:00 UTC."]
    clock.reading = "2026-03-25T10:00Z"
    assert serve(workspace, clock, [], until="Next") == [
        "Making up the run of Monday 2026-03-09 07:00 UTC.",
        "The run has started.",
        "The run is complete.",
        "Next run: Monday 2026-03-30 07:00 UTC.",
    ]
    assert serve(workspace, clock, [], until="Next") == ["Next run: Monday 2026-03-30 07:00 UTC."]


def test_a_time_that_comes_during_a_run_waits_for_its_end(workspace, clock, tmp_path):
    marks = tmp_path / "marks"
    code = (
        f"import time; f = open({str(marks)!r}, 'a', 1); f.write('in\\n'); time.sleep(0.2); f.write('out\\n')"
    )
    jumps = [("Next", "2026-03-09T07:00Z"), ("started", "2026-03-16T07:05Z")]
    serve(workspace, clock, jumps, until="03-23", code=code)
    assert marks.read_text().split() == ["in", "out", "in", "out"]


def test_a_failed_run_does_not_end_the_scheduler(workspace, clock, hook):
    jumps = [("Next", "2026-03-09T07:00Z"), ("Next", "2026-03-16T07:00Z")]
    lines = serve(workspace, clock, jumps, until="03-23", code="raise SystemExit(1)")
    assert lines.count("The run failed.") == 2
    assert not hook.requests, "a run that could read its settings sends its own alert"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import os; os.kill(os.getpid(), 9)", "ended by signal 9"),
        ("open({settings!r}, 'w').write('[oops'); raise SystemExit(2)", "not valid TOML"),
    ],
)
def test_the_scheduler_alerts_when_the_run_cannot(workspace, clock, hook, code, expected):
    code = code.format(settings=str(workspace.root / "rivalbrief.toml"))
    serve(workspace, clock, [("Next", "2026-03-09T07:00Z")], until="03-16", code=code)
    [request] = hook.requests
    assert expected in request.json["message"]


def test_a_second_scheduler_is_refused(workspace):
    workspace.state.mkdir()
    with FileLock(workspace.state / "schedule.lock"), pytest.raises(InputError, match="already running"):
        foreground.serve(workspace, ["true"], print)


@pytest.mark.parametrize(
    ("content", "expected"), [('{"format": 2}', "newer"), ('{"format": 1, "un', "damaged")]
)
def test_an_unreadable_record_is_refused_and_kept(workspace, content, expected):
    workspace.state.mkdir()
    (record := workspace.state / "schedule.json").write_text(content)
    with pytest.raises(InputError, match=expected):
        foreground.serve(workspace, ["true"], print)
    assert record.read_text() == content


def test_sigterm_stops_the_run_and_leaves_it_due(workspace):
    workspace.state.mkdir()
    (record := workspace.state / "schedule.json").write_text('{"format": 1, "until": "2020-01-01T00:00:00Z"}')
    endless_run = "import os, signal; print(os.getpid(), flush=True); signal.pause()"
    script = (
        "import sys; from rivalbrief.cli import main; from rivalbrief.schedule import foreground\n"
        f"foreground.run_command = lambda *_: [sys.executable, '-c', {endless_run!r}]\n"
        "main()"
    )
    arguments = [sys.executable, "-c", script, "schedule", "-w", workspace.root]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as scheduler:
        run = int(scheduler.stdout.readline())
        scheduler.send_signal(signal.SIGTERM)
        _, log = scheduler.communicate(timeout=60)
    assert (scheduler.returncode, log.split()[-1]) == (0, "Stopped.")
    with pytest.raises(ProcessLookupError):
        os.kill(run, 0)
    assert json.loads(record.read_text())["until"].startswith("2020")


@pytest.mark.parametrize("at_first", ['watch = "0 6 * * *"', ""], ids=["set before", "set while it runs"])
def test_looks_run_beside_the_brief_and_stop_with_the_scheduler(tmp_path, clock, at_first):
    settings = tmp_path / "rivalbrief.toml"
    settings.write_text(f'[schedule]\ntimezone = "UTC"\n{at_first}\n')
    started, lines = tmp_path / "started", []
    look = [sys.executable, "-c", f"import time; open({str(started)!r}, 'w'); time.sleep(600)"]

    def log(line):
        lines.append(line)
        if line.startswith("Next run"):
            write_atomically(settings, '[schedule]\ntimezone = "UTC"\nwatch = "0 6 * * *"\n')
            while not any(line.startswith("Next look") for line in lines):
                time.sleep(0.01)
            clock.reading = "2026-03-09T06:00Z"
            while not started.exists():
                time.sleep(0.01)
            clock.reading = "2026-03-09T07:00Z"
        if line == "The run is complete.":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        foreground.serve(Workspace.open(tmp_path), [sys.executable, "-c", "pass"], log, look)
    assert [line for line in lines if "look" in line] == [
        "Next look: Monday 2026-03-09 06:00 UTC.",
        "The look was cut off, and the next one carries on.",
    ]
