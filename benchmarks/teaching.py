"""Replays weekly briefs with and without dropping the labelled noise each Monday, and scores the last week.

    python -m benchmarks.teaching ARTICLES WATCHLIST LABELS [--keep DIR]

ARTICLES is a folder of JSON lines, as for `benchmarks.quality`. Noise is a move whose first source is not
labelled as a development. The last week is scored as it is published, before any drop of its own.
"""

import argparse
import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import rivalbrief
from benchmarks.quality.__main__ import lay_out, mondays
from benchmarks.quality.scoring import Label
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.pipeline.run_corrections import correct
from rivalbrief.workspace.folder import Workspace

Weights = Mapping[tuple[str, str], int]
"""The labelled weight of each development, by competitor and address."""


def weight_of(event: Event, weights: Weights) -> int:
    """Return the labelled weight of an event's first source, or 0 for noise."""
    return weights.get((event.competitor, event.evidence[0].url.rstrip("/")), 0)


def replay(folder: Path, labels: Sequence[Label], weights: Weights, teach: bool) -> tuple[list[Report], int]:
    """Run every labelled week. Returns the briefs as first published, and how many moves were dropped."""
    briefs, dropped, days = [], 0, mondays(labels)
    for monday in days:
        briefs.append(rivalbrief.run(folder, as_of=monday, model=""))
        if teach and monday != days[-1]:
            for event in briefs[-1].events:
                if not weight_of(event, weights):
                    correct(Workspace.open(folder), monday, "drop", [event.id])
                    dropped += 1
    return briefs, dropped


def figures(brief: Report, weights: Weights) -> dict[str, float]:
    """Count a brief's moves, its noise, and the moves of weight 2 or 3 that an executive wants."""
    moves = {event.id: weight_of(event, weights) for event in brief.events}
    noise = sum(not weight for weight in moves.values())
    return {
        "moves": len(moves),
        "noise": noise,
        "useful": round(1 - noise / max(1, len(moves)), 3),
        "wanted": sum(weight >= 2 for weight in moves.values()),
        "top_noise": sum(not moves[event_id] for event_id in brief.top),
        "set_aside": len(brief.muted),
    }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("articles", "watchlist", "labels"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the two workspaces here")
    options = parser.parse_args(arguments)
    labels = [Label.model_validate_json(row) for row in options.labels.read_text("utf-8").splitlines()]
    weights = {
        (label.competitor, label.url.rstrip("/")): label.weight or 1 for label in labels if label.story
    }
    with tempfile.TemporaryDirectory() as scratch:
        last_weeks = {}
        for name in ("untaught", "taught"):
            folder = (options.keep or Path(scratch)) / name
            lay_out(folder, options.articles, options.watchlist, None)
            briefs, dropped = replay(folder, labels, weights, teach=name == "taught")
            last_weeks[name] = briefs[-1]
            print(name, json.dumps({"dropped": dropped, **figures(briefs[-1], weights)}))
    for move in (move for brief in briefs for move in brief.muted):
        print(f"set aside, weight {weight_of(move.event, weights)}: {move.event.headline} ({move.reason})")
    scores = {event.id: event.score for event in last_weeks["untaught"].events}
    for event in last_weeks["taught"].events:
        if event.score < scores.get(event.id, 0):
            print(f"ranked lower, weight {weight_of(event, weights)}: {event.headline}")


if __name__ == "__main__":
    main()
