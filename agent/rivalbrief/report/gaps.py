"""Says each cause once, however many competitors or lines it struck."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import Audience
from rivalbrief.domain.state import Context, Step
from rivalbrief.report.formatting import NAME_WORDS, PROBLEM_WORDS, clip, listing
from rivalbrief.text.markup import one_line

NAMES_SHOWN = 5
UNEXPLAINED = ("Some sources could not be checked.",)
NUMBER = re.compile(r"\d+")
ARTICLE = re.compile(r": \w+://\S+$")


@dataclass(frozen=True)
class Gap:
    """One cause, and whom it kept from being checked in full."""

    who: str
    cause: str


def gaps(report: Report) -> list[Gap]:
    """The widest first. Within one, the most important competitors are the ones named."""
    struck: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for competitor in sorted(report.competitors, key=lambda each: each.tier):
        if not competitor.complete:
            for problem in competitor.problems or ("No cause was recorded.",):
                struck[in_general(problem, competitor.name)].append((competitor.name, problem))
    found = []
    for general, cases in sorted(struck.items(), key=lambda each: -len(dict(each[1]))):
        wordings = {problem for _, problem in cases}
        cause = wordings.pop() if len(wordings) == 1 else general
        found.append(Gap(some_names(list(dict(cases))), clip(cause, PROBLEM_WORDS)))
    return found


def for_readers(report: Report) -> Report:
    """Outsiders learn who was not fully checked, but nothing of the machinery or of what was left out."""
    if report.audience == "internal":
        return report
    competitors = tuple(
        each.model_copy(
            update={
                "problems": () if each.complete else UNEXPLAINED,
                "remarks": (),
                "searched": (),
                "set_aside": (),
                "set_aside_more": 0,
            }
        )
        for each in report.competitors
    )
    answer = report.answer and report.answer.model_copy(
        update={"gaps": UNEXPLAINED if report.answer.gaps else (), "warnings": ()}
    )
    return report.model_copy(
        update={"competitors": competitors, "answer": answer, "warnings": (), "withheld": ()}
    )


def trace_for_readers(trace: Sequence[Step], audience: Audience) -> Sequence[Step]:
    """Outsiders see that a step failed, but not the error, which may name our files and servers."""
    if audience == "internal":
        return trace
    return [
        step if isinstance(step, Context) or not step.error else step.model_copy(update={"error": "failed"})
        for step in trace
    ]


def in_general(problem: str, name: str) -> str:
    """A problem without the competitor's name, and without the article's address at its end."""
    problem = ARTICLE.sub(".", problem)
    return re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "…", problem) if name in problem else problem


def some_names(names: list[str]) -> str:
    shown = [clip(name, NAME_WORDS) for name in names[:NAMES_SHOWN]]
    if len(names) > NAMES_SHOWN:
        shown.append(f"{len(names) - NAMES_SHOWN:,} more")
    return listing(shown)


def once_each(messages: Iterable[str]) -> list[str]:
    """Messages that differ only in their numbers, as one. The rarest first, so that a flood hides none."""
    alike: dict[str, list[str]] = defaultdict(list)
    for message in messages:
        alike[NUMBER.sub("0", message)].append(message)
    return [
        clip(first, PROBLEM_WORDS) + (f" (and {len(rest):,} like it)" if rest else "")
        for first, *rest in sorted(alike.values(), key=len)
    ]


def withheld(report: Report) -> list[str]:
    """How many claims were kept out, for each reason."""
    reasons = Counter((each.what, one_line(each.reason)) for each in report.withheld)
    nouns = {
        "finding": ("claim", "claims"),
        "headline": ("headline, replaced by its quote", "headlines, replaced by their quotes"),
        "analysis": ("interpretation", "interpretations"),
        "instructions": ("passage aimed at a model", "passages aimed at a model"),
    }
    return [
        f"{number:,} {nouns[what][number > 1]}: {clip(reason, PROBLEM_WORDS)}"
        for (what, reason), number in reasons.most_common()
    ]
