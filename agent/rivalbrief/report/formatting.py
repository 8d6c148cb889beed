"""How dates, numbers and labels are written, the same on every page and in every locale."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from urllib.parse import quote, urlsplit

from rivalbrief.domain.figures import PriceChange
from rivalbrief.domain.news import Event, EventType, Stage
from rivalbrief.domain.report import Answer, CompetitorReport, Report, Status
from rivalbrief.domain.scope import Window
from rivalbrief.text.dates import MONTH_NAMES
from rivalbrief.text.markup import one_line, printable

# Keeps other people's text as text, wherever it is printed.


MARKDOWN_MARK = re.compile(r"[\\`*_\[\]|~{}]|(?<=\])\(|^[-+](?=\s|-|$)|^#|#$")
MARKDOWN_LIST = re.compile(r"^(\d+)([.)])(?=\s|$)")
ENTITY = re.compile(r"&(?=#?\w+;)")
FORMULA_START = tuple("=+-@＝＋－＠")


def markdown_text(text: str) -> str:
    """One line that renders as these very characters, in a paragraph, a heading or a table."""
    text = ENTITY.sub("&amp;", one_line(text)).replace("<", "&lt;").replace(">", "&gt;")
    return MARKDOWN_LIST.sub(r"\1\\\2", MARKDOWN_MARK.sub(r"\\\g<0>", text))


def spreadsheet_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    text = one_line(text)
    return f"'{text}" if text.startswith(FORMULA_START) else text


def web_address(url: str) -> str:
    """The address, safe inside HTML and Markdown, if it is http(s); otherwise empty."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return ""
    return quote(printable(url.strip()), safe="%/:?#&=+,;@!$~")


TYPES: dict[EventType, str] = {
    "acquisition": "Acquisition", "funding": "Funding", "pricing": "Pricing", "product": "Product",
    "partnership": "Partnership", "customer": "Customer", "leadership": "Leadership",
    "workforce": "Workforce", "results": "Results", "expansion": "Expansion", "legal": "Legal",
    "incident": "Incident", "other": "Minor",
}  # fmt: skip
STATUSES: dict[Status, str] = {
    "news": "with news", "quiet": "quiet", "partial": "partly checked", "failed": "not checked",
}  # fmt: skip
SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}
SCALES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K"))
LETTERS_PER_WORD = 10  # generous for English; it also bounds scripts that are written without spaces
NAME_WORDS, HEADLINE_WORDS, QUOTE_WORDS, PROBLEM_WORDS = 8, 50, 60, 45


def day(when: date, year: bool = False) -> str:
    """16 Sep, or 16 Sep 2025."""
    return f"{when.day} {MONTH_NAMES[when.month - 1][:3]}" + (f" {when.year}" if year else "")


def span(window: Window) -> str:
    """15–21 September 2025, with whatever the two ends do not share said twice."""
    start, end = window.start, window.end
    last = f"{end.day} {MONTH_NAMES[end.month - 1]} {end.year}"
    if start >= end:
        return last
    if (start.year, start.month) == (end.year, end.month):
        return f"{start.day}–{last}"
    year = f" {start.year}" if start.year != end.year else ""
    return f"{start.day} {MONTH_NAMES[start.month - 1]}{year} – {last}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def exact(value: float) -> str:
    return f"{value:,}".removesuffix(".0").replace("-", "−")


def amount(value: float, currency: str | None = None) -> str:
    """$90.8B: three significant digits, with the currency."""
    size = abs(value)
    if size < 10_000:
        digits = f"{size:,.0f}" if size == int(size) else f"{size:,.2f}" if size >= 0.1 else f"{size:.2g}"
    else:
        size = float(f"{size:.3g}")
        scale, letter = next(each for each in SCALES if size >= each[0])
        digits = f"{size / scale:,g}{letter}"
    unit = SYMBOLS.get(currency, f"{currency}\u00a0") if currency else ""
    return f"{'−' if value < 0 else ''}{unit}{digits}"


def percent(change: float) -> str:
    return (f"{change:+.1f}%" if abs(change) < 100 else f"{change:+,.0f}%").replace("-", "−")


def words(*texts: str) -> int:
    return sum(len(text.split()) for text in texts)


def clip(text: str, most: int) -> str:
    """At most so many words, on one line. A cut always shows."""
    text = one_line(text)
    kept = " ".join(text.split()[:most])[: most * LETTERS_PER_WORD]
    return text if kept == text else kept.rstrip(" ,;:.") + "…"


