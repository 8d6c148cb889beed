"""Puts the twenty questions to a workspace of the journalism fortnight, with no chat model.

python -m benchmarks.questions WORKSPACE [--default-install]

Each answer is printed beside what a right one holds, to be judged by reading. The count at the end only
checks that the expected words are there, or that nothing is shown where there is no answer.
"""

import argparse
import json
import re
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from unittest.mock import patch

from rivalbrief.pipeline.run_question import ask
from rivalbrief.report.plain import answer_text
from rivalbrief.workspace.folder import Workspace

AS_OF = date(2023, 11, 20)


def main(folder: str) -> None:
    """Print the answer to each question, and how many hold the expected words."""
    workspace, passed = Workspace.open(folder).without_model(), 0
    rows = list(map(json.loads, Path(__file__).with_name("fortnight.jsonl").read_text("utf-8").splitlines()))
    for row in rows:
        answer = ask(workspace, row["question"], AS_OF)
        shown = " ".join(f"{passage.title} {passage.quote}" for passage in answer.passages)
        holds = all(re.search(pattern, shown, re.IGNORECASE) for pattern in row["holds"])
        fits = holds if row["holds"] else not answer.found
        passed += fits
        print(
            f"{answer_text(answer)}\n\n{'Fits' if fits else 'Misses'}: {row['right']}\n{'-' * 80}", flush=True
        )
    print(f"{passed} of {len(rows)} hold the expected words.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace")
    parser.add_argument("--default-install", action="store_true", help="do without the checker's reranker")
    options = parser.parse_args()
    with (
        patch("rivalbrief.questions.search.checker_installed", return_value=False)
        if options.default_install
        else nullcontext()
    ):
        main(options.workspace)
