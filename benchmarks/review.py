"""Time the review page in Chromium, from each key to its shown result, on a copy of a workspace.

Usage: python -m benchmarks.review WORKSPACE

Its newest brief needs six moves or more. The server is the real command, in a process of its own.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import Page

from benchmarks.running import start
from rivalbrief.workspace.folder import Workspace
from tests.support.webapp import chromium

ROUNDS = 3
# Each action's keys. The time runs from the last of them.
ACTIONS = {
    "comment": ["c", "A", "Control+Enter"],
    "reword": ["r", "s", "Control+Enter"],
    "retype": ["t", "Enter"],
    "pin": ["p"],
    "reorder": ["]"],
    "drop": ["d"],
    "undo": ["u"],
}
IS_PUBLISHING = "fetch('/publishing').then((response) => response.json()).then((state) => state.busy)"
# Notes the milliseconds from the latest key to the frame after the page was renewed.
STOPWATCH = """() => {
    addEventListener("keydown", (event) => (window.pressed = event.timeStamp), true);
    new MutationObserver(() =>
        requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - pressed)))
    ).observe(document.getElementById("flash"), {childList: true});
    window.times = [];
}"""


def act(page: Page, keys: list[str]) -> float:
    """Press an action's keys, and return the seconds until the page showed its result."""
    for key in keys:
        page.keyboard.press(key)
    page.wait_for_function("() => times.length", polling=50)
    if problems := page.locator("p.problem").all_inner_texts():
        raise SystemExit(f"{keys} failed: {problems}")
    return float(page.evaluate("times.pop()")) / 1000


def cpu_seconds(server: psutil.Process) -> tuple[float, float]:
    """Return the CPU seconds so far of the server, without its publishing, and of Chromium."""
    browser = [child for child in psutil.Process().children(recursive=True) if "chrom" in child.name()]
    return sum(server.cpu_times()[:2]), sum(sum(child.cpu_times()[:2]) for child in browser)


def run_rounds(page: Page, server: psutil.Process, while_publishing: bool) -> None:
    """Make every action in a row, several times, and print their times."""
    seconds: dict[str, list[float]] = {name: [] for name in ACTIONS}
    cpu_before = cpu_seconds(server)
    for _ in range(ROUNDS):
        page.locator("li.move", has_text="Pin to top").last.focus()
        for name, keys in ACTIONS.items():
            while while_publishing and not server.children() and page.evaluate(IS_PUBLISHING):
                time.sleep(0.2)
            seconds[name].append(act(page, keys))
    every = [value for values in seconds.values() for value in values]
    server_cpu, browser_cpu = (
        (after - before) / len(every) for before, after in zip(cpu_before, cpu_seconds(server), strict=True)
    )
    print("While the last change is being published:" if while_publishing else "One action after another:")
    print("  " + ", ".join(f"{name} {statistics.median(values):.2f}" for name, values in seconds.items()))
    print(f"  median {statistics.median(every):.2f} s, slowest {max(every):.2f} s, of {len(every)} actions")
    print(f"  CPU seconds an action: server {server_cpu:.2f}, browser {browser_cpu:.2f}")
    print(f"  load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores", flush=True)


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        folder = shutil.copytree(source, Path(scratch) / "workspace")
        if not Workspace.open(folder).output.resolve().is_relative_to(folder.resolve()):
            raise SystemExit("Its output folder lies outside the workspace, and would be changed.")
        arguments = "-m", "rivalbrief", "serve", "-w", folder, "--port", 0, "--no-browser"
        with start(*arguments, output=subprocess.PIPE) as process:
            assert process.stdout
            try:
                page = browser.new_page()
                page.goto(process.stdout.readline().decode())
                print(f"{page.locator('li.move').count()} moves")
                page.evaluate(STOPWATCH)
                for while_publishing in (False, True):
                    run_rounds(page, psutil.Process(process.pid), while_publishing)
            finally:
                process.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
