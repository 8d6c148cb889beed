"""The figures, prices and deals that a question asks for. Code copies them; no model words them."""

from collections.abc import Mapping, Sequence
from datetime import date

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.figures import Figure, Price, PriceChange, WinLoss
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.domain.scope import Competitor
from rivalbrief.market import Market
from rivalbrief.questions.parse import ParsedQuestion, framing, vocabulary
from rivalbrief.questions.selection import fitting
from rivalbrief.research.services import Services
from rivalbrief.sources.pages.stored import price_changes, stored_prices
from rivalbrief.store.deals import closed_in, costliest_first
from rivalbrief.store.notes import Notes
from rivalbrief.text.names import find_mentions
from rivalbrief.text.periods import parse_period
from rivalbrief.text.words import stems
from rivalbrief.workspace.folder import Workspace

PERIODS_OF_A_RIVAL = 4
MOST_FIGURES = MOST_PRICES = 30


def answer_with_records(
    question: ParsedQuestion, matching: Sequence[Passage], services: Services, live: bool
) -> Answer:
    """Build an answer from the matching passages that fit, and the figures, prices and deals asked for.

    With `live`, a question on results reads the filings of a named company that is in no export.
    """
    competitors, gaps = question.named or services.competitors, []
    market, before = services.market, services.before
    try:
        prices, changes = _prices(question, competitors, services.workspace)
    except InputError as error:
        prices, changes, gaps = [], [], [str(error)]
    filed = {}
    if live and question.kind == "results":
        for competitor in question.named:
            if market.figures(competitor, before=before):
                continue
            try:
                filed[competitor] = services.sources.revenue(competitor, before)
            except ServiceError as error:
                gaps.append(f"The filings of {competitor.name} were not read: {error}")
    passages = fitting(matching)
    deals, warnings = _deals(question, competitors, services.notes)
    also_searched = {"pricing": "stored prices", "deals": "CRM exports"}.get(question.type)
    return Answer(
        question=question.text,
        competitors=tuple(competitor.name for competitor in question.named),
        since=question.window.start if question.dated else None,
        until=question.window.end,
        passages=tuple(passages),
        more=len(matching) - len(passages),
        figures=tuple(_figures(question, competitors, market, before, filed)),
        prices=tuple(prices),
        price_changes=tuple(changes),
        deals=deals,
        all_deals=_all_deals(deals),
        searched=tuple(filter(None, [*market.files, also_searched])),
        gaps=tuple(gaps),
        warnings=tuple(warnings),
    )


def _figures(
    question: ParsedQuestion,
    competitors: Sequence[Competitor],
    market: Market,
    before: date,
    filed: Mapping[Competitor, Sequence[Figure]],
) -> list[Figure]:
    """Return each company's figures of the metric that is named, or its key ones if results are asked for.

    `filed` is the revenue from the filings of companies that are in no export.
    """
    figures = []
    companies = competitors if market.files else list(filed)
    for competitor in companies:
        own = _of_metric(
            question, competitor, filed.get(competitor) or market.figures(competitor, before=before)
        )
        if not own and question.kind == "results" and not question.specifics:
            own = list(filed.get(competitor) or market.key_figures(competitor, before))
        own = [figure for figure in own if _in_period(figure, question)]
        # One company's one metric gets a run of periods. Otherwise each metric gets its newest figure.
        if len(competitors) > 1 or len({figure.metric for figure in own}) > 1:
            own = list({figure.metric: figure for figure in reversed(own)}.values())[::-1]
        for figure in own[:PERIODS_OF_A_RIVAL]:
            figures.append(figure.model_copy(update={"competitor": competitor.name}))
    if not question.named:
        figures.sort(key=lambda figure: (figure.metric, figure.currency or "", -figure.value))
    return figures[:MOST_FIGURES]


