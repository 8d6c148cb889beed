"""`make bench`: rivalbrief and the textbook design side by side, counted at one scripted model server.

python -m benchmarks.cost [WORKSPACE] [--only PART]

WORKSPACE holds a watchlist, JSON-lines news for September 2025 and an export. Without it, one is invented.
The parts one_competitor, twenty_from_the_web and week_characters only count, so a busy machine will do.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Table

from benchmarks import corpus, textbook
from benchmarks.corpus import MONDAYS
from benchmarks.running import archived, fresh_copy, measure, model_at, report_of, weekly
from rivalbrief.workspace.watchlist import load_watchlist
from tests.support import model as scripted
from tests.support.model import Call, ModelServer
from tests.support.tavily import TavilyServer, result

AT_ONCE = 16
BASELINE_SAMPLE = 300  # articles
SETTINGS = f"""
company = {{ name = "Adatum", profile = "Adatum sells scheduling software to clinics." }}
limits.concurrency = {AT_ONCE}
checks.local_model = "off"
"""
WITH_GAPS = (0, 3)  # the scripted analyst is crude, and some of its findings are rightly withheld


class Row(NamedTuple):
    measure: str
    baseline: str
    ours: str
    target: str
    met: bool


def paraphrasing(call: Call) -> Any:
    """An analyst whose headlines are not verbatim, so that the judge's call is paid for too."""
    findings = scripted.analyst(call)["findings"]
    return {
        "findings": [
            finding | {"headline": " ".join(finding["quote"].split()[:6]) + " now"} for finding in findings
        ]
    }


def ours(folder: Path, latency: float = 0.0, **variables: str) -> tuple[list[Call], float]:
    with ModelServer(latency, analyst=paraphrasing, editor=scripted.looking_editor) as server:
        run = measure(*weekly(folder, MONDAYS[0]), allowed=WITH_GAPS, **model_at(server.url), **variables)
    print(f"{folder.name}: {report_of(folder, MONDAYS[0]).usage}; {run}", file=sys.stderr)
    return server.calls, run.seconds


def theirs(design: textbook.Textbook, folder: Path) -> list[Call]:
    with ModelServer(main=textbook.script) as server:
        design.research([rival.name for rival in load_watchlist(folder).competitors], server.url)
    return server.calls


def sent(calls: list[Call]) -> int:
    return sum(call.size for call in calls)


def at_most(name: str, baseline: float, value: float, share: float, unit: str = "") -> Row:
    digits = 0 if baseline > 1000 else 2 if baseline < 10 else 1
    measured = f"{value:,.{digits}f}{unit} ({value / baseline:.3f}×)"
    return Row(name, f"{baseline:,.{digits}f}{unit}", measured, f"≤ {share:g}×", value <= share * baseline)


def one_competitor(scratch: Path, _: Path) -> Iterator[Row]:
    source = corpus.four_articles_each(scratch / "four-source", 1)
    folder = fresh_copy(source, scratch / "four", SETTINGS)
    baseline, own = sent(theirs(textbook.Textbook(source), source)), sent(ours(folder)[0])
    yield Row(
        "Characters sent, four 700-word articles",
        f"{baseline:,}",
        f"{own:,}",
        "≤ the baseline",
        own <= baseline,
    )


def twenty_from_the_web(scratch: Path, _: Path) -> Iterator[Row]:
    """Twenty companies with one article each in a web search: the default against an agent for every one."""
    source = corpus.four_articles_each(scratch / "twenty-source", 20)
    names, articles = corpus.NAMES[:20], list(archived(source))
    found = {name: articles[place * 4 + place % 4] for place, name in enumerate(names)}
    (source / "data/news/news.jsonl").unlink()
    characters: list[int] = []
    events: list[int] = []
    for order in ('research.order = "react"', ""):
        settings = f"{SETTINGS}sources.tavily.requests_per_minute = 100000\n{order}"
        folder = fresh_copy(source, scratch / f"twenty-{len(events)}", settings)
        with TavilyServer(lambda query: [result(**found[name]) for name in names if name in query]) as web:
            characters.append(sent(ours(folder, 0.0, **web.environment)[0]))
        events.append(len(report_of(folder, MONDAYS[0]).events))
    yield at_most(
        "Characters sent, 20 companies, against an agent for each", characters[0], characters[1], 0.5
    )
    yield Row("  events reported", str(events[0]), str(events[1]), "no fewer", events[1] >= events[0])


def week_characters(scratch: Path, source: Path) -> Iterator[Row]:
    """The baseline gets a sample of the archive, since it reads four articles a competitor in any case."""
    folder = fresh_copy(source, scratch / "textbook-sample")
    baseline = theirs(textbook.Textbook(folder, most=BASELINE_SAMPLE), folder)
    folder = fresh_copy(source, scratch / "week-counted", SETTINGS)
    calls, _ = ours(folder)
    trace = (folder / "reports" / str(MONDAYS[0]) / "trace.jsonl").read_text().splitlines()
    busy = {step["competitor"] for step in map(json.loads, trace) if step.get("results")}
    quiet = {rival.name for rival in load_watchlist(folder).competitors if rival.tier > 1} - busy
    stock, own = (sum(call.competitor in quiet for call in some) / len(quiet) for some in (baseline, calls))
    stock += sum(not call.competitor for call in baseline) / len(load_watchlist(folder).competitors)
    yield Row("Model calls, quiet competitor below tier 1", f"{stock:.0f}", f"{own:g}", "0", own == 0)
    yield at_most("Characters sent, the whole week", sent(baseline), sent(calls), 0.06)


