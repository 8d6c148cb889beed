"""How loading a market export grows with its size.

python -m benchmarks.market_load [ROWS ...]

Each export is generated: 28 columns, of which 20 are figures, and 20 quarters for each company.
Each size is measured in a process of its own, so that peak memory is that size's alone.
"""

import argparse
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from rivalbrief.domain.scope import Competitor
from rivalbrief.market import open_market
from rivalbrief.text.periods import named_period
from rivalbrief.workspace.folder import Workspace

LABELS = "Ticker;Id;Currency;Fiscal Year;Fiscal Period;Report Date;Publish Date;Sector"
METRICS = [
    "Revenue",
    "Net Income",
    "Operating Income",
    *(f"Expense {letter}" for letter in "ACDEFGHIJLNOPQRSU"),
]
QUARTERS = [named_period("quarter", year, part) for year in range(2020, 2025) for part in (1, 2, 3, 4)]
BEFORE = date(2025, 3, 3)
WATCHED = 3_000
LISTED = 300


def write_export(path: Path, rows: int) -> None:
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        file.write(";".join([LABELS, *METRICS]) + "\n")
        for row in range(rows):
            company, place = divmod(row, len(QUARTERS))
            period = QUARTERS[place]
            dates = f"{period.year};Q{period.part};{period.end};{period.end + timedelta(30 + company % 20)}"
            figures = ";".join(str(chance.randrange(-(10**8), 10**9)) for _ in METRICS)
            file.write(f"T{company};{company};USD;{dates};Software;{figures}\n")


def measure(root: Path) -> tuple[float, ...]:
    """CPU seconds for the first load, the next one and the watchlist's key figures; and the peak in MB."""
    workspace = Workspace.open(root)
    watchlist = [Competitor(name=f"Rival {n}", ticker=f"T{n}" if n < LISTED else "") for n in range(WATCHED)]
    start = time.process_time()
    with open_market(workspace):
        loaded = time.process_time()
    with open_market(workspace) as market:
        reopened = time.process_time()
        found = sum(bool(market.key_figures(competitor, BEFORE)) for competitor in watchlist)
    if found != LISTED:
        raise SystemExit(f"Only {found} of {LISTED} listed competitors have figures.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return loaded - start, reopened - loaded, time.process_time() - reopened, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", type=int, default=[55_000, 275_000, 550_000])
    print(f"| Rows | File MB | First load s | Next load s | {WATCHED:,} competitors s | Peak MB |")
    print("|---|---|---|---|---|---|")
    for rows in parser.parse_args().rows:
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
            path = Path(folder, "data", "market", "export.csv")
            path.parent.mkdir(parents=True)
            write_export(path, rows)
            first, again, lookups, peak = process.submit(measure, Path(folder)).result()
            size = path.stat().st_size / 2**20
        print(
            f"| {rows:,} | {size:.0f} | {first:.1f} | {again:.1f} | {lookups:.1f} | {peak:,.0f} |", flush=True
        )


if __name__ == "__main__":
    main()
