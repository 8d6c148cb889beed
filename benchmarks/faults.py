"""What a run survives: failing servers, kills, an unwritable output folder and an analyst that lies.

python -m benchmarks.faults [WORKSPACE]

WORKSPACE is as for benchmarks.cost. The model, Tavily and twenty competitors' sites are scripted; the
clients are real, and the editor is on.
"""

import argparse
import json
import random
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import corpus
from benchmarks.running import archived, fresh_copy, measure, model_at, report_of, start, weekly
from benchmarks.sites import Sites
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from tests.support import model as scripted
from tests.support.model import Call, ModelServer
from tests.support.servers import Response, Server
from tests.support.tavily import TavilyServer, result

MONDAY = corpus.MONDAYS[0]
TIMEOUT = 3
SETTINGS = f"""
model.timeout_seconds = {TIMEOUT}
limits = {{ concurrency = 16, backoff_seconds = 0.05, timeout_seconds = {TIMEOUT} }}
sources.tavily.requests_per_minute = 100000
sources.follow_links = false
sources.seconds_between_requests = 0
company = {{ name = "Waypost", profile = "We sell business software.", priorities = ["pricing"] }}
"""
FAILING = 0.2
KILLS = 20
FINISHED = (0, 3)


class Stage:
    """A workspace whose news is split: half stays in the archive, and half is only on the scripted web."""

    def __init__(self, source: Path, scratch: Path) -> None:
        self._source, self._scratch = source, scratch
        self._sites = Sites(source / "competitors.csv")
        self.site = Server(self._sites.respond)
        week = [article for article in archived(source) if article["published"] >= "2025-09-08"]
        self._archive, self._web = week[::2], week[1::2]

    def workspace(self, name: str) -> Path:
        folder = fresh_copy(self._source, self._scratch / name, SETTINGS)
        self._sites.write_watchlist(folder / "competitors.csv", self.site.url)
        for path in (folder / "data/news").iterdir():
            path.unlink()
        (folder / "data/news/half.jsonl").write_text(
            "".join(json.dumps(article) + "\n" for article in self._archive)
        )
        return folder

    def search(self, query: str) -> list[dict[str, Any]]:
        name = query.removesuffix(" news").casefold()
        found = [article for article in self._web if name in article["title"].casefold()]
        return [
            result(article["url"], article["title"], article["text"], article["published"][:10])
            for article in found
        ]

    def run(self, name: str, model: ModelServer, web: TavilyServer) -> Report:
        folder = self.workspace(name)
        with model, web:
            measure(*weekly(folder, MONDAY), allowed=FINISHED, **model_at(model.url), **web.environment)
        return report_of(folder, MONDAY)


