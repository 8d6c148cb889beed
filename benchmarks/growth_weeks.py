"""How a week's folder and run time grow over two years of Mondays, with no model.

python -m benchmarks.growth_weeks [WEEKS]
"""

import argparse
import json
import random
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import rivalbrief
from benchmarks.corpus import NAMES, STORIES, article

FIRST_MONDAY = date(2024, 1, 8)
RIVALS = NAMES[::300]
QUARTER = 13


def weeks(root: Path, count: int) -> Iterator[tuple[int, float, float]]:
    """Each week's events, CPU seconds and kilobytes. Every rival has one story a week."""
    (root / "data/news").mkdir(parents=True)
    (root / "competitors.csv").write_text("\n".join(["name", *RIVALS]))
    chance = random.Random(0)
    for week in range(count):
        monday = FIRST_MONDAY + timedelta(weeks=week)
        news = [
            article(name, chance.randrange(len(STORIES)), monday - timedelta(3), chance) for name in RIVALS
        ]
        (root / f"data/news/{monday}.jsonl").write_text("\n".join(map(json.dumps, news)))
        started = time.process_time()
        report = rivalbrief.run(root, as_of=monday)
        seconds = time.process_time() - started
        assert report.folder
        size = sum(path.stat().st_size for path in report.folder.rglob("*") if path.is_file())
        yield len(report.events), seconds, size / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weeks", type=int, nargs="?", default=104)
    print(f"{len(RIVALS)} rivals. Means of each quarter:\n\n| Weeks | Events | CPU s | Folder KB |")
    with TemporaryDirectory() as folder:
        quarter = []
        for number, week in enumerate(weeks(Path(folder), parser.parse_args().weeks), 1):
            quarter.append(week)
            if number % QUARTER == 0:
                events, seconds, size = map(mean, zip(*quarter[-QUARTER:], strict=True))
                print(
                    f"| {number - QUARTER + 1} to {number} | {events:.1f} | {seconds:.2f} | {size:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
