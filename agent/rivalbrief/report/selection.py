"""The editor: what goes into a weekly brief, so that it stays short however busy the week.

Sections draw on one budget of words, in order of importance. Whatever does not fit is counted,
and is on the full lists.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from rivalbrief.report import views
from rivalbrief.report.formatting import TYPES, words
from rivalbrief.report.gaps import Gap

T = TypeVar("T")

WORDS = 1600  # of 2,000: the rest is for the masthead, headings, the activity chart and the footer
OPENING_WORDS = 345  # of the first 400: warnings and top moves
FEWEST_TOP, MOST_TOP, TOP_PER_RIVAL = 3, 5, 2
FAIR_SHARE = 4  # moves of one type, before every other type has had its turn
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


@dataclass(frozen=True)
class Material:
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


def edit(material: Material) -> Edition:
    budget = WordBudget()
    alerts = budget.buy(material.warnings, line_price, 60, least=1)
    top = budget.buy(
        leaders(material.moves), top_price, OPENING_WORDS - (WORDS - budget.left), FEWEST_TOP
    ).shown
    gaps = budget.buy(material.gaps, lambda gap: words(gap.who, gap.cause) + 2, 170, least=1)
    warnings = budget.buy(material.warnings[len(alerts.shown) :], line_price, 130)
    withheld = budget.buy(material.withheld, line_price, 60)

    rest = without(material.moves, top)
    follow_ups = sorted((move for move in rest if move.novelty != "new"), key=lambda move: move.novelty)
    updates = budget.buy(follow_ups, lambda move: move_price(move) + before_price(move), 260)
    rest = without(rest, updates.shown)
    numbers = budget.buy(material.numbers, number_price, 130)
    tier_one = tier_one_rows(budget, material.rivals, [*top, *updates.shown], rest)
    rest = without(rest, (row.move for row in tier_one.shown if row.move))
    updates = Some(updates.shown, sum(move.novelty != "new" for move in rest))
    patterns = budget.buy(material.patterns, pattern_price, 140).shown
    watch = budget.buy(material.questions, lambda each: move_price(each.move) + words(each.question), 130)
    queries = budget.buy(material.queries, query_price, 110)
    others = other_moves(budget, [move for move in rest if move.novelty == "new"], top)
    return Edition(
        alerts, top, updates, tier_one, others, numbers, queries, patterns, watch, gaps, warnings, withheld
    )


def leaders(moves: Iterable[views.Move]) -> list[views.Move]:
    """The weightiest moves: nothing minor, no story twice, and not all of one rival."""
    chosen: list[views.Move] = []
    for move in moves:
        crowding = sum(each.competitor == move.competitor for each in chosen) >= TOP_PER_RIVAL
        if move.type != "other" and not crowding and story(move) not in map(story, chosen):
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
        if move.competitor in waiting:
            waiting[move.competitor].append(move)
    allowance = min(TIER_ONE_WORDS, budget.left)
    fitting = everyone if sum(map(row_price, everyone)) <= allowance else everyone[:CROWDED_ROWS]
    listed = budget.buy(fitting, row_price, allowance).shown
    firsts = [move for rival in listed for move in waiting[rival.name][:1] if move.type != "other"]
    told = budget.buy(firsts, move_price, allowance - sum(map(row_price, listed))).shown
    headlines = {move.competitor: move for move in told}
    rows = []
    for rival in listed:
        headline = headlines.get(rival.name)
        above = dict.fromkeys(each.label for each in printed if each.competitor == rival.name)
        left = waiting[rival.name][bool(headline) :]
        rows.append(
            TierOneRow(rival, headline, list(above), len(left), all(each.type == "other" for each in left))
        )
    return Some(rows, len(everyone) - len(rows))


def other_moves(budget: WordBudget, moves: list[views.Move], top: list[views.Move]) -> list[Group]:
    totals: Counter[str] = Counter()
    told = set(map(story, top))
    queue: list[tuple[bool, bool, int, views.Move]] = []
    for move in moves:
        totals[move.type] += 1
        if story(move) not in told:
            told.add(story(move))
            queue.append((move.type == "other", totals[move.type] > FAIR_SHARE, len(queue), move))
    shown = budget.buy([entry[-1] for entry in sorted(queue)], move_price, 640).shown
    groups = []
    for kind, label in TYPES.items():
        if totals[kind]:
            own = [move for move in shown if move.type == kind]
            groups.append(Group(kind, label, Some(own, totals[kind] - len(own))))
    return groups


def story(move: views.Move) -> tuple[str, str]:
    """A deal between two watched rivals is a move of each, but one story, to be printed once."""
    return move.source.address, move.headline


def without(moves: Iterable[views.Move], printed: Iterable[views.Move]) -> list[views.Move]:
    gone = {move.id for move in printed}
    return [move for move in moves if move.id not in gone]


# What each item takes in the bundled templates, dates, labels and Markdown's own marks included.


def line_price(line: str) -> int:
    return words(line) + 2


def move_price(move: views.Move) -> int:
    return words(move.name, move.headline, move.source.site, *move.flags) + 5


def before_price(move: views.Move) -> int:
    return words(move.before.label, move.before.headline) + 6 if move.before else 0


def top_price(move: views.Move) -> int:
    reading = words(move.so_what, move.action) + 10 if move.so_what else 0
    return move_price(move) + before_price(move) + words(move.quote) + reading + 9


def row_price(rival: views.Rival) -> int:
    bare = rival.status == "quiet" and not rival.last
    return words(rival.name) + (3 if bare else 9) + (4 if rival.revenue else 0)


def number_price(number: views.Number) -> int:
    return words(number.name, number.metric, number.period, number.amount, number.change, number.source) + 8


def pattern_price(pattern: views.Pattern) -> int:
    return words(pattern.claim) + 4 + sum(map(move_price, pattern.moves))


def query_price(query: views.Query) -> int:
    return (
        words(query.name, query.sql)
        + sum(words(*row) + len(row) + 1 for row in (query.columns, *query.rows))
        + 12
    )
