"""Words a report's gaps, warnings and withheld claims: each cause once, and remedies for operators only."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from rivalbrief.domain.report import GDELT_CREDIT, Report
from rivalbrief.domain.scope import Audience
from rivalbrief.domain.state import Context, Step
from rivalbrief.report.formatting import NAME_WORDS, PROBLEM_WORDS, clip, listing
from rivalbrief.report.views import Gap
from rivalbrief.text.markup import one_line
from rivalbrief.text.sentences import sentence_spans

NAMES_SHOWN = 5
UNEXPLAINED = ("Some sources could not be checked.",)
NUMBER = re.compile(r"\d+")
FINAL_ADDRESS = re.compile(r": \w+://\S+$")
CAP = re.compile(r"the cap limits\.(?:\w+\.)?(\w+) = [\d.e+-]*\d")
# The underscore tells a setting from a host such as research.example.
SETTING = re.compile(r"(?<![\w./])(?:limits|model|research|sources)(?:\.[a-z]+)+_[a-z_]+")
WITHHELD_NOUNS = {
    "finding": ("claim", "claims"),
    "analysis": ("interpretation", "interpretations"),
    "instructions": ("passage aimed at a model", "passages aimed at a model"),
}


def without_remedy(problem: str) -> str:
    """Return what went wrong, for readers: a problem's first statement, with no setting named in it."""
    problem = CAP.sub(lambda cap: f"the cap on {cap[1].replace('_', ' ')}", problem)
    spans = sentence_spans(problem)
    sentence = problem[: spans[0][1]] if spans else problem
    statement = sentence.partition("; ")[0]
    if SETTING.search(statement):
        statement = re.split(r": | \(", statement)[0]
    unclosed = ")" * (statement.count("(") - statement.count(")"))
    return sentence if statement == sentence and not unclosed else f"{statement.rstrip('.')}{unclosed}."


def causes(report: Report, wording: Callable[[str], str] = one_line) -> list[tuple[str, list[str]]]:
    """Pair each cause of a gap with the competitors that it struck: the commonest first, and they by tier."""
    by_cause: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for rival in sorted(report.competitors, key=lambda rival: rival.tier):
        if not rival.complete:
            for problem in map(wording, rival.problems or ("No cause was recorded.",)):
                by_cause[_generalised(problem, rival.name)].append((rival.name, problem))
    grouped = []
    for cause, cases in by_cause.items():
        wordings = {problem for _, problem in cases}
        names = list(dict.fromkeys(name for name, _ in cases))
        grouped.append((wordings.pop() if len(wordings) == 1 else cause, names))
    return sorted(grouped, key=lambda group: -len(group[1]))


def gaps(report: Report, wording: Callable[[str], str] = without_remedy) -> list[Gap]:
    """Return a short line for each cause, which names the highest tiers' competitors and counts the rest."""
    return [Gap(some_names(names), clip(cause, PROBLEM_WORDS)) for cause, names in causes(report, wording)]


def named_problems(report: Report) -> list[str]:
    """Return every competitor's problems in full, each after its name."""
    return [f"{rival.name}: {problem}" for rival in report.competitors for problem in rival.problems]


def operators_notes(report: Report) -> list[str]:
    """Return what only the operator can act on: warnings, the gaps that readers get in short, and remarks."""
    shown = {cause for cause, _ in causes(report, without_remedy)}
    rivals_by_note: dict[str, list[str]] = defaultdict(list)
    for rival in report.competitors:
        for note in (*(problem for problem in rival.problems if problem not in shown), *rival.remarks):
            rivals_by_note[note].append(rival.name)
    return [*report.warnings, *(f"{some_names(names)}: {note}" for note, names in rivals_by_note.items())]


def source_credits(report: Report) -> list[str]:
    """Return the warnings that credit a source, as its terms ask. Readers are shown no other."""
    return [warning for warning in report.warnings if warning == GDELT_CREDIT]


def some_names(names: list[str]) -> str:
    """Join the first few names and count the rest, as "A, B, C, D, E and 12 more"."""
    shown = [clip(name, NAME_WORDS) for name in names[:NAMES_SHOWN]]
    if len(names) > NAMES_SHOWN:
        shown.append(f"{len(names) - NAMES_SHOWN:,} more")
    return listing(shown)


def merge_similar(messages: Iterable[str]) -> list[str]:
    """Merge messages that differ only in their numbers. The rarest come first, so that a flood hides none."""
    alike: dict[str, list[str]] = defaultdict(list)
    for message in messages:
        alike[NUMBER.sub("0", message)].append(message)
    return [
        clip(first, PROBLEM_WORDS) + (f" (and {len(rest):,} like it)" if rest else "")
        for first, *rest in sorted(alike.values(), key=len)
    ]


def withheld(report: Report) -> list[str]:
    """Return a line for each reason that claims were withheld, with their number.

    A headline that gave way to its quote cost the reader nothing, and is not counted.
    """
    reasons = Counter(
        (claim.what, one_line(claim.reason)) for claim in report.withheld if claim.what != "headline"
    )
    lines = []
    for (what, reason), number in reasons.most_common():
        singular, plural = WITHHELD_NOUNS[what]
        lines.append(f"{number:,} {plural if number > 1 else singular}: {clip(reason, PROBLEM_WORDS)}")
    return lines


def for_readers(report: Report) -> Report:
    """Remove from an external report the causes of its gaps, its warnings, searches, aliases and omissions.

    Outsiders still learn who was not fully checked. An internal report is returned as it is.
    """
    if report.audience == "internal":
        return report
    hidden = {"aliases": (), "remarks": (), "searched": (), "set_aside": (), "set_aside_more": 0}
    competitors = tuple(
        rival.model_copy(update={"problems": () if rival.complete else UNEXPLAINED, **hidden})
        for rival in report.competitors
    )
    answer = report.answer and report.answer.model_copy(
        update={"gaps": UNEXPLAINED if report.answer.gaps else (), "warnings": ()}
    )
    return report.model_copy(
        update={"competitors": competitors, "answer": answer, "warnings": (), "withheld": ()}
    )


def trace_for_readers(trace: Sequence[Step], audience: Audience) -> Sequence[Step]:
    """Replace each error in an external report's trace by "failed", as it may name our files and servers."""
    if audience == "internal":
        return trace
    return [
        step if isinstance(step, Context) or not step.error else step.model_copy(update={"error": "failed"})
        for step in trace
    ]


def _generalised(problem: str, name: str) -> str:
    """Return a problem without the competitor's name, and without the article's address at its end."""
    problem = FINAL_ADDRESS.sub(".", problem)
    return re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "…", problem) if name in problem else problem
