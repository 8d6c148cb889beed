"""Takes each of ten companies off the b2b watchlist in turn, and sees whether `suggest` finds it again.

    python -m benchmarks.suggestions WORKSPACE

WORKSPACE holds the b2b watchlist and its articles. It is not changed.
"""

import argparse
import csv
import json
import tempfile
import tomllib
from datetime import date
from pathlib import Path

from benchmarks.fit.data import CASES
from benchmarks.running import fresh_copy
from rivalbrief.pipeline.run_suggest import SURE, suggest
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.watchlist import Watchlist

AS_OF = date(2026, 7, 27)
FIRST = 5


def without_company(source: Path, target: Path, name: str, profile: str) -> Workspace:
    """Copy a workspace with one company off its watchlist, and a profile of that company's market."""
    fresh_copy(source, target, f"[company]\nprofile = {json.dumps(profile)}\n")
    rows = list(csv.reader((source / "competitors.csv").read_text("utf-8").splitlines()))
    with (target / "competitors.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(row for row in rows if row[0] != name)
    return Workspace.open(target).without_model()


def is_company(suggested: str, name: str, watchlist: Watchlist) -> bool:
    """Return whether a suggested name is a watched company's name or alias, or the start of its name."""
    watched = watchlist.find(suggested)
    return watched.name == name if watched else name.casefold().startswith(f"{suggested.casefold()} ")


def main() -> None:
    """Print the first five suggestions for each market, and how often the missing company is among them."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument(
        "--markets", type=Path, default=CASES / "markets.toml", help="a profile for each company"
    )
    parser.add_argument("--as-of", type=date.fromisoformat, default=AS_OF)
    options = parser.parse_args()
    watchlist = Workspace.open(options.workspace).watchlist()
    markets = tomllib.loads(options.markets.read_text("utf-8"))
    found = 0
    for name, profile in markets.items():
        with tempfile.TemporaryDirectory() as folder:
            workspace = without_company(options.workspace, Path(folder, "workspace"), name, profile)
            first = suggest(workspace, options.as_of).suggestions[:FIRST]
        is_found = any(is_company(suggestion.name, name, watchlist) for suggestion in first)
        found += is_found
        listed = ", ".join(f"{suggestion.name} {suggestion.score:.2f}" for suggestion in first)
        print(f"{name}: {'found' if is_found else 'MISSED'}. {listed}", flush=True)
    print(f"Among the first {FIRST}: {found} of {len(markets)}. A brief needs a score of {SURE}.")


if __name__ == "__main__":
    main()