def listing(items: Sequence[str]) -> str:
    """A, B and C."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def doubt(stage: Stage) -> list[str]:
    return [stage.capitalize()] if stage in ("rumoured", "denied") else []


def flags(event: Event) -> list[str]:
    """What a reader must know before taking an event for a plain, fresh announcement."""
    found = [event.novelty.capitalize()] if event.novelty != "new" else []
    found += ["Completed"] if event.stage == "completed" and event.previous else doubt(event.stage)
    if event.late:
        found.append("Found late")
    if event.edited or event.edits:
        found.append(f"{listing(event.edits) or 'changed'} by the editor".capitalize())
    return found


def status_counts(report: Report) -> dict[Status, int]:
    """A partly checked competitor that has moves is counted as with news too."""
    counts = Counter(each.status for each in report.competitors)
    counts["news"] += sum(bool(each.events) and not each.complete for each in report.competitors)
    return {status: counts[status] for status in STATUSES if counts[status]}


def coverage(report: Report) -> str:
    """41 with news, 252 quiet, 7 not checked."""
    return ", ".join(f"{number:,} {STATUSES[status]}" for status, number in status_counts(report).items())


def verdict(competitor: CompetitorReport) -> str:
    """3 moves, Quiet, Partly checked or Not checked."""
    if competitor.status != "news":
        return STATUSES[competitor.status].capitalize()
    if competitor.events:
        return count(len(competitor.events), "move")
    return "New figures" if any(figure.novelty for figure in competitor.figures) else "News set aside"


def lead(report: Report) -> str:
    """The first headline, for the index."""
    weighty = (event for event in report.events if event.type != "other")
    first = next((event for event in report.events if event.id in report.top[:1]), next(weighty, None))
    return flagged_headline(first) if first else ""


def researcher(report: Report) -> str:
    if report.analyst == "local":
        return "the local analyst, with no chat model"
    return report.analyst + f", with {report.reader} reading the articles" * bool(report.reader)


def cost(report: Report) -> str:
    """What the run used, in one line."""
    usage = report.usage
    parts = [f"{usage.searches:,} search{'' if usage.searches == 1 else 'es'}"]
    if usage.search_credits:
        parts.append(count(usage.search_credits, "search credit"))
    parts.append(count(usage.model_calls, "model call") if usage.model_calls else "no model calls")
    if usage.cached_calls:
        parts.append(f"{usage.cached_calls:,} reused from an earlier attempt")
    if usage.model_calls:
        parts.append(count(usage.input_tokens + usage.output_tokens, "token"))
        if usage.cost is None:
            parts.append("price unknown")
        else:
            parts.append("under $0.01" if 0 < usage.cost < 0.01 else f"${usage.cost:,.2f}")
    seconds = max(1, round(usage.seconds))
    parts.append(count(seconds, "second") if seconds < 120 else count(round(seconds / 60), "minute"))
    return ", ".join(parts)


def flagged_headline(event: Event) -> str:
    """Return an event's headline, cut to length, after "Rumoured: " or "Denied: " if it is either."""
    return ": ".join([*doubt(event.stage), clip(event.headline, HEADLINE_WORDS)])


def read_as(answer: Answer) -> str:
    """Return the sentence that says which companies and period a question was taken to be about."""
    if not answer.until:
        return ""
    who = ", ".join(answer.competitors) or "all competitors"
    if answer.since:
        return f"Read as: {who}; {span(Window(start=answer.since, end=answer.until))}."
    return f"Read as: {who}; any time up to {day(answer.until, year=True)}."


def records(answer: Answer) -> list[str]:
    """Return a cited line for each of an answer's price changes, prices and win-loss records."""
    lines = []
    for change in answer.price_changes:
        when = day(change.day, year=True)
        lines.append(f"{change.competitor}, {change.plan}: {price_change(change)}, on {when} [{change.url}]")
    for price in answer.prices:
        when = day(price.seen, year=True)
        lines.append(f"{price.competitor}, {price.plan}: {price.label}, seen {when} [{price.url}]")
    for name, record in answer.deals.items():
        lines.append(f"{record.summary(name)} [{', '.join(record.paths)}]")
    return lines


def price_change(change: PriceChange) -> str:
    """Describe a change of price: "from $40 to $45 a month", "new at ..." or "withdrawn, at ..."."""
    before, after = change.before, change.after
    if before and after:
        return f"from {before.written if before.terms == after.terms else before.label} to {after.label}"
    if after:
        return f"new at {after.label}"
    return f"withdrawn, at {before.label}" if before else ""
