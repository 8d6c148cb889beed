"""Scores `rivalbrief compare` on 130 model-labelled cells of real pricing pages, with no chat model.

    python -m benchmarks.features SITES [--embeddings none] [--no-checker]

SITES is a folder that holds the pages as `pricing-NAME.html.gz`. `cases/feature_cells.csv` has the labels.
"""

import argparse
import csv
import gzip
import json
import tempfile
from datetime import date
from pathlib import Path

from rivalbrief.domain.comparison import Cell
from rivalbrief.pipeline.run_compare import compare
from rivalbrief.workspace.folder import Workspace

LABELS = Path(__file__).with_name("cases") / "feature_cells.csv"


def cells_of(page: Path, features: list[str], settings: str) -> dict[str, Cell]:
    """Compare one saved page in a workspace of its own, and return its cells by feature."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        saved = root / "data" / "pages" / "rival" / "pricing-2026-03-02.html"
        saved.parent.mkdir(parents=True)
        saved.write_bytes(gzip.decompress(page.read_bytes()))
        (root / "competitors.csv").write_text("name\nRival\n")
        (root / "rivalbrief.toml").write_text(f"[company]\nfeatures = {json.dumps(features)}\n{settings}")
        report = compare(Workspace.open(root).without_model(), as_of=date(2026, 3, 9))
    return {cell.feature: cell for cell in report.cells if not cell.ours}


def main() -> None:
    """Print every cell that differs from its label, and then the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--embeddings", help='the embedding model, or "none"')
    parser.add_argument("--no-checker", action="store_true", help="as without the checker extra")
    options = parser.parse_args()
    settings = f'[checks]\nlocal_model = "{"off" if options.no_checker else "on"}"\n'
    if options.embeddings:
        settings += f"[embeddings]\nmodel = {json.dumps(options.embeddings)}\n"
    labels = list(csv.DictReader(LABELS.read_text("utf-8").splitlines()))
    scored: list[tuple[dict[str, str], Cell]] = []
    for page in dict.fromkeys(label["page"] for label in labels):
        own = [label for label in labels if label["page"] == page]
        features = [label["feature"] for label in own]
        cells = cells_of(options.sites / f"pricing-{page}.html.gz", features, settings)
        scored += [(label, cells[label["feature"]]) for label in own]
    for label, cell in scored:
        if (label["status"], label["plan"]) != (cell.status, cell.plan):
            print(*label.values(), f"got {cell.status} {cell.plan}: {cell.quote}", sep=" | ")
    answered = [cell.status == label["status"] for label, cell in scored if cell.status != "unknown"]
    listed = [(label, cell) for label, cell in scored if label["status"] == "yes"]
    found = [cell.plan == label["plan"] for label, cell in listed if cell.status == "yes"]
    print(f"Yes and no cells that are right: {sum(answered)} of {len(answered)}")
    print(f"Listed features that are found: {len(found)} of {len(listed)}")
    print(f"Of those, with the right cheapest plan: {sum(found)}")


if __name__ == "__main__":
    main()
