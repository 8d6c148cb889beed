"""Calls and tokens for each setting of the dials, on the sample's first week with a scripted model.

python -m benchmarks.dials
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.running import fresh_copy, measure, model_at, report_of, weekly
from rivalbrief.workspace import bundled
from rivalbrief.workspace.scaffold import MONDAYS
from tests.support.model import Call, ModelServer, looking_editor

SETTINGS = (
    "",
    'order = "fixed"',
    'order = "plan"',
    'order = "react"',
    'order = "react"\nfetch = "eager"',
    'order = "react"\nfetch = "lazy"',
)


def planner(call: Call) -> Any:
    return {
        "steps": [{"tool": "search_news", "query": "{headline} price", "for_each": 0, "of_type": "product"}]
    }


def main() -> None:
    print("| `[research]` | Calls | Input tokens | Events |\n|---|---|---|---|")
    for dials in SETTINGS:
        with TemporaryDirectory() as scratch, ModelServer(planner=planner, editor=looking_editor) as server:
            folder = fresh_copy(bundled("data/sample"), Path(scratch) / "sample", f"[research]\n{dials}")
            measure(*weekly(folder, MONDAYS[0]), allowed=(0, 3), **model_at(server.url))
            report = report_of(folder, MONDAYS[0])
        label = ", ".join(f"`{line}`" for line in dials.splitlines()) or "The default"
        print(
            f"| {label} | {report.usage.model_calls} | {report.usage.input_tokens:,} | {len(report.events)} |"
        )


if __name__ == "__main__":
    main()
