"""The figures, prices and deals that a question asks for. Code copies them; no model words them."""

from collections.abc import Mapping, Sequence
from datetime import date

from rivalbrief.domain.figures import Figure, Price, PriceChange, WinLoss
from rivalbrief.domain.scope import Competitor
from rivalbrief.market import Market
from rivalbrief.questions.parse import ParsedQuestion, vocabulary
from rivalbrief.sources.pages.stored import price_changes, stored_prices
from rivalbrief.store.notes import Notes
from rivalbrief.text.periods import parse_period
from rivalbrief.text.words import stems
from rivalbrief.workspace.folder import Workspace

PERIODS_OF_A_RIVAL = 4
MOST_FIGURES = MOST_PRICES = 30


def figures(
    question: ParsedQuestion,
    competitors: Sequence[Competitor],
    market: Market,
    before: date,
    filed: Mapping[Competitor, Sequence[Figure]],
) -> list[Figure]:
    """Each company's figures of the metric that is named, or its key ones if results are asked for.

    `filed` is the revenue from the filings of companies that are in no export.
    """
    found = []
    for competitor in competitors if market.files else filed:
        own = _of_metric(question, filed.get(competitor) or market.figures(competitor, before=before))
        if not own and question.kind == "results" and not question.specifics:
            own = list(filed.get(competitor) or market.key_figures(competitor, before))
        own = [each for each in own if _in_period(each, question)]
        # Of one company a run of periods; of several, or of several metrics, the newest of each.
        if len(competitors) > 1 or len({each.metric for each in own}) > 1:
            own = list({each.metric: each for each in reversed(own)}.values())[::-1]
        found += [
            each.model_copy(update={"competitor": competitor.name}) for each in own[:PERIODS_OF_A_RIVAL]
        ]
    if not question.named:
        found.sort(key=lambda each: (each.metric, each.currency or "", -each.value))
    return found[:MOST_FIGURES]


def _of_metric(question: ParsedQuestion, every: Sequence[Figure]) -> list[Figure]:
    """Those of the most specific metrics that the question names, if it asks nothing else about them."""
    asked = set(stems(question.topic))
    words = {each.metric: set(stems(each.metric.partition("(")[0])) - {"total"} for each in every}
    named = {metric: own for metric, own in words.items() if own and own <= asked}
    if asked.difference(*named.values(), vocabulary("results"), vocabulary("anything")):
        return []
    chosen = {metric for metric, own in named.items() if not any(own < other for other in named.values())}
    return [each for each in every if each.metric in chosen]


def _in_period(figure: Figure, question: ParsedQuestion) -> bool:
    if not question.period:
        return not question.dated or (figure.period_end is not None and figure.period_end in question.window)
    try:
        return question.period.covers(parse_period(figure.period))
    except ValueError:
        return False


def prices(
    question: ParsedQuestion, competitors: Sequence[Competitor], workspace: Workspace
) -> tuple[list[Price], list[PriceChange]]:
    """The plans that are named, or all, as they stood on the last day; and how they changed in those days."""
    asked, end = set(stems(" ".join(question.specifics))), question.window.end
    listed: list[Price] = []
    changes: list[PriceChange] = []
    for competitor in competitors if question.type == "pricing" else ():
        own = stored_prices(workspace, competitor, end)
        plans = {each.plan for each in own if asked & set(stems(each.plan))}
        described = " ".join([competitor.description, *(each.terms for each in own)])
        if plans or asked <= set(stems(described)):
            listed += [each for each in own if each.plan in plans or not plans]
            changes += [
                each
                for each in price_changes(workspace, competitor, end)
                if each.day in question.window and (each.plan in plans or not plans)
            ]
    return listed[:MOST_PRICES], changes[:MOST_PRICES]


def deals(question: ParsedQuestion, competitors: Sequence[Competitor], notes: Notes) -> dict[str, WinLoss]:
    """Our record against each, those that we lose to most first."""
    if question.kind != "deals" or len(question.specifics) > 1:
        return {}
    records = {}
    for competitor in competitors:
        every = notes.deals(competitor).deals
        if kept := [
            each for each in every if not question.dated or (each.closed and each.closed in question.window)
        ]:
            records[competitor.name] = WinLoss(deals=tuple(kept))
    return dict(sorted(records.items(), key=lambda each: -each[1].lost))
