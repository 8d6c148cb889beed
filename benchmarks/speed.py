"""A repeated question and a correction against a workspace's week, and the growth with the watchlist.

python -m benchmarks.speed WORKSPACE MONDAY [--question TEXT] [--sizes SMALL LARGE]
"""

import argparse
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import corpus
from benchmarks.running import Measured, fresh_copy, measure, report_of, weekly

QUESTION_ON_THE_INVENTED = "Who raised money?"


def asked(folder: Path, as_of: date, question: str) -> Measured:
    return measure("-m", "rivalbrief", "ask", "-w", folder, "--as-of", as_of, question)


def show(name: str, spent: Measured, against: Measured | None = None) -> None:
    ratio = f"{spent.cpu_seconds / against.cpu_seconds:.2f}" if against else ""
    print(f"| {name} | {spent.cpu_seconds:.1f} | {spent.megabytes:.0f} | {ratio} |", flush=True)


def against_a_week(folder: Path, as_of: date, question: str) -> None:
    """Run a week from cold, ask one question twice, and drop the first of the top moves."""
    week = measure(*weekly(folder, as_of), allowed=(0, 3))
    show("The week", week)
    show("A question", asked(folder, as_of, question), week)
    show("The same question again", asked(folder, as_of, question), week)
    move = report_of(folder, as_of).top[0]
    show("One correction", measure("-m", "rivalbrief", "edit", "-w", folder, as_of, "drop", move), week)


def growth(scratch: Path, sizes: list[int]) -> None:
    """Run a week and ask a question on invented workspaces. Each size is set against the one before."""
    monday, run, question = corpus.MONDAYS[0], None, None
    for size in sizes:
        folder, smaller_run, smaller_question = corpus.weeks_of_news(scratch / str(size), size), run, question
        run = measure(*weekly(folder, monday))
        show(f"`run`, {size:,} rivals", run, smaller_run)
        question = asked(folder, monday, QUESTION_ON_THE_INVENTED)
        show(f"`ask`, {size:,} rivals", question, smaller_question)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="its inputs are copied, and it is left as it is")
    parser.add_argument("monday", type=date.fromisoformat)
    parser.add_argument("--question", default="Who cut jobs?")
    parser.add_argument("--sizes", type=int, nargs="*", default=[300, 3_000], help="none skips the growth")
    options = parser.parse_args()
    print("| | CPU seconds | MB | Ratio |")
    with TemporaryDirectory() as scratch:
        against_a_week(fresh_copy(options.workspace, Path(scratch, "week")), options.monday, options.question)
        growth(Path(scratch), options.sizes)


if __name__ == "__main__":
    main()
