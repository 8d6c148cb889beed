"""`rivalbrief battlecard`, and the weekly refresh of the standing cards: tier 1's, and the team's own."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from rivalbrief.domain.errors import BudgetError, ServiceError, explain
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Battlecard, CompetitorReport, Report
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.models.budget import RunBudget
from rivalbrief.pipeline.card_text import with_team_text
from rivalbrief.pipeline.corrections.briefs import Brief
from rivalbrief.pipeline.lifecycle import finish_run, open_run
from rivalbrief.pipeline.period import research_period, with_reported
from rivalbrief.pipeline.request import Request
from rivalbrief.pipeline.run_compare import weekly_comparison
from rivalbrief.report.output_folder import BATTLECARDS
from rivalbrief.report.publish import mark_missing_cards, publish, publish_index
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.features.cells import card_cells
from rivalbrief.research.reported import reported_events
from rivalbrief.research.services import Services
from rivalbrief.research.writing.advice import self_description, tactics
from rivalbrief.sources.pages import refresh_our_page
from rivalbrief.sources.pages.stored import price_changes, stored_pages, stored_prices
from rivalbrief.store.cards import is_card, read_card, with_standing_cards
from rivalbrief.store.notes import excerpts
from rivalbrief.store.records import stored_slugs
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
    with open_run(workspace, request, "publish", progress) as run:
        plan, services = run.plan, run.services
        window = Window(start=since or plan.as_of - RECENT, end=plan.last_day)
        if audience == "internal":
            read_card(workspace, competitor)  # a file that cannot be read is refused before anything is spent
            plan.warnings.extend(refresh_our_page(workspace, plan.last_day))
        [outcome] = research_period(services, [competitor], window, progress)
        articles: Sequence[Document] = ()
        if archive := services.sources.archive:
            reach = Window(start=window.end - DESCRIBED_WITHIN, end=window.end)
            articles = archive.search(competitor, competitor.name, reach).documents
        card = _card(services, competitor, outcome, articles, plan.as_of)
        card.report = with_team_text(workspace, _with_tactics(card.report, services, competitor))
        return finish_run(run, card).report


@dataclass
class Refresh:
    """Battlecards and a comparison that are ready to publish, and the problems met in writing them.

    A failure here becomes a warning, and never stops the weekly brief.
    """

    cards: list[Brief] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    comparison: Report | None = None

    def publish(self, workspace: Workspace, weekly: Report) -> list[str]:
        """Publish the cards of a weekly brief, and return every problem met in writing or publishing them."""
        for card in self.cards:
            with self.catching_errors(name := card.report.competitors[0].name):
                report = with_team_text(workspace, card.report)
                publish(workspace, report, card.documents, (), with_index=False)
                self.problems += (f"The battlecard on {name}: {warning}" for warning in card.report.warnings)
        if self.cards:
            with self.catching_errors("each tier-1 rival"):
                publish_index(workspace, self.cards[0].report)
        if self.comparison:
            with self.catching_errors():
                publish(workspace, self.comparison, {}, ())
        if weekly.is_weekly and not weekly.draft:
            with self.catching_errors("each tier-1 rival"):
                mark_missing_cards(workspace, [rival for rival in weekly.competitors if rival.tier == 1])
        return list(map(workspace.redact, self.problems))

    @contextmanager
    def catching_errors(self, name: str = "") -> Iterator[None]:
        """Record an error in the block as a problem with the card on `name`, or else with the comparison."""
        try:
            yield
        except Exception as error:
            page = f"battlecard on {name}" if name else "feature comparison"
            self.problems.append(f"The {page} was not refreshed: {explain(error)}")


def prepare_battlecards(services: Services, weekly: Report, documents: Mapping[str, Document]) -> Refresh:
    """Write the standing battlecards from a corrected weekly brief, without publishing them.

    A draft gives none. No search service is asked. The cards' advice is written in parallel, and is reviewed.
    """
    refresh = Refresh()
    if weekly.draft:
        return refresh
    with refresh.catching_errors():
        refresh.comparison = weekly_comparison(services, weekly, list(documents.values()))
    weeks = {result.name: result for result in with_standing_cards(services.workspace, weekly)}
    advising: list[tuple[Competitor, Brief, Future[Report]]] = []
    pool = ThreadPoolExecutor(services.workspace.settings.limits.concurrency)
    try:
        for competitor in services.competitors:
            if competitor.name not in weeks:
                continue
            with refresh.catching_errors(competitor.name):
                week = weeks[competitor.name]
                if card := _refreshed_card(services, competitor, week, documents, weekly.as_of):
                    advice = pool.submit(copy_context().run, _with_tactics, card.report, services, competitor)
                    advising.append((competitor, card, advice))
        for competitor, card, advice in advising:
            with refresh.catching_errors(competitor.name):
                card.report = advice.result()
                refresh.cards.append(card)
    finally:
        pool.shutdown(cancel_futures=True)
    return refresh


def refresh_battlecards(workspace: Workspace, weekly: Report, documents: Mapping[str, Document]) -> list[str]:
    """Write and publish the standing cards after a brief was corrected or sent. Returns any problems."""
    refresh = Refresh()
    with (
        refresh.catching_errors("each tier-1 rival"),
        open_run(workspace, Request(as_of=weekly.as_of), "read", last_day=weekly.window.end) as run,
    ):
        refresh = prepare_battlecards(run.services, weekly, documents)
    return refresh.publish(workspace, weekly)


def _refreshed_card(
    services: Services,
    competitor: Competitor,
    week: CompetitorReport,
    documents: Mapping[str, Document],
    as_of: date,
) -> Brief | None:
    """Build a competitor's card, without advice, from its week and its earlier reported events.

    Events that `rivalbrief battlecard` researched stay on the card, through a rename too. Returns None if a
    later card is published.
    """
    cards = services.workspace.output / BATTLECARDS
    slugs = stored_slugs(services.workspace, competitor, lambda slug: (cards / slug / REPORT).is_file())
    kept, searched_from = Outcome(report=week.model_copy(update={"events": ()})), week.window.start
    if slugs:
        folder = cards / slugs[0]
        earlier = load_report(folder)
        if earlier.as_of > as_of:
            return None
        searched_from = min(searched_from, earlier.window.start)
        unreported = tuple(
            event.model_copy(update={"competitor": competitor.name})
            for event in earlier.events
            if event.brief is None and event.date < week.window.start
        )
        stored = tuple(load_documents(folder).values())
        kept = Outcome(report=week.model_copy(update={"events": unreported}), documents=stored)
    window = Window(start=as_of - RECENT, end=week.window.end)
    if searched_from > window.start and (older := _older_moves(services, competitor, window, week, kept)):
        kept, searched_from = older, window.start
    reported = [event for event in reported_events(services, [competitor], window) if event.brief != as_of]
    reported += [event.model_copy(update={"brief": as_of, "comment": ""}) for event in week.events]
    searched_from = min([searched_from, *(event.date for event in reported)])
    window = Window(start=max(window.start, searched_from), end=window.end)
    outcome = with_reported(services, competitor, kept, reported, window, documents)
    return _card(services, competitor, outcome, (), as_of)


def _older_moves(
    services: Services, competitor: Competitor, window: Window, week: CompetitorReport, kept: Outcome
) -> Outcome | None:
    """Add to a card's outcome the moves from before its week that the archive and the feeds hold.

    No chat model reads them, so a first card costs nothing more. Returns None if they could not be searched.
    """
    free = [source for source in services.sources.news if source.name in ("archive", "feeds")]
    local = services.with_sources(free)
    local = replace(
        local,
        workspace=services.workspace.without_model(),
        chat=None,
        approver=None,
        tools=(),
        budget=RunBudget(services.workspace.settings.limits),
        sources=replace(services.sources, news=free),
        search=replace(local.search, screen=services.search.screen.for_local_analyst()),
    )
    [found] = research_period(local, [competitor], window, no_progress)
    if found.report.status == "failed":
        return None
    known = {quote.document for event in (*week.events, *kept.report.events) for quote in event.quotes}
    older = (
        event
        for event in found.report.events
        if event.brief is None
        and event.date < week.window.start
        and known.isdisjoint(quote.document for quote in event.quotes)
    )
    report = kept.report.model_copy(update={"events": (*kept.report.events, *older)})
    return Outcome(report=report, documents=(*kept.documents, *found.documents))


def _card(
    services: Services,
    competitor: Competitor,
    outcome: Outcome,
    articles: Sequence[Document],
    as_of: date,
) -> Brief:
    """Build a battlecard without tactics from an outcome and the stored prices, deals and notes.

    `articles` are further places to look for the competitor's description of itself.
    """
    workspace, window = services.workspace, outcome.report.window
    documents = {document.id: document for document in outcome.documents}
    pages = stored_pages(workspace, competitor, window.end)
    description = None
    if found := self_description(competitor, [*outcome.documents, *articles, *pages]):
        description, source_document = found
        documents[source_document.id] = source_document
    card = Battlecard(
        self_description=description,
        deals=services.notes.deals(competitor),
        our_prices=stored_prices(workspace, workspace.settings.company.as_competitor(), window.end),
        cells=card_cells(services, competitor, window.end, outcome.documents),
        price_changes=tuple(
            change for change in price_changes(workspace, competitor, window.end) if change.day in window
        ),
    )
    rival = CompetitorReport(
        **outcome.report.model_dump(include={"name", "status", "tier", "description", "problems", "remarks"}),
        window=window,
        uncovered=outcome.report.uncovered,
        events=outcome.report.events,
        figures=outcome.report.figures,
        notes=excerpts([note for note in services.notes.passages(competitor) if not is_card(note.path)]),
        prices=stored_prices(workspace, competitor, window.end),
    )
    report = Report(
        kind="battlecard",
        audience=services.audience,
        as_of=as_of,
        window=window,
        analyst=workspace.settings.model.name or "local",
        company=workspace.settings.company.name,
        sources=tuple(source.name for source in services.sources.news),
        competitors=(rival,),
        battlecard=card,
        withheld=outcome.withheld,
    )
    return Brief(report=report, documents=documents)


def _with_tactics(report: Report, services: Services, competitor: Competitor) -> Report:
    """Add the agent's reviewed sales advice to a battlecard, or a warning if the model fails.

    Advice needs a model and our company's profile, which an external card never draws on.
    """
    rival, card, company = report.competitors[0], report.battlecard, services.workspace.settings.company
    if not (services.chat and card and company.profile):
        return report
    try:
        advice, withheld = tactics(services, competitor, rival, card)
    except (ServiceError, BudgetError) as error:
        warning = services.workspace.redact(f"The model gave no advice: {error}.")
        return report.model_copy(update={"warnings": (warning,)})
    card = card.model_copy(update={"tactics": tuple(advice)})
    changes = {"withheld": (*report.withheld, *withheld), "warnings": tuple(services.verifier.warnings)}
    return report.model_copy(update={"battlecard": card, **changes})