def week_times(scratch: Path, source: Path) -> Iterator[Row]:
    folder = fresh_copy(source, scratch / "textbook")
    started = time.monotonic()
    textbook.Textbook(folder)
    embedding = time.monotonic() - started

    calls, seconds = ours(fresh_copy(source, scratch / "week", SETTINGS), latency=1.0)
    folder = fresh_copy(source, scratch / "ingested", SETTINGS)
    measure(*weekly(folder, MONDAYS[0]), "--dry-run")
    again, ingested = ours(folder, latency=1.0)
    yield at_most(f"Wall time, 1 s a call, {AT_ONCE} at once", len(again) / AT_ONCE, ingested, 1.3, " s")
    yield at_most("  with the first ingest of archive and export", len(calls) / AT_ONCE, seconds, 1.3, " s")
    first = measure(*weekly(fresh_copy(source, scratch / "first"), MONDAYS[0]))
    yield at_most(
        "First brief with no model, against embedding the archive", embedding, first.seconds, 0.2, " s"
    )


def old_archive(scratch: Path, source: Path) -> Iterator[Row]:
    seconds = []
    for times in (1, 10):
        folder = fresh_copy(source, scratch / f"archive-{times}")
        for copy in range(1, times):
            with (folder / f"data/news/old-{copy}.jsonl").open("w") as file:
                for article in archived(source):
                    day = date.fromisoformat(article["published"][:10]) - timedelta(
                        corpus.ARCHIVE_DAYS * copy
                    )
                    file.write(
                        json.dumps(article | {"url": f"{article['url']}?{copy}", "published": str(day)})
                        + "\n"
                    )
        measure(*weekly(folder, MONDAYS[0]))
        seconds.append(measure(*weekly(folder, MONDAYS[1])).seconds)
    yield at_most("Next week's run with ten times the archive", seconds[0], seconds[1], 1.5, " s")


def large_watchlist(scratch: Path, _: Path) -> Iterator[Row]:
    sources = {size: corpus.weeks_of_news(scratch / f"source-{size}", size) for size in (300, 3_000)}
    small, large = (
        measure(*weekly(fresh_copy(sources[n], scratch / f"local-{n}"), MONDAYS[0])) for n in sources
    )
    yield at_most(
        "3,000 competitors and 60,000 articles, against 300", small.seconds, large.seconds, 12, " s"
    )
    yield Row(
        "  its peak memory",
        f"{small.megabytes:,.0f} MB",
        f"{large.megabytes:,.0f} MB",
        "< 2 GB",
        large.megabytes < 2_000,
    )
    ours(fresh_copy(sources[3_000], scratch / "model-3000", SETTINGS))  # for the profile in the docs

    peaks = []
    for size in (30, 3_000):  # the same thirty have news, among more and more rivals
        source = corpus.four_articles_each(scratch / f"context-source-{size}", size, with_news=30)
        calls = ours(fresh_copy(source, scratch / f"context-{size}", SETTINGS))[0]
        peaks.append(max(call.size for call in calls if call.role == "main"))
    yield Row(
        "Main agent's peak context, 3,000 against 30",
        f"{peaks[0]:,}",
        f"{peaks[1]:,}",
        "the same",
        peaks[1] <= peaks[0] * 1.01,
    )


def start_up(scratch: Path, _: Path) -> Iterator[Row]:
    stack = "import deepagents, langchain_openai, chromadb, tavily, duckdb, jinja2"
    baseline, own = (
        min(measure(*command).seconds for _ in range(5))
        for command in (("-c", stack), ("-m", "rivalbrief", "--help"))
    )
    yield at_most("rivalbrief --help, against importing the agent stack", baseline, own, 0.125, " s")


# Memory comes first: a child's peak is never below that of this process, which the baseline swells.
PARTS = {
    part.__name__: part
    for part in (
        large_watchlist,
        one_competitor,
        twenty_from_the_web,
        week_characters,
        week_times,
        old_archive,
        start_up,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workspace", type=Path, nargs="?")
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    data = arguments.workspace or "invented workspaces"
    table = Table("Measure", "Baseline", "rivalbrief", "Target", "", title=f"Scripted model, on {data}")
    with TemporaryDirectory() as name:
        source = arguments.workspace or corpus.weeks_of_news(Path(name) / "invented", 300)
        for part in arguments.only or PARTS:
            print(f"Measuring {part}", file=sys.stderr)
            for row in PARTS[part](Path(name), source):
                table.add_row(*row[:4], "met" if row.met else "MISSED")
    Console(width=130).print(table)


if __name__ == "__main__":
    main()
