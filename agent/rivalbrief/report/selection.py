"""What goes into a weekly brief, so that it stays short however busy the week.

Sections draw on one budget of words, in order of importance. Whatever does not fit is counted,
and is on the full lists.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from rivalbrief.report import views
from rivalbrief.report.formatting import TYPES, words
from rivalbrief.report.gaps import Gap

T = TypeVar("T")

WORDS = 1650  # of 2,000: the rest is for the masthead, headings, the activity chart and the footer
TOP_WORDS = 345  # for top moves that are chosen here
FACTS_SHOWN = 3
CROWDED_TOP_WORDS = 1200  # past this, the top moves' further facts are left to the dossiers
FEWEST_TOP, MOST_TOP, TOP_PER_RIVAL = 3, 5, 2
FAIR_SHARE = 2  # moves of one type, before every other type has had its turn
TIER_ONE_WORDS, CROWDED_ROWS = 600, 12


@dataclass(frozen=True)
class Some(Generic[T]):
    """The start of a list, and how many were left out."""

    shown: list[T]
    more: int = 0

    def __bool__(self) -> bool:
        return bool(self.shown or self.more)


@dataclass(frozen=True)
class TierOneRow:
    """A tier-1 rival's line."""

    rival: views.Rival
    move: views.Move | None
    """Its weightiest move that is not printed higher up, if there is room for it."""
    above: list[str]
    """The types of its moves that are printed higher up."""
    more: int
    minor: bool
    """Whether those further moves are all minor."""


@dataclass(frozen=True)
class Group:
    """The other moves of one type."""

    type: str
    label: str
    moves: Some[views.Move]


@dataclass(frozen=True)
class Edition:
    """A weekly brief, section by section."""

    alerts: Some[str]
    top: list[views.Move]
    updates: Some[views.Move]
    tier_one: Some[TierOneRow]
    others: list[Group]
    numbers: Some[views.Number]
    queries: Some[views.Query]
    patterns: list[views.Pattern]
    watch: Some[views.Question]
    gaps: Some[Gap]
    warnings: Some[str]
    withheld: Some[str]
    summary: list[views.Statement]
    answers: Some[views.Reply]

    @property
    def cited(self) -> list[views.Move]:
        """Every move that is printed, in the order of the page."""
        moves = [
            *(move for statement in self.summary for move in statement.moves),
            *self.top,
            *self.updates.shown,
            *(row.move for row in self.tier_one.shown if row.move),
            *(move for group in self.others for move in group.moves.shown),
            *(move for pattern in self.patterns for move in pattern.moves),
            *(question.move for question in self.watch.shown),
        ]
        return list({move.id: move for move in moves}.values())


@dataclass(frozen=True)
class BriefMaterial:
    """Everything that could go in, each list with the most important first."""

    rivals: list[views.Rival]
    moves: list[views.Move]
    numbers: list[views.Number]
    queries: list[views.Query]
    patterns: list[views.Pattern]
    questions: list[views.Question]
    gaps: list[Gap]
    warnings: list[str]
    withheld: list[str]
    top: list[views.Move] | None
    """None for a report that was written before the run chose them."""
    summary: list[views.Statement]
    answers: list[views.Reply]


class WordBudget:
    def __init__(self) -> None:
        self.left = WORDS

    def buy(self, items: Sequence[T], price: Callable[[T], int], allowance: int, least: int = 0) -> Some[T]:
        """The first items that the allowance and the budget can pay for, and never fewer than `least`."""
        allowance = min(allowance, self.left)
        shown: list[T] = []
        for item in items:
            cost = price(item)
            if cost > allowance and len(shown) >= least:
                break
            shown.append(item)
            allowance, self.left = allowance - cost, self.left - cost
        return Some(shown, len(items) - len(shown))


def fit_to_length(material: BriefMaterial) -> Edition:
    budget = WordBudget()
    chosen = leaders(material.moves) if material.top is None else material.top
    if sum(map(top_words, chosen)) > CROWDED_TOP_WORDS:
        chosen = [replace(move, facts=[]) for move in chosen]
    top = budget.buy(chosen, top_words, TOP_WORDS, FEWEST_TOP if material.top is None else len(chosen)).shown
    headlines = {move.headline.rstrip(".") for move in top}
    says_more = any(statement.text.rstrip(".") not in headlines for statement in material.summary)
    summary = budget.buy(
        material.summary if says_more else [], statement_words, 0, len(material.summary)
    ).shown
    alerts = budget.buy(material.warnings, line_words, 60, least=1)
    gaps = budget.buy(material.gaps, lambda gap: words(gap.who, gap.cause) + 2, 170, least=1)
    warnings = budget.buy(material.warnings[len(alerts.shown) :], line_words, 130)
    withheld = budget.buy(material.withheld, line_words, 60)

    rest = without(one_per_story([*top, *material.moves]), top)
    follow_ups = sorted((move for move in rest if move.novelty != "new"), key=lambda move: move.novelty)
    updates = budget.buy(follow_ups, lambda move: move_words(move) + before_words(move), 260)
    rest = without(rest, updates.shown)
    answers = budget.buy(material.answers, reply_words, 160)
    numbers = budget.buy(material.numbers, number_words, 130)
    tier_one = tier_one_rows(budget, material.rivals, [*top, *updates.shown], rest)
    rest = without(rest, (row.move for row in tier_one.shown if row.move))
    updates = Some(updates.shown, sum(move.novelty != "new" for move in rest))
    patterns = budget.buy(material.patterns, pattern_words, 140).shown
    watch = budget.buy(material.questions, lambda each: move_words(each.move) + words(each.question), 130)
    queries = budget.buy(material.queries, query_words, 110)
    others = other_moves(budget, [move for move in rest if move.novelty == "new"])
    return Edition(
        alerts, top, updates, tier_one, others, numbers, queries, patterns, watch, gaps, warnings, withheld,
        summary, answers,
    )  # fmt: skip


