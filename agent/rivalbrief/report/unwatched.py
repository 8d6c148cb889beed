"""Builds the views of what a brief says beyond the watchlist, and counts their words."""

from dataclasses import replace

from rivalbrief.domain.unwatched import MarketStory, Reason, Suggestion
from rivalbrief.report import formatting, views
from rivalbrief.report.formatting import HEADLINE_WORDS, NAME_WORDS, QUOTE_WORDS, clip, words
from rivalbrief.report.presenter import Presenter, site
from rivalbrief.text.markup import one_line

REASON_WORDS = 25
NAMES_US = "Names us"


def suggested_company(show: Presenter, suggestion: Suggestion) -> views.SuggestedCompany:
    """Build the view of a suggestion, with its first reason of each kind."""
    by_kind: dict[str, Reason] = {}
    for reason in suggestion.reasons:
        by_kind.setdefault(reason.kind, reason)
    reasons = [_reason(show, reason) for reason in by_kind.values()]
    return views.SuggestedCompany(suggestion.id, clip(suggestion.name, NAME_WORDS), reasons)


def market_line(show: Presenter, story: MarketStory) -> views.MarketLine:
    """Build the view of a market story. Its label says why it is in the brief."""
    event = story.event
    naming = one_line(story.names_us.quote) if story.names_us else ""
    topic = event.priorities[0] if event.priorities else ""
    label = NAMES_US if naming else topic[:1].upper() + topic[1:] or event.competitor
    headline = clip(event.headline, HEADLINE_WORDS)
    headline_names_us = show.report.company.casefold() in headline.casefold()
    return views.MarketLine(
        id=story.id,
        label=clip(label, NAME_WORDS),
        flags=formatting.stage_flags(event.stage),
        date=event.date,
        headline=headline,
        source=show.citation(event.evidence[0]),
        names_us="" if headline_names_us else clip(naming, QUOTE_WORDS),
    )


def company_words(company: views.SuggestedCompany) -> int:
    """Count the words that a suggestion takes in the bundled templates."""
    reasons = (
        words(reason.text, reason.files, reason.source.quote if reason.source else "") + 5
        for reason in company.reasons
    )
    return words(company.name) + 5 + sum(reasons)


def market_words(line: views.MarketLine) -> int:
    """Count the words that a market story takes in the bundled templates."""
    return words(line.label, line.headline, line.names_us, *line.flags) + 6


def _reason(show: Presenter, reason: Reason) -> views.Why:
    source = show.citation(reason.evidence) if reason.evidence else None
    if source:
        source = replace(source, quote=clip(source.quote, QUOTE_WORDS))
    return views.Why(clip(reason.text, REASON_WORDS), source, ", ".join(map(site, reason.paths[:2])))
