"""`rivalbrief battlecard`, and the weekly refresh of tier 1's cards."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta

from rivalbrief.domain.errors import BudgetError, ServiceError, explain
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Battlecard, CompetitorReport, Report
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.pipeline.assembly import safe_trace
from rivalbrief.pipeline.corrections.briefs import Brief
from rivalbrief.pipeline.period import ready_to_publish, research_period, with_told
from rivalbrief.pipeline.request import DAY, Request, assign
from rivalbrief.report.kinds.battlecard import FOLDER
from rivalbrief.report.publish import publish
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.reported import reported_events
from rivalbrief.research.services import Services, open_services
from rivalbrief.research.writing.advice import self_description, tactics
from rivalbrief.sources.pages.stored import price_changes, stored_pages, stored_prices
from rivalbrief.store.notes import excerpts
from rivalbrief.store.reports import REPORT, load_documents, load_report
from rivalbrief.workspace.folder import Workspace

RECENT = timedelta(183)
DESCRIBED_WITHIN = timedelta(730)


def battlecard(
    workspace: Workspace,
    name: str,
    as_of: date | None = None,
    since: date | None = None,
    audience: Audience = "internal",
    progress: Progress = no_progress,
) -> Report:
    """Publish one rival's card, with research on the days that no weekly brief covered."""
    request = Request(name, as_of, since, audience=audience)
    competitor = workspace.watchlist().require(name)
    plan = assign(workspace, request)
    warnings = [*plan.warnings, *ready_to_publish(workspace)]
    window = Window(start=since or plan.as_of - RECENT, end=plan.window.end)
    with open_services(
        workspace, plan.watchlist, plan.before, as_of=plan.as_of, audience=audience, progress=progress
    ) as services:
        [outcome] = research_period(services, [competitor], window, audience, progress)
        articles: Sequence[Document] = ()
        if archive := services.sources.archive:
            reach = Window(start=window.end - DESCRIBED_WITHIN, end=window.end)
            articles = archive.search(competitor, competitor.name, reach).documents
        report, documents = _card(services, competitor, outcome, articles, plan.as_of, audience)
        report = _with_tactics(report, services, review=True)
        warnings += [*report.warnings, *services.warnings()]
    changes = {
        "warnings": tuple(dict.fromkeys(map(workspace.redact, warnings))),
        "usage": services.budget.usage(),
    }
    report = report.model_copy(update=changes)
    return report.model_copy(update={"folder": publish(workspace, report, documents, safe_trace(services))})


