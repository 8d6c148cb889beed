"""Writes dates, numbers, labels and other people's text the same way on every page and in every locale."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from rivalbrief.domain.figures import PriceChange
from rivalbrief.domain.money import amount as amount
from rivalbrief.domain.news import Event, Stage
from rivalbrief.domain.report import Answer, CompetitorReport, Report, Status
from rivalbrief.domain.scope import Window
from rivalbrief.text.dates import MONTH_NAMES
from rivalbrief.text.markup import one_line, printable


class TypeRow(NamedTuple):
    """What a brief calls one type of event, and when several events of that type are a pattern."""

    label: str
    plural: str
    threshold: int | None = 3
    """How many moves by one rival, or rivals with such a move, make a pattern. None if no number does."""
    pattern_rank: int = 99
    """Its place among the patterns of rivals of one tier."""
    routine: bool = False
    """Whether most companies make such moves in any month, so that many rivals doing so is no pattern."""


COMPANY_NEWS = "company-news"  # no type, but the category of a move of type `other` that is not minor
# In the order of the brief's "Other moves".
EVENT_TYPES = {
    COMPANY_NEWS: TypeRow("Company news", "company news", threshold=None),
    "acquisition": TypeRow("Acquisition", "acquisition moves", threshold=3, pattern_rank=2),
    "funding": TypeRow("Funding", "funding moves", threshold=3, pattern_rank=5),
    "pricing": TypeRow("Pricing", "pricing moves", threshold=3, pattern_rank=1),
    "product": TypeRow("Product", "product moves", threshold=4, pattern_rank=11, routine=True),
    "partnership": TypeRow("Partnership", "partnerships", threshold=3, pattern_rank=10, routine=True),
    "customer": TypeRow("Customer", "customer wins", threshold=3, pattern_rank=9, routine=True),
    "leadership": TypeRow("Leadership", "leadership changes", threshold=3, pattern_rank=7),
    "workforce": TypeRow("Workforce", "workforce moves", threshold=3, pattern_rank=3),
    "results": TypeRow("Results", "results", threshold=None),
    "expansion": TypeRow("Expansion", "expansion moves", threshold=3, pattern_rank=8),
    "legal": TypeRow("Legal", "legal developments", threshold=3, pattern_rank=6),
    "incident": TypeRow("Incident", "incidents", threshold=3, pattern_rank=4),
    "other": TypeRow("Minor", "minor moves", threshold=None),
}
STATUSES: dict[Status, str] = {
    "news": "with news", "quiet": "quiet", "partial": "partly checked", "failed": "not checked",
}  # fmt: skip
LETTERS_PER_WORD = 10  # generous for English; it also bounds scripts that are written without spaces
NAME_WORDS, HEADLINE_WORDS, QUOTE_WORDS, PROBLEM_WORDS = 8, 50, 60, 45

MARKDOWN_MARK = re.compile(r"[\\`*_\[\]|~{}]|(?<=\])\(|^[-+](?=\s|-|$)|^#|#$")
MARKDOWN_LIST = re.compile(r"^(\d+)([.)])(?=\s|$)")
ENTITY = re.compile(r"&(?=#?\w+;)")


def category(event: Event) -> str:
    """Return the name in `EVENT_TYPES` under which readers see an event."""
    return COMPANY_NEWS if event.type == "other" and not event.is_minor else event.type


def type_row(name: str) -> TypeRow:
    """Return an event type's row of `EVENT_TYPES`, or a row made from its name if it has none."""
    return EVENT_TYPES.get(name) or TypeRow(name.capitalize(), f"{name} moves")


def markdown_text(text: str) -> str:
    """Escape text, on one line, so that Markdown shows it unchanged in a paragraph, heading or table."""
    text = ENTITY.sub("&amp;", one_line(text)).replace("<", "&lt;").replace(">", "&gt;")
    return MARKDOWN_LIST.sub(r"\1\\\2", MARKDOWN_MARK.sub(r"\\\g<0>", text))


@lru_cache(maxsize=4096)  # every page that prints a move quotes its addresses again
def web_address(url: str) -> str:
    """Return an http(s) address quoted for use in HTML and Markdown, or "" for any other address."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return ""
    return quote(printable(url.strip()), safe="%/:?#&=+,;@!$~")


def day(when: date, year: bool = False) -> str:
    """Format a date as "16 Sep", or as "16 Sep 2025"."""
    return f"{when.day} {MONTH_NAMES[when.month - 1][:3]}" + (f" {when.year}" if year else "")


def span(window: Window) -> str:
    """Format a range of days as "15–21 September 2025", repeating the month or year only if it differs."""
    start, end = window.start, window.end
    last = f"{end.day} {MONTH_NAMES[end.month - 1]} {end.year}"
    if start >= end:
        return last
    if (start.year, start.month) == (end.year, end.month):
        return f"{start.day}–{last}"
    year = f" {start.year}" if start.year != end.year else ""
    return f"{start.day} {MONTH_NAMES[start.month - 1]}{year} – {last}"


def count(number: int, noun: str) -> str:
    """Format a number with its noun, as "1 move" or "3 moves"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def exact(value: float) -> str:
    """Format a number with all its digits, as "1,234,567"."""
    return f"{value:,}".removesuffix(".0").replace("-", "−")


