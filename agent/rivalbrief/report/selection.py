"""Chooses what goes into each section of the weekly brief, so that it stays short however busy the week.

Sections draw on one budget of words, in order of importance. Whatever does not fit is counted, and is on the
full lists. A new section is a field of `Edition`, filled in `fit_to_length`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from rivalbrief.domain.report import CompetitorReport
from rivalbrief.report import charts, gaps, patterns, unwatched, views
from rivalbrief.report.formatting import EVENT_TYPES, type_row, words
from rivalbrief.report.presenter import Presenter, query, story_id
from rivalbrief.report.team_words import tips_in_brief
from rivalbrief.report.views import Some
from rivalbrief.stories.ranking import is_small
from rivalbrief.stories.top import choose_top

T = TypeVar("T")

WORDS = 1650  # of 2,000: the rest is for the masthead, headings, the activity chart and the footer
TOP_WORDS, FEWEST_TOP = 345, 3  # for a report that was stored without `top`
CROWDED_TOP_WORDS = 1200  # past this, the top moves' further facts are left to the dossiers
FACTS_SHOWN, CITED_PER_PATTERN = 3, 3
FAIR_SHARE = 2  # moves of one type, before every other type has had its turn
ALSO_WORDS = 320
TIER_ONE_WORDS, CROWDED_ROWS = 600, 12
BUSY = 3  # a rival's small moves become one line, if it has this many


@dataclass(frozen=True)
class TierOneRow:
    """A tier-1 rival's row in the brief."""

    rival: views.Rival
    move: views.Move | None
    """Its most important move, even if that is printed higher up, provided there is room for it."""
    above: list[str]
    """The types of its moves that are printed higher up."""
    more: int
    """How many further moves it has."""
    minor: bool
    """Whether those further moves are all minor."""
    smaller: int = 0
    """How many smaller updates it has besides, if it is busy."""


@dataclass(frozen=True)
class SmallerUpdates:
    """A busy rival's small moves, which the brief prints as one line."""

    rival: views.Rival
    moves: list[views.Move]


@dataclass(frozen=True)
class Group:
    """The other moves of one type."""

    type: str
    """The `category` of its moves."""
    label: str
    moves: Some[views.Move]


@dataclass(frozen=True)
class Edition:
    """What fits in a weekly brief, section by section."""

    intro: list[str]
    """The paragraphs of the team's opening words."""
    summary: list[views.Statement]
    """Empty if it only repeats the top headlines."""
    top: list[views.Move]
    commented: list[views.Move]
    """Every move below the top ones that has the team's comment."""
    tips: list[views.FieldTip]
    also: Some[views.Move]
    """The moves below the top ones that have a so-what. They keep their lines in the other sections, since
    a team's own outline may leave this one out."""
    updates: Some[views.Move]
    tier_one: Some[TierOneRow]
    others: list[Group]
    suggestions: list[views.SuggestedCompany]
    market: list[views.MarketLine]
    answers: Some[views.Reply]
    numbers: Some[views.Number]
    queries: Some[views.Query]
    patterns: list[views.Pattern]
    watch: Some[views.Question]
    gaps: Some[views.Gap]
    alerts: Some[str]
    """The first warnings."""
    warnings: Some[str]
    """The rest of the warnings."""
    withheld: Some[str]
    smaller: Some[SmallerUpdates]
    """For the busy rivals that have no tier-1 row, the busiest first."""
    folded: list[str]
    """The ids of the moves that are counted as smaller updates."""

    @property
    def cited(self) -> list[views.Move]:
        """Every move that is printed, in the order of the page."""
        moves = [
            *(move for statement in self.summary for move in statement.moves),
            *self.top,
            *self.commented,
            *self.also.shown,
            *self.updates.shown,
            *(row.move for row in self.tier_one.shown if row.move),
            *(move for group in self.others for move in group.moves.shown),
            *(move for pattern in self.patterns for move in pattern.moves),
            *(question.move for question in self.watch.shown),
        ]
        return list({move.id: move for move in moves}.values())


class FullLists:
    """The lists, most important first, that the brief prints in part and its other pages print whole."""

    def __init__(self, show: Presenter) -> None:
        report = show.report
        rivals = sorted(report.competitors, key=_prominence)
        self.show = show
        self.rivals = [show.rival(rival) for rival in rivals]
        self.moves = [show.move(event) for event in report.events]
        self.numbers = [show.number(*moved) for moved in charts.numbers_that_moved(report)]
        self.queries = [query(rival, result) for rival in rivals for result in rival.queries]
        self.questions = _open_questions(show)
        self.answers = [
            show.reply(answer, rival)
            for rival in rivals
            for answer in rival.answers
            if answer.passages or answer.figures
        ]