@dataclass
class Refresh:
    """Tier 1's cards, ready to publish. A failure here is a warning, and never stops the weekly brief."""

    cards: list[Brief] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def publish(self, workspace: Workspace) -> list[str]:
        """Returns all that went wrong."""
        for card in self.cards:
            with self.guarding(card.report.competitors[0].name):
                publish(workspace, card.report, card.documents, ())
        return list(map(workspace.redact, self.problems))

    @contextmanager
    def guarding(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.problems.append(f"The battlecard on {name} was not refreshed: {explain(error)}")


def prepare_battlecards(services: Services, weekly: Report, documents: Mapping[str, Document]) -> Refresh:
    """Tier 1's cards as of a weekly brief, edits applied. Nothing is searched, and a card costs at most one
    model call."""
    refresh, weeks = Refresh(), {each.name: each for each in weekly.competitors if each.tier == 1}
    for competitor in services.competitors if not weekly.draft else ():
        if week := weeks.get(competitor.name):
            with refresh.guarding(competitor.name):
                refresh.cards += _refreshed(services, competitor, week, documents, weekly.as_of)
    return refresh


def refresh_battlecards(workspace: Workspace, weekly: Report, documents: Mapping[str, Document]) -> list[str]:
    """Prepare and publish them outside a run, after a brief was edited or sent. Returns what went wrong."""
    refresh = Refresh()
    if not weekly.draft and any(each.tier == 1 for each in weekly.competitors):
        before = weekly.window.end + DAY
        with (
            refresh.guarding("each tier-1 rival"),
            open_services(
                workspace, workspace.watchlist().competitors, before, as_of=weekly.as_of
            ) as services,
        ):
            refresh = prepare_battlecards(services, weekly, documents)
    return refresh.publish(workspace)


def _refreshed(
    services: Services,
    competitor: Competitor,
    week: CompetitorReport,
    documents: Mapping[str, Document],
    as_of: date,
) -> list[Brief]:
    """The card, unless a later one is published. What `battlecard` researched by itself stays on it."""
    folder = services.workspace.output / FOLDER / competitor.slug
    kept, searched_from = Outcome(report=week.model_copy(update={"events": ()})), week.window.start
    if (folder / REPORT).is_file():
        earlier = load_report(folder)
        if earlier.as_of > as_of:
            return []
        searched_from = min(searched_from, earlier.window.start)
        untold = tuple(
            each for each in earlier.events if each.brief is None and each.date < week.window.start
        )
        stored = tuple(load_documents(folder).values())
        kept = Outcome(report=week.model_copy(update={"events": untold}), documents=stored)
    window = Window(start=as_of - RECENT, end=week.window.end)
    told = [
        each for each in reported_events(services, [competitor], window, "internal") if each.brief != as_of
    ]
    told += [each.model_copy(update={"brief": as_of}) for each in week.events]
    searched_from = min([searched_from, *(each.date for each in told)])
    window = Window(start=max(window.start, searched_from), end=window.end)
    outcome = with_told(services, competitor, kept, told, window, documents)
    report, sources = _card(services, competitor, outcome, (), as_of, "internal")
    return [Brief(report=_with_tactics(report, services, review=False), documents=sources)]


def _card(
    services: Services,
    competitor: Competitor,
    outcome: Outcome,
    articles: Sequence[Document],
    as_of: date,
    audience: Audience,
) -> tuple[Report, dict[str, Document]]:
    workspace, window = services.workspace, outcome.report.window
    described = self_description(
        competitor, [*outcome.documents, *articles, *stored_pages(workspace, competitor, window.end)]
    )
    card = Battlecard(
        self_description=described[0] if described else None,
        deals=services.notes.deals(competitor),
        price_changes=tuple(
            each for each in price_changes(workspace, competitor, window.end) if each.day in window
        ),
    )
    rival = CompetitorReport(
        **outcome.report.model_dump(include={"name", "status", "tier", "description", "problems", "remarks"}),
        window=window,
        events=outcome.report.events,
        figures=outcome.report.figures,
        notes=excerpts(services.notes.passages(competitor)),
        prices=stored_prices(workspace, competitor, window.end),
    )
    report = Report(
        kind="battlecard",
        audience=audience,
        as_of=as_of,
        window=window,
        analyst=workspace.settings.model.name or "local",
        company=workspace.settings.company.name,
        sources=tuple(source.name for source in services.sources.news),
        competitors=(rival,),
        battlecard=card,
        withheld=outcome.withheld,
    )
    return report, {each.id: each for each in (*outcome.documents, *([described[1]] if described else []))}


def _with_tactics(report: Report, services: Services, review: bool) -> Report:
    """Advice needs our profile, which an external card never draws on."""
    rival, card, company = report.competitors[0], report.battlecard, services.workspace.settings.company
    model = services.metered(services.budget.for_competitor(rival.name))
    if not (model and card and company.profile and report.audience == "internal"):
        return report
    try:
        advice, withheld = tactics(rival, card, company, model, services.verifier, model if review else None)
    except (ServiceError, BudgetError) as error:
        warning = services.workspace.redact(f"The model gave no advice: {error}.")
        return report.model_copy(update={"warnings": (warning,)})
    card = card.model_copy(update={"tactics": tuple(advice)})
    changes = {"withheld": (*report.withheld, *withheld), "warnings": tuple(services.verifier.warnings)}
    return report.model_copy(update={"battlecard": card, **changes})
