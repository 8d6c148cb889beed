"""How a weekly run grows with the number of one rival's distinct stories.

python -m benchmarks.growth_stories [STORIES ...]

Each size is one week of generated articles, one for each story, run through the real command. A second
week, of 100 new stories and 100 reprints, then runs against that memory.
"""

import argparse
import json
import random
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.running import measure, report_of, weekly

FIRST_WEEK, SECOND_WEEK = date(2026, 3, 9), date(2026, 3, 16)
LATER = 100
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
STORIES = (
    ("Northwind to acquire {name}", "Northwind has agreed to acquire {name} for ${sum} million in cash."),
    ("Northwind partners with {name}", "Northwind today announced a partnership with {name} in {other}."),
    ("Northwind launches {name}", "Northwind today launched {name}, a routing tool for fleets in {other}."),
    ("Northwind opens an office in {name}", "Northwind has opened an office in {name}, with {sum} staff."),
    ("Northwind wins {name} contract", "Northwind has won a ${sum} million contract from {name}."),
    ("{name} sues Northwind", "{name} has filed a lawsuit against Northwind in {other} over patents."),
)


def story(number: int, as_of: date) -> dict[str, Any]:
    """The same words for the same number, on a day of the week before `as_of`."""
    chance = random.Random(number)
    name, other = ("".join(chance.choices(SYLLABLES, k=4)).title() for _ in range(2))
    fields = {"name": name, "other": other, "sum": chance.randrange(2, 900)}
    title, text = (pattern.format(**fields) for pattern in STORIES[number % len(STORIES)])
    day = as_of - timedelta(1 + number % 6)
    url = f"https://outlet{number % 40}.example/{day}/{number}"
    return {"url": url, "title": title, "text": text, "published": str(day)}


def run_week(folder: Path, as_of: date, numbers: list[int]) -> str:
    """The cells of one week: events, CPU seconds and peak megabytes."""
    lines = (json.dumps(story(number, as_of)) + "\n" for number in numbers)
    (folder / f"data/news/{as_of}.jsonl").write_text("".join(lines), "utf-8")
    cost = measure(*weekly(folder, as_of))
    return f"{len(report_of(folder, as_of).events):,} | {cost.cpu_seconds:.1f} | {cost.megabytes:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stories", nargs="*", type=int, default=[500, 2_000, 5_000])
    sizes = parser.parse_args().stories
    print("| Stories | Events | CPU s | Peak MB | Next week's events | CPU s | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    for size in sizes:
        with TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "data/news").mkdir(parents=True)
            (folder / "competitors.csv").write_text("name\nNorthwind\n", "utf-8")
            first = run_week(folder, FIRST_WEEK, list(range(size)))
            second = run_week(folder, SECOND_WEEK, [*range(LATER), *range(size, size + LATER)])
        print(f"| {size:,} | {first} | {second} |", flush=True)


if __name__ == "__main__":
    main()