class _WordBudget:
    """The words that a brief has left."""

    def __init__(self) -> None:
        self.left = WORDS

    def take(self, items: Sequence[T], length: Callable[[T], int], allowance: int, least: int = 0) -> Some[T]:
        """Take the first items that fit both `allowance` words and the budget, but no fewer than `least`."""
        allowance = min(allowance, self.left)
        shown: list[T] = []
        for item in items:
            needed = length(item)
            if needed > allowance and len(shown) >= least:
                break
            shown.append(item)
            allowance, self.left = allowance - needed, self.left - needed
        return Some(shown, len(items) - len(shown))

    def take_all(self, items: Sequence[T], length: Callable[[T], int]) -> list[T]:
        """Take items that are never cut for length."""
        return self.take(items, length, 0, least=len(items)).shown


def fit_to_length(lists: FullLists) -> Edition:
    """Fill the sections of a weekly brief, the most important first, until its words are used up."""
    show, report, budget = lists.show, lists.show.report, _WordBudget()
    intro = budget.take_all(list(filter(None, report.intro.split("\n\n"))), _line_words)
    top = _top_moves(budget, lists)
    unprinted = _without(one_per_story([*top, *lists.moves]), top)
    commented = budget.take_all([move for move in unprinted if move.comment], _commented_words)
    tips = budget.take_all(tips_in_brief(show.links), _tip_words)
    summary = _summary(budget, show, top)
    all_warnings = gaps.merge_similar(report.warnings)
    gaps_shown = budget.take(gaps.gaps(report), _gap_words, 170, least=1)
    withheld = budget.take(gaps.withheld(report), _line_words, 60)

    also = budget.take([move for move in unprinted if move.so_what], _also_words, ALSO_WORDS)
    unprinted = _without(unprinted, commented)
    follow_ups = sorted((move for move in unprinted if move.novelty != "new"), key=lambda move: move.novelty)
    updates = budget.take(follow_ups, _update_words, 260).shown
    unprinted = _without(unprinted, updates)
    companies = [unwatched.suggested_company(show, suggestion) for suggestion in report.suggestions]
    suggestions = budget.take(companies, unwatched.company_words, 190, least=1).shown
    stories = [unwatched.market_line(show, story) for story in report.market_stories]
    market = budget.take_all(stories, unwatched.market_words)
    answers = budget.take(lists.answers, _reply_words, 160)
    numbers = budget.take(lists.numbers, _number_words, 130)
    busy = _smaller_updates(lists, unprinted)
    folded = [move for line in busy.values() for move in line.moves]
    unprinted = _without(unprinted, folded)
    ranked = [*top, *_without(one_per_story([*top, *lists.moves]), [*top, *folded])]
    tier_one = _tier_one_rows(budget, lists.rivals, [*top, *commented, *updates], ranked, busy)
    with_rows = {row.rival.name for row in tier_one.shown}
    smaller = budget.take([busy[name] for name in busy if name not in with_rows], _smaller_words, 90)
    unprinted = _without(unprinted, (row.move for row in tier_one.shown if row.move))
    patterns_shown = budget.take(_patterns(show), _pattern_words, 140).shown
    watch = budget.take(lists.questions, _question_words, 130)
    queries = budget.take(lists.queries, _query_words, 110)
    others = _other_moves(budget, [move for move in unprinted if move.novelty == "new"])
    alerts = budget.take(all_warnings, _line_words, 60, least=1)  # only a team's own template prints these
    warnings = budget.take(all_warnings[len(alerts.shown) :], _line_words, 130)
    return Edition(
        intro=intro,
        summary=summary,
        top=top,
        commented=commented,
        tips=tips,
        also=also,
        updates=Some(updates, sum(move.novelty != "new" for move in unprinted)),
        tier_one=tier_one,
        others=others,
        suggestions=suggestions,
        market=market,
        answers=answers,
        numbers=numbers,
        queries=queries,
        patterns=patterns_shown,
        watch=watch,
        gaps=gaps_shown,
        alerts=alerts,
        warnings=warnings,
        withheld=withheld,
        smaller=smaller,
        folded=[move.id for move in folded],
    )


def one_per_story(moves: Iterable[views.Move]) -> list[views.Move]:
    """Drop the moves of a shared story, such as a deal, under every rival but the first."""
    first_rival: dict[str, str] = {}
    return [move for move in moves if first_rival.setdefault(move.story, move.competitor) == move.competitor]


