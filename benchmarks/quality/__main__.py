"""Runs the brief of each labelled week with no chat model, and scores it against the labels.

    python -m benchmarks.quality ARTICLES [--set NAME] [--errors] [--embeddings MODEL] [--keep DIR]

ARTICLES is a folder of JSON lines, gzipped or not, with url, title, published and text. A labels.jsonl
among them is left out.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import rivalbrief
from benchmarks.quality.scoring import Label, Tally
from benchmarks.running import archived
from rivalbrief.domain.report import Report

HERE = Path(__file__).parent


def lay_out(workspace: Path, articles: Path, watchlist: Path, embeddings: str | None) -> None:
    files = sorted(file for file in articles.glob("*.jsonl*") if file.name != "labels.jsonl")
    if not files:
        raise SystemExit(f"{articles} holds no .jsonl or .jsonl.gz file.")
    if workspace.exists() and any(workspace.iterdir()):
        raise SystemExit(f"{workspace} is not empty.")
    (workspace / "data/news").mkdir(parents=True)
    for file in files:
        shutil.copyfile(file, workspace / "data/news" / file.name)
    shutil.copyfile(watchlist, workspace / "competitors.csv")
    if embeddings:
        (workspace / "rivalbrief.toml").write_text(
            f"[embeddings]\nmodel = {json.dumps(embeddings)}\n", "utf-8"
        )


def mondays(labels: Sequence[Label]) -> list[date]:
    """The Monday after each labelled week."""
    return sorted({label.published + timedelta(7 - label.published.weekday()) for label in labels})


def refuse_gaps(report: Report) -> None:
    """Stop at a partly checked week, which the next brief covers again, so its labels would count twice."""
    if problems := [problem for competitor in report.competitors for problem in competitor.problems]:
        raise SystemExit(f"The brief of {report.as_of} has a gap, so it cannot be scored: {problems[0]}")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("articles", type=Path)
    parser.add_argument("--set", choices=["press_releases", "journalism", "b2b"], default="press_releases")
    parser.add_argument("--watchlist", type=Path, help="instead of the set's")
    parser.add_argument("--labels", type=Path, help="instead of the set's")
    parser.add_argument("--embeddings", metavar="MODEL", help="another embedding model, or none")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the workspace and its briefs here")
    parser.add_argument("--errors", action="store_true", help="list each mistake")
    options = parser.parse_args(arguments)
    watchlist = options.watchlist or HERE / options.set / "competitors.csv"
    rows = (options.labels or HERE / options.set / "labels.jsonl").read_text("utf-8").splitlines()
    labels = [Label.model_validate_json(row) for row in rows]
    with tempfile.TemporaryDirectory() as scratch:
        workspace = options.keep or Path(scratch)
        lay_out(workspace, options.articles, watchlist, options.embeddings)
        tally = Tally(labels, archived(workspace))
        for monday in mondays(labels):
            report = rivalbrief.run(workspace, as_of=monday, model="")
            refuse_gaps(report)
            tally.add(report)
    print(*(sorted(tally.errors) if options.errors else []), json.dumps(tally.figures()), sep="\n")


if __name__ == "__main__":
    main()
