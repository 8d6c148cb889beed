"""`rivalbrief suggest`, and the two sections of a weekly brief that look beyond the watchlist."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from rivalbrief.classify.company_names import key_of
from rivalbrief.domain.errors import BudgetError, InputError, ServiceError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import Window
from rivalbrief.domain.state import Correction, Progress, no_progress
from rivalbrief.domain.unwatched import MarketStory, Suggestion
from rivalbrief.pipeline.corrections.applying import with_new_events
from rivalbrief.pipeline.corrections.briefs import Brief
from rivalbrief.pipeline.corrections.teaching import verdicts_on
from rivalbrief.pipeline.lifecycle import open_run
from rivalbrief.pipeline.request import LONGEST_NAME, Request
from rivalbrief.research.services import Services
from rivalbrief.research.unwatched.candidates import DEALS_COUNT_FOR, is_same_company
from rivalbrief.research.unwatched.market import Market, MarketArticle
from rivalbrief.research.unwatched.scout import confirmed
from rivalbrief.research.unwatched.stories import find_market_stories
from rivalbrief.research.unwatched.suggestions import find_suggestions
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.text.markup import one_line
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.editing import change_settings

LOOK_BACK = timedelta(90)
ARTICLES_ON_REQUEST, ARTICLES_IN_A_WEEK = 600, 120  # for each of the queries of `Market.articles`
MOST_LISTED, MOST_SUGGESTED, MOST_STORIES = 20, 3, 5
# The scores from which a company is listed, is in a brief, and is in a brief if a model confirms it.
LISTED, SURE, SURE_IF_CONFIRMED = 0.15, 0.7, 0.45
REST = timedelta(28)  # after a brief has suggested a company, only a further lost deal repeats it so soon


class Suggested(NamedTuple):
    """The suggestions, likeliest first, and what limits them."""

    suggestions: list[Suggestion]
    warnings: list[str]


def suggest(workspace: Workspace, as_of: date | None = None, progress: Progress = no_progress) -> Suggested:
    """List the companies that look like rivals and are not watched. Nothing is searched or stored.

    The articles are those of the 90 days up to the newest that is stored.
    """
    with open_run(workspace, Request(as_of=as_of), "read", progress) as run:
        services, end = run.services, run.plan.last_day
        archive, market = services.sources.archive, Market(services)
        newest = (archive.newest(end) if archive else None) or end
        articles = market.articles(Window(start=newest - LOOK_BACK, end=end), ARTICLES_ON_REQUEST)
        found = find_suggestions(market, articles, LISTED)[:MOST_LISTED]
        warnings = services.model_warnings()
        if not market.company.profile.strip():
            warnings.append(
                "Describe what you sell in your company's profile, and the news will point to more rivals."
            )
        return Suggested(_checked(services, found, LISTED, warnings), list(run.redacted(warnings)))


def dismiss(workspace: Workspace, name: str) -> None:
    """Add a name to `company.not_rivals`, so that it is never suggested."""
    name = one_line(name)
    if not key_of(name) or len(name) > LONGEST_NAME:
        raise InputError(f"Give the company's name, in at most {LONGEST_NAME} characters.")
    _change_dismissed(workspace, lambda names: [*_without(names, name), name])


def undismiss(workspace: Workspace, name: str) -> None:
    """Take a name out of `company.not_rivals`, so that it may be suggested again."""
    dismissed = workspace.settings.company.not_rivals
    if len(_without(dismissed, name)) == len(dismissed):
        raise InputError(
            f"{one_line(name)} was not dismissed. Those that were: {', '.join(dismissed) or 'none'}."
        )
    _change_dismissed(workspace, lambda names: _without(names, name))


def with_unwatched(brief: Brief, services: Services, corrections: Sequence[Correction]) -> Brief:
    """Return a weekly brief with its suggestions and its market stories, and the articles that they quote.

    What the team added to an earlier run of this date is kept. A service's failure becomes a warning.
    """
    report, market, records = brief.report, Market(services), BriefRecords(services.workspace)
    articles = market.articles(report.window, ARTICLES_IN_A_WEEK)
    warnings: list[str] = []
    suggestions: list[Suggestion] = []
    stories: list[MarketStory] = []
    try:
        least = SURE_IF_CONFIRMED if services.chat else SURE
        fresh = _not_repeated(find_suggestions(market, articles, least), records, report.as_of)
        suggestions = _checked(services, fresh, SURE, warnings)[:MOST_SUGGESTED]
        stories = _market_stories(market, articles, report, suggestions, corrections)
    except (ServiceError, BudgetError) as error:
        warnings.append(f"The news beyond the watchlist was not fully read: {error}")
    documents = {article.document.id: article.document for article in articles}
    changes = {"suggestions": tuple(suggestions), "market_stories": tuple(stories)}
    report = report.model_copy(update={**changes, "warnings": (*report.warnings, *warnings)})
    if added := _added_stories(report, records, corrections):
        report, documents = with_new_events(report, added), documents | records.documents(report.as_of)
    return Brief(report=report, documents=documents | brief.documents)


def _added_stories(report: Report, records: BriefRecords, corrections: Sequence[Correction]) -> list[Event]:
    """Return the unwatched companies' moves that the team added to an earlier run of a brief's date."""
    wanted = {correction.id for correction in corrections if correction.action == "add"}
    wanted -= {event.id for event in report.events}
    watched = {result.name for result in report.competitors}
    added = records.added(report.as_of)
    return [event for event in added if event.id in wanted and event.competitor not in watched]


def _checked(
    services: Services, suggestions: Sequence[Suggestion], least_alone: float, warnings: list[str]
) -> list[Suggestion]:
    """Return the suggestions that the chat model confirms or, with no answer, those that score enough."""
    if services.chat and suggestions:
        try:
            return confirmed(services, suggestions)
        except (ServiceError, BudgetError) as error:
            warnings.append(f"The model did not check the suggested rivals: {error}")
    return [suggestion for suggestion in suggestions if suggestion.score >= least_alone]


def _not_repeated(suggestions: Sequence[Suggestion], records: BriefRecords, as_of: date) -> list[Suggestion]:
    """Return the suggestions that no brief of the past year made, or that have new evidence since."""
    if not suggestions:
        return []
    earlier = list(records.suggestions(as_of - DEALS_COUNT_FOR, as_of))

    def is_new(suggestion: Suggestion) -> bool:
        key = key_of(suggestion.name)
        made = [(day, old) for day, old in earlier if is_same_company(key, key_of(old.name))]
        if not made:
            return True
        day, last = made[0]
        has_new_article = any(
            reason.evidence and reason.evidence.url not in last.urls for reason in suggestion.reasons
        )
        return suggestion.lost > last.lost or (has_new_article and as_of - day >= REST)

    return list(filter(is_new, suggestions))


def _market_stories(
    market: Market,
    articles: Sequence[MarketArticle],
    report: Report,
    suggestions: Sequence[Suggestion],
    corrections: Sequence[Correction],
) -> list[MarketStory]:
    """Return the week's market stories, apart from muted kinds and articles that a suggestion cites."""
    services = market.services
    if not (market.us or market.company.priorities):
        return []
    cited = {url for suggestion in suggestions for url in suggestion.urls}
    uncited = [article for article in articles if article.document.url not in cited]
    earlier = BriefRecords(services.workspace).market_stories(report.as_of - REST, report.as_of)
    stories = find_market_stories(market, uncited, report.window, [story.event for story in earlier])
    verdicts = verdicts_on(report, corrections, services, [story.event for story in stories])
    unwanted = {
        event_id for event_id, verdict in verdicts.items() if verdict.effect in ("set aside", "lower")
    }
    return [story for story in stories if story.id not in unwanted][:MOST_STORIES]


def _without(names: Sequence[str], name: str) -> list[str]:
    return [other for other in names if key_of(other) != key_of(name)]


def _change_dismissed(workspace: Workspace, change: Callable[[Sequence[str]], list[str]]) -> None:
    change_settings(workspace.root, {"company.not_rivals": lambda names: change(names or []) or None})
