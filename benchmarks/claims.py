"""How well the claim checks agree with labelled claims.

    python -m benchmarks.claims FILE... [--rules-only]

Each file holds JSON lines of `claim`, `source` and `supported`, gzipped or not.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rivalbrief.files.reading import read_text
from rivalbrief.verify.claims import ClaimChecker, check_lines
from rivalbrief.workspace.settings.schema import CheckSettings


def measure(path: Path, checker: ClaimChecker) -> dict[str, float]:
    lines = [line for line in read_text(path).split("\n") if line.strip()]
    started = time.process_time()
    outcomes = Counter(
        (bool(json.loads(line)["supported"]), result.supported)
        for line, result in zip(lines, check_lines(lines, checker), strict=True)
    )
    true, false = (
        outcomes[label, True] / max(1, outcomes[label, True] + outcomes[label, False])
        for label in (True, False)
    )
    return {
        "claims": len(lines),
        "balanced_accuracy": round((true + 1 - false) / 2, 3),
        "supported_passed": round(true, 3),
        "unsupported_passed": round(false, 3),
        "cpu_ms_per_claim": round(1000 * (time.process_time() - started) / max(1, len(lines))),
    }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rules-only", action="store_true", help="leave out the local entailment model")
    options = parser.parse_args(arguments)
    checker = ClaimChecker(
        CheckSettings(local_model="off" if options.rules_only else "on"), rules_suffice=True
    )
    for path in options.files:
        print(json.dumps({"file": path.name, **measure(path, checker)}), flush=True)


if __name__ == "__main__":
    main()
