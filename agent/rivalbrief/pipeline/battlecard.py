"""`rivalbrief battlecard`, and the weekly refresh of tier 1's cards."""

from collections.abc import Sequence
from datetime import date, timedelta

from rivalbrief.budget import RunBudget
from rivalbrief.domain.errors import BudgetError, RivalbriefError, ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.progress import Progress, no_progress
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.reviews import Battlecard
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.pipeline.assembly import safe_trace
from rivalbrief.pipeline.period import ready_to_publish, research_period, with_told
from rivalbrief.pipeline.request import DAY, Request, assign
from rivalbrief.report.kinds.battlecard import FOLDER
from rivalbrief.report.publish import publish
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.battlecard import self_description, tactics
from rivalbrief.research.services import Services, open_services
from rivalbrief.research.told import told_events
from rivalbrief.sources.pages.stored import price_changes, stored_pages, stored_prices
from rivalbrief.store.notes import excerpts
from rivalbrief.verify import record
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
    changes = {"warnings": tuple(map(workspace.redact, warnings)), "usage": services.budget.usage()}
    report = report.model_copy(update=changes)
    return report.model_copy(update={"folder": publish(workspace, report, documents, safe_trace(services))})


def refresh_battlecards(workspace: Workspace, weekly: Report, budget: RunBudget | None = None) -> list[str]:
    """Bring tier 1's cards up to a weekly brief that the state has recorded, and return what went wrong.

    Nothing is searched. A card costs at most one model call, and none if its facts are unchanged.
    """
    watchlist, weeks = workspace.watchlist().competitors, {each.name: each for each in weekly.competitors}
    chosen = [each for each in watchlist if each.tier == 1 and each.name in weeks]
    if weekly.draft or not chosen:
        return []
    problems = []
    with open_services(workspace, watchlist, weekly.window.end + DAY, as_of=weekly.as_of) as services:
        services.budget = budget or services.budget
        for competitor in chosen:
            try:
                _refresh(services, competitor, weeks[competitor.name], weekly.as_of)
            except RivalbriefError as error:
                problems.append(f"The battlecard on {competitor.name} was not refreshed: {error}")
    return list(map(workspace.redact, problems))


def _refresh(services: Services, competitor: Competitor, week: CompetitorReport, as_of: date) -> None:
    workspace = services.workspace
    folder = workspace.output / FOLDER / competitor.slug
    earlier = record.load_report(folder) if (folder / record.REPORT).is_file() else None
    if earlier and earlier.as_of > as_of:
        return
    window = Window(start=as_of - RECENT, end=week.window.end)
    # What `battlecard` researched by itself stays on the card.
    untold = (
        [each for each in earlier.events if each.brief is None and each.date < week.window.start]
        if earlier
        else []
    )
    kept = Outcome(
        report=week.model_copy(update={"events": tuple(untold)}),
        documents=tuple(record.load_documents(folder).values()) if earlier else (),
    )
    told = told_events(services, [competitor], window, "internal")
    outcome = with_told(services, competitor, kept, told, window)
    report, documents = _card(services, competitor, outcome, (), as_of, "internal")
    publish(workspace, _with_tactics(report, services, review=False), documents, ())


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
    return report.model_copy(update={"battlecard": card, "withheld": (*report.withheld, *withheld)})