def _of_metric(question: ParsedQuestion, competitor: Competitor, figures: Sequence[Figure]) -> list[Figure]:
    """Return the figures of the metrics that share most words with the question, and have fewest others.

    One everyday word, as in "Are its customers angry?", names a metric only in a question on results.
    """
    asked = set(stems(question.topic))
    unsaid = set(stems(" ".join(["total", competitor.name, *competitor.aliases])))
    financial = vocabulary("results") - framing()
    words = {figure.metric: set(stems(figure.metric.partition("(")[0])) - unsaid for figure in figures}
    named = {}
    for metric, own in words.items():
        shared = own & asked
        asks_no_more = not asked.difference(own, financial, framing())
        in_full = shared == own and (asks_no_more or own & financial)
        if in_full or len(shared) > 1 or (question.kind == "results" and shared - framing()):
            named[metric] = shared

    def is_outdone(metric: str) -> bool:
        shared, whole = named[metric], named[metric] == words[metric]
        return any(
            shared < theirs or (shared == theirs == words[other] and not whole)
            for other, theirs in named.items()
        )

    chosen = {metric for metric, shared in named.items() if shared and not is_outdone(metric)}
    return [figure for figure in figures if figure.metric in chosen]


def _in_period(figure: Figure, question: ParsedQuestion) -> bool:
    if not question.period:
        return not question.dated or (figure.period_end is not None and figure.period_end in question.window)
    try:
        return question.period.covers(parse_period(figure.period))
    except ValueError:
        return False


def _prices(
    question: ParsedQuestion, competitors: Sequence[Competitor], workspace: Workspace
) -> tuple[list[Price], list[PriceChange]]:
    """Return the prices on a pricing question's last day, and their changes within its window.

    If the question names plans, only those are returned. If it names a product that the rival's prices and
    description do not, none are. The newest changes come first, and so do the prices of their rivals.
    """
    if question.type != "pricing":
        return [], []
    asked, end = set(stems(" ".join(question.specifics))), question.window.end
    products = set(stems(" ".join(question.names)))
    listed: list[Price] = []
    changes: list[PriceChange] = []
    for competitor in competitors:
        prices = stored_prices(workspace, competitor, end)
        plans = {price.plan for price in prices if asked & set(stems(price.plan))}
        described = " ".join([competitor.description, *(price.terms for price in prices)])
        if plans or products <= set(stems(described)):
            listed += [price for price in prices if price.plan in plans or not plans]
            changes += [
                change
                for change in price_changes(workspace, competitor, end)
                if change.day in question.window and (change.plan in plans or not plans)
            ]
    changes.sort(key=lambda change: change.day, reverse=True)
    changed = {change.competitor: change.day for change in reversed(changes)}
    listed.sort(key=lambda price: changed.get(price.competitor, date.min), reverse=True)
    return listed[:MOST_PRICES], changes[:MOST_PRICES]


def _deals(
    question: ParsedQuestion, competitors: Sequence[Competitor], notes: Notes
) -> tuple[dict[str, WinLoss], list[str]]:
    """Return our wins and losses against each rival, those that we lose to most first, and any warning.

    A question that names no rival, watched or not, is about every rival in our deals.
    """
    if question.kind != "deals" or len(question.specifics) > 1:
        return {}, []
    by_rival = {competitor.name: notes.deals(competitor).deals for competitor in competitors}
    if not question.named:
        unwatched = {name: tuple(deals) for name, deals in notes.unwatched_deals().items()}
        named = [name for name in unwatched if find_mentions(Competitor(name=name), question.text)]
        by_rival = {name: unwatched[name] for name in named} or by_rival | unwatched
    if not question.dated:
        return costliest_first(by_rival), []
    undated = {
        deal for deals in by_rival.values() for deal in deals if deal.outcome != "open" and not deal.closed
    }
    records = costliest_first({name: closed_in(deals, question.window) for name, deals in by_rival.items()})
    return records, [f"Left out for want of a close date: {len(undated):,} of our deals."] if undated else []


def _all_deals(records: Mapping[str, WinLoss]) -> WinLoss | None:
    """Total the deals against several rivals. One that names two of them counts once."""
    deals = dict.fromkeys(deal for record in records.values() for deal in record.deals)
    return WinLoss(deals=tuple(deals)) if len(records) > 1 else None
