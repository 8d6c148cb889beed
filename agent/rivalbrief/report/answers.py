"""An answer in plain text."""

from collections.abc import Iterator
from itertools import groupby

from rivalbrief.domain.figures import Figure, PriceChange
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.domain.scope import Window
from rivalbrief.report import formatting
from rivalbrief.report.charts import describe_change
from rivalbrief.report.formatting import QUOTE_WORDS, clip, count, day
from rivalbrief.text.markup import one_line, printable


def answer_text(answer: Answer) -> str:
    lines = [answer.question, read_as(answer)]
    if answer.conclusion:
        lines += ["", f"A model’s reading: {answer.conclusion}"]
    for number, (_, passages) in enumerate(groupby(answer.passages, key=lambda each: each.document), 1):
        first, *rest = _passages(*passages)
        lines += ["", f"{number}. {first}", *(f"   {line}" for line in rest)]
    if answer.more:
        lines += ["", f"{answer.more:,} more passages match. Name a company or a shorter period to see them."]
    if not answer.found:
        lines += ["", "No answer was found" + (", but the search was not complete." if answer.gaps else ".")]
    sections = {
        "Figures": list(map(_figure, answer.figures)),
        "Prices and deals": list(records(answer)),
        "Gaps": answer.gaps,
        "Searched": answer.searched,
        "Limits": answer.warnings,
    }
    for title, items in sections.items():
        lines += ["", title, *(f"- {item}" for item in items)] if items else []
    return "\n".join(printable(" ".join(line.splitlines())) for line in lines)


def read_as(answer: Answer) -> str:
    """How the question's companies and period were understood."""
    who = ", ".join(answer.competitors) or "all competitors"
    if not answer.until:
        return ""
    if answer.since:
        return f"Read as: {who}; {formatting.span(Window(start=answer.since, end=answer.until))}."
    return f"Read as: {who}; any time up to {day(answer.until, year=True)}."


def records(answer: Answer) -> Iterator[str]:
    """Its prices, price changes and deals, a line each."""
    for each in answer.price_changes:
        when = day(each.day, year=True)
        yield f"{each.competitor}, {each.plan}: {price_change(each)}, on {when} [{each.url}]"
    for price in answer.prices:
        when = day(price.seen, year=True)
        yield f"{price.competitor}, {price.plan}: {price.label}, seen {when} [{price.url}]"
    for name, record in answer.deals.items():
        yield f"{record.summary(name)} [{', '.join(record.paths)}]"


def price_change(change: PriceChange) -> str:
    before, after = change.before, change.after
    if before and after:
        return f"from {before.written if before.terms == after.terms else before.label} to {after.label}"
    return f"new at {after.label}" if after else f"withdrawn, at {before.label}" if before else ""


def _passages(passage: Passage, *further: Passage) -> Iterator[str]:
    """What is quoted from one source."""
    quote = clip(passage.quote, 2 * QUOTE_WORDS)
    is_note = passage.title.startswith(passage.url)
    heading = passage.statement or ("" if is_note else one_line(passage.title))
    if heading and heading.rstrip(".") not in quote:
        yield f"{passage.competitor}: {heading}"
        yield f"“{quote}”"
    else:
        yield f"{passage.competitor}: “{quote}”"
    for each in further:
        yield from filter(None, [each.statement, f"“{clip(each.quote, 2 * QUOTE_WORDS)}”"])
    where = [passage.url, passage.place, day(passage.published, year=True) if passage.published else ""]
    also = f" (and {count(len(passage.also), 'more article')})" if passage.also else ""
    yield ", ".join(filter(None, where)) + also


def _figure(figure: Figure) -> str:
    change = "out of date" if figure.stale else describe_change(figure)
    value = ", ".join(filter(None, [formatting.amount(figure.value, figure.currency), change]))
    return f"{figure.competitor}, {figure.metric}, {figure.period_name}: {value} [{figure.source}]"