def percent(change: float) -> str:
    """Format a percentage change with its sign, as "+4.2%"."""
    return (f"{change:+.1f}%" if abs(change) < 100 else f"{change:+,.0f}%").replace("-", "−")


def words(*texts: str) -> int:
    """Count the words in all the texts."""
    return sum(len(text.split()) for text in texts)


def clip(text: str, most: int) -> str:
    """Cut text to at most `most` words on one line, ending with "…" if anything was cut."""
    text = one_line(text)
    kept = " ".join(text.split()[:most])[: most * LETTERS_PER_WORD]
    return text if kept == text else kept.rstrip(" ,;:.") + "…"


def listing(items: Sequence[str]) -> str:
    """Join items as "A, B and C"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def stage_flags(stage: Stage) -> list[str]:
    """Return ["Rumoured"] or ["Denied"] for those two stages, and no flag for any other."""
    return [stage.capitalize()] if stage in ("rumoured", "denied") else []


def flags(event: Event) -> list[str]:
    """Return the labels, such as "Update" or "Found late", of an event that is no plain new announcement."""
    labels = []
    if event.novelty != "new":
        labels.append(event.novelty.capitalize())
    if event.stage == "completed" and event.previous and event.novelty != "correction":
        labels.append("Completed")
    if (event.novelty, event.stage) != ("correction", "denied"):
        labels += stage_flags(event.stage)
    if event.late:
        labels.append("Found late")
    if event.alerted and not event.brief:
        labels.append("Sent as an alert")
    if "reworded" in event.edits:  # the one correction that readers need to know of: no check saw the words
        labels.append("Reworded by the team")
    return labels


def flagged_headline(event: Event) -> str:
    """Return an event's headline, cut to length, after any labels such as "Correction: " or "Rumoured: "."""
    labels = ["Correction"] if event.novelty == "correction" else stage_flags(event.stage)
    if event.draft:
        labels.insert(0, "Unsent draft")
    return ": ".join([*labels, clip(event.headline, HEADLINE_WORDS)])


def lead_event(report: Report) -> Event | None:
    """Return a report's first top move, or else its first move that is not minor."""
    first_important = next((event for event in report.events if not event.is_minor), None)
    return next((event for event in report.events if event.id in report.top[:1]), first_important)


def lead(report: Report) -> str:
    """Return the headline of a report's leading move, or "" if it has none."""
    first = lead_event(report)
    return flagged_headline(first) if first else ""


def status_counts(report: Report) -> dict[Status, int]:
    """Count a report's competitors by status. One that has both moves and a gap is also counted as news."""
    counts = Counter(rival.status for rival in report.competitors)
    counts["news"] += sum(bool(rival.events) and not rival.complete for rival in report.competitors)
    return {status: counts[status] for status in STATUSES if counts[status]}


def shares(report: Report) -> list[tuple[str, str, int]]:
    """Return each status with its label and count. Competitors that nothing covers are counted apart."""
    counts = status_counts(report)
    uncovered = sum(map(is_uncovered, report.competitors))
    found: list[tuple[str, str, int]] = []
    for status, number in counts.items():
        if status == "quiet":
            found += [
                (status, STATUSES[status], number - uncovered),
                ("uncovered", "with no coverage", uncovered),
            ]
        else:
            found.append((status, STATUSES[status], number))
    return [share for share in found if share[2]]


def coverage(report: Report) -> str:
    """Describe how a report's competitors fared, as "41 with news, 252 quiet, 7 not checked"."""
    return ", ".join(f"{number:,} {label}" for _, label, number in shares(report))


def is_uncovered(competitor: CompetitorReport) -> bool:
    """Return whether a competitor is quiet only because no source covers it."""
    return competitor.uncovered and competitor.status == "quiet"


def verdict(competitor: CompetitorReport) -> str:
    """Describe one competitor's result, as "3 moves", "Quiet", "Partly checked" and so on."""
    if is_uncovered(competitor):
        return "No coverage"
    if competitor.status != "news":
        return STATUSES[competitor.status].capitalize()
    if competitor.events:
        return count(len(competitor.events), "move")
    return "New figures" if any(figure.novelty for figure in competitor.figures) else "News set aside"


def researcher(report: Report) -> str:
    """Name the models, or the local analyst, that researched a report."""
    if report.analyst == "local":
        return "the local analyst, with no chat model"
    if report.reader:
        return f"{report.analyst}, with {report.reader} reading the articles"
    return report.analyst


def cost(report: Report) -> str:
    """Describe the searches, model calls, money and time that a run used, in one line."""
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
    together = (
        [(f"these {len(answer.deals):,} rivals together", answer.all_deals)] if answer.all_deals else []
    )
    for name, record in (*answer.deals.items(), *together):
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