def _top_moves(budget: _WordBudget, lists: FullLists) -> list[views.Move]:
    """Take all the top moves that the run chose or, for a report stored without them, as many as fit."""
    report = lists.show.report
    is_ranked = bool(report.top) or any(event.story for event in report.events)
    ids = list(report.top)
    if not is_ranked:
        events = [event.model_copy(update={"story": story_id(event)}) for event in report.events]
        ids = [event.id for event in choose_top(events)]
    by_id = {move.id: move for move in lists.moves}
    chosen = [by_id[event_id] for event_id in ids if event_id in by_id]
    if sum(map(_top_words, chosen)) > CROWDED_TOP_WORDS:
        chosen = [replace(move, facts=[]) for move in chosen]
    return budget.take(chosen, _top_words, TOP_WORDS, least=len(chosen) if is_ranked else FEWEST_TOP).shown


def _summary(budget: _WordBudget, show: Presenter, top: list[views.Move]) -> list[views.Statement]:
    """Take the whole summary, unless it only repeats the top headlines."""
    statements = [show.statement(sentence) for sentence in show.report.summary]
    headlines = {move.headline.rstrip(".") for move in top}
    if all(statement.text.rstrip(".") in headlines for statement in statements):
        return []
    return budget.take_all(statements, _statement_words)


def _smaller_updates(lists: FullLists, unprinted: list[views.Move]) -> dict[str, SmallerUpdates]:
    """Gather the small moves of each rival that has several, by its name, the busiest first.

    A follow-up, a move that touches our priorities and one that the team asked for keep their own lines.
    """
    small = set()
    for event in lists.show.report.events:
        if is_small(event) and event.novelty == "new" and not event.priorities and "added" not in event.edits:
            small.add(event.id)
    lines = {rival.name: SmallerUpdates(rival, []) for rival in lists.rivals}
    for move in unprinted:
        if move.id in small:
            lines[move.competitor].moves.append(move)
    busiest = sorted(lines.values(), key=lambda line: -len(line.moves))
    return {line.rival.name: line for line in busiest if len(line.moves) >= BUSY}


def _tier_one_rows(
    budget: _WordBudget,
    rivals: list[views.Rival],
    printed: list[views.Move],
    ranked: list[views.Move],
    busy: Mapping[str, SmallerUpdates],
) -> Some[TierOneRow]:
    """Build a row for each tier-1 rival, with its biggest move as room allows. If not all fit, list a few."""
    tier_one = [rival for rival in rivals if rival.tier == 1]
    moves_of: dict[str, list[views.Move]] = {rival.name: [] for rival in tier_one}
    for move in sorted(ranked, key=lambda move: move.minor):
        for name in _parties(move) & moves_of.keys():
            moves_of[name].append(move)
    allowance = min(TIER_ONE_WORDS, budget.left)
    fitting = tier_one if sum(map(_row_words, tier_one)) <= allowance else tier_one[:CROWDED_ROWS]
    listed = budget.take(fitting, _row_words, allowance).shown
    best_moves = {}
    for rival in listed:
        if (moves := moves_of[rival.name]) and not moves[0].minor:
            best_moves[rival.name] = moves[0]
    room = allowance - sum(map(_row_words, listed))
    in_rows = budget.take(list(best_moves.values()), _move_words, room).shown
    row_moves = dict(zip(best_moves, in_rows, strict=False))
    rows = []
    for rival in listed:
        row_move = row_moves.get(rival.name)
        above = dict.fromkeys(move.label for move in printed if rival.name in _parties(move))
        further = moves_of[rival.name][1:] if row_move else moves_of[rival.name]
        all_minor = all(move.minor for move in further)
        smaller = len(busy[rival.name].moves) if rival.name in busy else 0
        rows.append(TierOneRow(rival, row_move, list(above), len(further), all_minor, smaller))
    return Some(rows, len(tier_one) - len(rows))


def _other_moves(budget: _WordBudget, moves: list[views.Move]) -> list[Group]:
    """Group moves by type. Every type gets its fair share before any gets more, and minor moves come last."""
    totals: Counter[str] = Counter()
    queue: list[tuple[bool, bool, int, views.Move]] = []
    for move in moves:
        totals[move.category] += 1
        queue.append((move.minor, totals[move.category] > FAIR_SHARE, len(queue), move))
    shown = budget.take([move for *_, move in sorted(queue)], _move_words, 640).shown
    groups = []
    for name in sorted(dict.fromkeys([*EVENT_TYPES, *totals]), key=lambda name: name == "other"):
        if totals[name]:
            of_type = [move for move in shown if move.category == name]
            groups.append(Group(name, type_row(name).label, Some(of_type, totals[name] - len(of_type))))
    return groups


