"""Threads against two Dask workers on this machine, with a scripted model that answers at once.

python -m benchmarks.workers [COMPETITORS ...]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import LocalCluster

from benchmarks import corpus
from benchmarks.running import fresh_copy, measure, model_at, report_of, weekly
from tests.support.model import ModelServer

MONDAY = corpus.MONDAYS[0]
SETTINGS = 'limits.concurrency = 16\nchecks.local_model = "off"\n'


def compare(scratch: Path, competitors: int, scheduler: str) -> str:
    source = corpus.weeks_of_news(scratch / f"{competitors}", competitors)
    cells, events = [], []
    for name, settings in (("threads", ""), ("workers", f'workers.scheduler = "{scheduler}"')):
        folder = fresh_copy(source, scratch / f"{name}-{competitors}", SETTINGS + settings)
        with ModelServer() as model:
            spent = measure(*weekly(folder, MONDAY), allowed=(0,), **model_at(model.url))
        cells += [f"{spent.seconds:.0f}", f"{spent.cpu_seconds:.0f}"]
        events.append(report_of(folder, MONDAY).events)
    return f"| {competitors:,} | {len(model.calls):,} | {' | '.join(cells)} | {events[0] == events[1]} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[300, 3_000])
    sizes = parser.parse_args().sizes
    print("| Competitors | Calls | Threads: wall s | CPU s | Workers: wall s | Coordinator CPU s | Same |")
    with (
        TemporaryDirectory() as scratch,
        LocalCluster(n_workers=2, threads_per_worker=16, dashboard_address="127.0.0.1:0") as cluster,
    ):
        for size in sizes:
            print(compare(Path(scratch), size, cluster.scheduler_address), flush=True)


if __name__ == "__main__":
    main()
