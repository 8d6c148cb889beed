"""Checks a file of anyone's claims: JSON lines in, one verdict for each line out."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from rivalbrief.domain.errors import RivalbriefError
from rivalbrief.models.protocols import Asker
from rivalbrief.verify.claims import Claim, ClaimChecker, Verdict

LONGEST_CLAIM = 10_000
LONGEST_SOURCE = 5_000_000
CLAIMS_PER_CALL = 20


class Result(NamedTuple):
    supported: bool
    reason: str
    problem: str = ""
    """Set when the line itself is at fault."""


def check_lines(
    lines: Iterable[str], checker: ClaimChecker, asker: Callable[[], Asker] | None = None
) -> Iterator[Result]:
    """One result for each line that is not blank, so that results and claims stay side by side."""
    read = (_read(line, number) for number, line in enumerate(lines, 1) if line.strip())
    while batch := list(islice(read, CLAIMS_PER_CALL if asker else 1)):
        claims = [each for each in batch if isinstance(each, Claim)]
        verdicts = iter(checker.check(claims, asker() if asker else None))
        if failure := checker.failures.get("local"):
            raise RivalbriefError(
                f"The local model cannot be used: {failure}. Pass --rules-only to do without it."
            )
        for each in batch:
            yield _result(next(verdicts)) if isinstance(each, Claim) else each


def _read(line: str, number: int) -> Claim | Result:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    claim, source = (row.get("claim"), row.get("source")) if isinstance(row, dict) else (None, None)
    if not isinstance(claim, str) or not isinstance(source, str):
        problem = 'is not like {"claim": "...", "source": "..."}. Write one such object on each line.'
    elif len(claim) > LONGEST_CLAIM or len(source) > LONGEST_SOURCE:
        problem = f"is too long. A claim may have {LONGEST_CLAIM:,} characters, a source {LONGEST_SOURCE:,}."
    else:
        return Claim(claim, source)
    return Result(False, f"Not checked: line {number} {problem}", f"line {number} {problem}")


def _result(verdict: Verdict) -> Result:
    if objection := verdict.objection:
        detail = f": {objection.detail}" if objection.detail else ""
        return Result(False, f"The claim {objection.reason}{detail}.")
    return Result(True, f"Passed: {', '.join(verdict.checks)}.")