def _patterns(show: Presenter) -> list[views.Pattern]:
    """List the patterns, each with its first few moves."""
    current = {event.id for event in show.report.events}
    found = []
    for cluster in patterns.clusters(show.report):
        moves = [show.move(event) for event in cluster.events[:CITED_PER_PATTERN]]
        fresh = [move.id for move in moves if move.id in current]
        found.append(views.Pattern(cluster.claim, moves, len(cluster.events) - len(moves), fresh))
    return found


def _open_questions(show: Presenter) -> list[views.Question]:
    """List every open story once, by tier and then by score."""
    tiers = {rival.name: rival.tier for rival in show.report.competitors}
    today = show.report.window.end
    stories = [story for rival in show.report.competitors for story in patterns.open_stories(rival, today)]
    stories.sort(key=lambda story: (tiers[story.event.competitor], -story.event.score))
    by_id = {story.event.id: views.Question(story.question, show.move(story.event)) for story in stories}
    return [by_id[move.id] for move in one_per_story(question.move for question in by_id.values())]


def _prominence(rival: CompetitorReport) -> tuple[int, float, bool]:
    return rival.tier, -max((event.score for event in rival.events), default=-1), rival.complete


def _parties(move: views.Move) -> set[str]:
    return {move.competitor, *(party.competitor for party in move.others)}


def _without(moves: Iterable[views.Move], printed: Iterable[views.Move]) -> list[views.Move]:
    printed_ids = {move.id for move in printed}
    return [move for move in moves if move.id not in printed_ids]


# How many words each item takes in the bundled templates, with its dates, labels and Markdown's own marks.


def _line_words(line: str) -> int:
    return words(line) + 2


def _gap_words(gap: views.Gap) -> int:
    return words(gap.who, gap.cause) + 2


def _move_words(move: views.Move) -> int:
    other_names = [party.name for party in move.others]
    return words(move.name, move.headline, move.source.site, *move.flags, *other_names) + 6


def _update_words(move: views.Move) -> int:
    before = words(move.before.label, move.before.headline) + 6 if move.before else 0
    return _move_words(move) + before


def _commented_words(move: views.Move) -> int:
    return _update_words(move) + words(move.comment) + 3


def _tip_words(tip: views.FieldTip) -> int:
    return words(tip.sender, *tip.paragraphs) + len(tip.paragraphs) + 6


def _ground_words(grounds: list[views.Basis]) -> int:
    return sum(words(ground.source, ground.text) + 2 for ground in grounds)


def _also_words(move: views.Move) -> int:
    return _move_words(move) + words(move.so_what, move.action) + _ground_words(move.grounds) + 10


def _top_words(move: views.Move) -> int:
    reading = words(move.so_what, move.action) + _ground_words(move.grounds) + 10 if move.so_what else 0
    facts = sum(words(fact.headline) + 6 for fact in move.facts[:FACTS_SHOWN])
    return _update_words(move) + words(move.quote, move.comment, *move.priorities) + facts + reading + 14


def _question_words(question: views.Question) -> int:
    return _move_words(question.move) + words(question.question)


def _statement_words(statement: views.Statement) -> int:
    return words(statement.text) + 2 * len(statement.moves) + _ground_words(statement.grounds) + 4


def _reply_words(reply: views.Reply) -> int:
    passages = sum(words(statement or source.quote) + 6 for statement, source in reply.passages)
    return words(reply.name, reply.question) + passages + sum(map(_number_words, reply.figures))


def _row_words(rival: views.Rival) -> int:
    bare = rival.status == "quiet" and not rival.last
    return words(rival.name) + (2 + words(rival.verdict) if bare else 9) + (4 if rival.revenue else 0)


def _smaller_words(line: SmallerUpdates) -> int:
    return words(line.rival.name) + 4


def _number_words(number: views.Number) -> int:
    return words(number.name, number.metric, number.period, number.amount, number.change, number.source) + 8


def _pattern_words(pattern: views.Pattern) -> int:
    return words(pattern.claim) + 4 + sum(map(_move_words, pattern.moves))


def _query_words(query: views.Query) -> int:
    table = sum(words(*row) + len(row) + 1 for row in (query.columns, *query.rows))
    return words(query.name, query.sql) + table + 12