def leaders(moves: Iterable[views.Move]) -> list[views.Move]:
    """The top moves of a report that was stored without `top`, as they were chosen when it was written."""
    chosen: list[views.Move] = []
    for move in moves:
        crowding = sum(each.competitor == move.competitor for each in chosen) >= TOP_PER_RIVAL
        if move.type != "other" and not crowding and all(move.story != each.story for each in chosen):
            chosen.append(move)
        if len(chosen) == MOST_TOP:
            break
    return chosen


def tier_one_rows(
    budget: WordBudget, rivals: list[views.Rival], printed: list[views.Move], unprinted: list[views.Move]
) -> Some[TierOneRow]:
    """A row for each, with headlines as room allows. Of too many, only the first few."""
    everyone = [rival for rival in rivals if rival.tier == 1]
    waiting: dict[str, list[views.Move]] = {rival.name: [] for rival in everyone}
    for move in sorted(unprinted, key=lambda each: each.type == "other"):
        if ours := parties(move) & waiting.keys():
            waiting[min(ours, key=list(waiting).index)].append(move)
    allowance = min(TIER_ONE_WORDS, budget.left)
    fitting = everyone if sum(map(row_words, everyone)) <= allowance else everyone[:CROWDED_ROWS]
    listed = budget.buy(fitting, row_words, allowance).shown
    firsts = {
        rival.name: move for rival in listed for move in waiting[rival.name][:1] if move.type != "other"
    }
    told = budget.buy(list(firsts.values()), move_words, allowance - sum(map(row_words, listed))).shown
    headlines = dict(zip(firsts, told, strict=False))
    rows = []
    for rival in listed:
        headline = headlines.get(rival.name)
        above = dict.fromkeys(
            each.label for each in (*printed, *told) if rival.name in parties(each) and each is not headline
        )
        left = waiting[rival.name][bool(headline) :]
        rows.append(
            TierOneRow(rival, headline, list(above), len(left), all(each.type == "other" for each in left))
        )
    return Some(rows, len(everyone) - len(rows))


def other_moves(budget: WordBudget, moves: list[views.Move]) -> list[Group]:
    totals: Counter[str] = Counter()
    queue: list[tuple[bool, bool, int, views.Move]] = []
    for move in moves:
        totals[move.type] += 1
        queue.append((move.type == "other", totals[move.type] > FAIR_SHARE, len(queue), move))
    shown = budget.buy([entry[-1] for entry in sorted(queue)], move_words, 640).shown
    groups = []
    for kind, label in TYPES.items():
        if totals[kind]:
            own = [move for move in shown if move.type == kind]
            groups.append(Group(kind, label, Some(own, totals[kind] - len(own))))
    return groups


def one_per_story(moves: Iterable[views.Move]) -> list[views.Move]:
    """A deal between two watched rivals is a move of each, and is printed under the first."""
    tellers: dict[str, str] = {}
    return [move for move in moves if tellers.setdefault(move.story, move.competitor) == move.competitor]


def parties(move: views.Move) -> set[str]:
    return {move.competitor, *(each.competitor for each in move.others)}


def without(moves: Iterable[views.Move], printed: Iterable[views.Move]) -> list[views.Move]:
    gone = {move.id for move in printed}
    return [move for move in moves if move.id not in gone]


# What each item takes in the bundled templates, dates, labels and Markdown's own marks included.


def line_words(line: str) -> int:
    return words(line) + 2


def move_words(move: views.Move) -> int:
    return (
        words(move.name, move.headline, move.source.site, *move.flags, *(each.name for each in move.others))
        + 6
    )


def before_words(move: views.Move) -> int:
    return words(move.before.label, move.before.headline) + 6 if move.before else 0


def top_words(move: views.Move) -> int:
    reading = words(move.so_what, move.action) + 10 if move.so_what else 0
    facts = sum(words(fact.headline) + 6 for fact in move.facts[:FACTS_SHOWN])
    return move_words(move) + before_words(move) + words(move.quote, *move.priorities) + facts + reading + 14


def statement_words(statement: views.Statement) -> int:
    return words(statement.text) + 2 * len(statement.moves) + 4


def reply_words(reply: views.Reply) -> int:
    passages = sum(words(statement or source.quote) + 6 for statement, source in reply.passages)
    return words(reply.name, reply.question) + passages + sum(map(number_words, reply.figures))


def row_words(rival: views.Rival) -> int:
    bare = rival.status == "quiet" and not rival.last
    return words(rival.name) + (3 if bare else 9) + (4 if rival.revenue else 0)


def number_words(number: views.Number) -> int:
    return words(number.name, number.metric, number.period, number.amount, number.change, number.source) + 8


def pattern_words(pattern: views.Pattern) -> int:
    return words(pattern.claim) + 4 + sum(map(move_words, pattern.moves))


def query_words(query: views.Query) -> int:
    return (
        words(query.name, query.sql)
        + sum(words(*row) + len(row) + 1 for row in (query.columns, *query.rows))
        + 12
    )