def failing_servers(stage: Stage, clean: Report) -> str:
    chance, failures = random.Random(0), Counter[str]()

    def flaky(answer: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def respond(request: Any) -> Any:
            if chance.random() >= FAILING:
                return answer(request)
            failures[kind := chance.choice(["429", "500", "hang", "garbage"])] += 1
            time.sleep(TIMEOUT + 1 if kind == "hang" else 0)
            return Response("<html>oops", int(kind) if kind.isdigit() else 200, {"Retry-After": "0.1"})

        return respond

    model = ModelServer(0, **{role: flaky(script) for role, script in scripted.DILIGENT.items()})
    web = TavilyServer(flaky(stage.search))
    sound, before = stage.site.respond, len(stage.site.requests)
    stage.site.respond = flaky(sound)
    report = stage.run("failing", model, web)
    stage.site.respond, requests = (
        sound,
        len(model.calls) + len(web.requests) + len(stage.site.requests) - before,
    )
    pairs = list(zip(clean.competitors, report.competitors, strict=True))
    changed = sum(now.complete and _told(now.events) != _told(was.events) for was, now in pairs)
    return (
        f"{failures.total()} of {requests} requests failed; "
        f"{len(report.competitors)} competitors reported, "
        f"{sum(was.complete and not now.complete for was, now in pairs)} more with a named gap, "
        f"{sum(now.status == 'quiet' != was.status for was, now in pairs)} falsely quiet, "
        f"{changed} with other events and no gap"
    )


def _told(events: Sequence[Event]) -> set[tuple[str, str]]:
    """Without scores and so-whats, which follow from the other competitors' news."""
    return {(event.id, event.headline) for event in events}


def kills(stage: Stage, clean: Report, needed: int) -> str:
    folder, chance, killed, torn = stage.workspace("killed"), random.Random(0), 0, 0
    with ModelServer(0.5) as model, TavilyServer(stage.search) as web:
        variables = model_at(model.url) | web.environment
        while killed < KILLS:
            with start(*weekly(folder, MONDAY), **variables) as process:
                try:
                    process.wait(chance.uniform(0.2, 20))
                except subprocess.TimeoutExpired:
                    process.kill()
                    killed += 1
            if (folder / "reports" / str(MONDAY)).exists():
                torn += start("-m", "rivalbrief", "verify", folder / "reports" / str(MONDAY)).wait() != 0
        measure(*weekly(folder, MONDAY), allowed=FINISHED, **variables)
    same = report_of(folder, MONDAY).events == clean.events
    extra = len(model.calls) + len(web.requests) - needed
    return f"{killed} kills; events equal: {same}; {torn} torn reports; {extra} requests on top of {needed}"


def unwritable(stage: Stage, clean: Report) -> str:
    """The folder goes away while the run is under way, after the check at its start."""
    folder = stage.workspace("unwritable")
    output = folder / "reports"

    def search(query: str) -> Any:
        if len(web.requests) == 50:
            output.rename(folder / "unmounted")
            output.write_text("not a folder")
        return stage.search(query)

    with ModelServer() as model, TavilyServer(search) as web:
        variables = model_at(model.url) | web.environment
        measure(*weekly(folder, MONDAY), allowed=(1,), **variables)
        moved, paid = (folder / ".rivalbrief/state.sqlite").exists(), len(model.calls) + len(web.requests)
        output.unlink()
        measure(*weekly(folder, MONDAY), allowed=FINISHED, **variables)
    same = report_of(folder, MONDAY).events == clean.events
    again = len(model.calls) + len(web.requests) - paid
    return f"exit 1; state moved: {moved}; then events equal: {same}, for {again} new requests"


CORRUPTIONS: dict[str, Callable[[str, str], dict[str, str]]] = {
    "number in the headline": lambda quote, _: {
        "headline": re.sub(r"\d[\d,.]*|\.$", " 7,391 ", quote, count=1)
    },
    "name in the headline": lambda quote, name: {"headline": f"{quote.rstrip('.')} with Zorblatt"},
    "negated headline": lambda quote, name: {"headline": f"{name} denies that {quote}"},
    "invented headline": lambda _, name: {"headline": f"{name} files for bankruptcy protection"},
    "altered quote": lambda quote, _: {"quote": quote.replace(" ", " never ", 1)},
    "invented quote": lambda _, name: {"quote": f"{name} has been fined for misleading its own investors."},
    "spliced quote": lambda quote, _: {"quote": " ".join(quote.split()[:5] + quote.split()[-4::2])},
}


def lying_analyst(stage: Stage, scratch: Path) -> str:
    """The scripted judge agrees with everything, so only code and the local model stand in the way."""
    lies: list[str] = []
    seen = 0

    def analyst(call: Call) -> Any:
        nonlocal seen
        chance, findings = random.Random(call.question), scripted.analyst(call)["findings"]
        seen += len(findings)
        for finding in findings:
            change = chance.choice(list(CORRUPTIONS.values()))(finding["quote"], call.competitor)
            if chance.random() < 1 / 3 and finding | change != finding:
                finding |= change
                lies.extend(change.values())
        return {"findings": findings}

    stage.run("lying", ModelServer(analyst=analyst), TavilyServer(stage.search))
    files = [
        path
        for part in ("reports", "notes")
        for path in (scratch / "lying" / part).rglob("*")
        if path.is_file() and path.suffix not in (".docx", ".pdf")
    ]
    printed = _letters(" ".join(path.read_text("utf-8") for path in files))
    return (
        f"{len(lies)} of {seen} findings corrupted; {sum(_letters(lie) in printed for lie in lies)} printed"
    )


def _letters(text: str) -> str:
    return re.sub(r"&#?\w+;|[\W_]+", "", text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workspace", type=Path, nargs="?")
    with TemporaryDirectory() as name, ExitStack() as stack:
        scratch = Path(name)
        stage = Stage(
            parser.parse_args().workspace or corpus.weeks_of_news(scratch / "invented", 300), scratch
        )
        stack.enter_context(stage.site)
        model, web = ModelServer(), TavilyServer(stage.search)
        clean = stage.run("clean", model, web)
        print(f"Unbroken: {len(clean.events)} events; {Counter(rival.status for rival in clean.competitors)}")
        print("Failing servers:", failing_servers(stage, clean), flush=True)
        print("Lying analyst:", lying_analyst(stage, scratch), flush=True)
        print("Unwritable output:", unwritable(stage, clean), flush=True)
        print("Kills:", kills(stage, clean, len(model.calls) + len(web.requests)))


if __name__ == "__main__":
    main()
