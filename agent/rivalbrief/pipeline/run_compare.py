"""`rivalbrief compare`, and the feature comparison's part in a weekly run: its moves and its page."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, timedelta
from functools import partial

from rivalbrief.domain.comparison import WHOLE_WATCHLIST, Cell, FeatureComparison
from rivalbrief.domain.errors import BudgetError, InputError, ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Audience, Competitor, Window, digest
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.pipeline.corrections.briefs import Brief
from rivalbrief.pipeline.lifecycle import Run, finish_run, open_run
from rivalbrief.pipeline.request import Request
from rivalbrief.questions.features import FeatureTask
from rivalbrief.report.kinds.comparison import COMPARISONS
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.features.cells import LOOK_BACK, CompanyReader
from rivalbrief.research.features.moves import with_feature_moves
from rivalbrief.research.features.proposals import propose_features
from rivalbrief.research.services import Services
from rivalbrief.search.outgoing import web_query
from rivalbrief.search.scope import Scope
from rivalbrief.sources.pages import refresh_our_page
from rivalbrief.store.cells import keep_cells
from rivalbrief.store.reports import load_report
from rivalbrief.text.words import fold
from rivalbrief.workspace.folder import Workspace

OWN_SOURCES = ("pages", "feeds")
FETCHED = timedelta(183)  # how far back feeds are read
MOST_SEARCHED = 10  # rivals, tier 1 first, whose unknown cells the agent searches for
LONGEST_FOLDER = 80  # characters


def compare(
    workspace: Workspace,
    names: Sequence[str] = (),
    as_of: date | None = None,
    audience: Audience = "internal",
    progress: Progress = no_progress,
) -> Report:
    """Look at the pages and feeds, and publish the comparison of us with the named rivals, or with all."""
    named = list(dict.fromkeys(map(workspace.watchlist().require, names)))
    with open_run(workspace, Request(as_of=as_of, audience=audience), "publish", progress) as run:
        services, day = run.services, run.plan.last_day
        rivals, window = named or services.competitors, Window(start=day - FETCHED, end=day)
        readers, gaps = [], refresh_our_page(services.workspace, day)
        with ThreadPoolExecutor(workspace.settings.limits.concurrency) as pool:
            looks = pool.map(partial(_fetch, services, window=window), rivals)
            for rival, (articles, problems) in zip(rivals, looks, strict=True):
                readers.append(CompanyReader(services, rival, day, articles, problems))
                progress("Reading pages and feeds", len(readers), len(rivals))
        report = _report(services, readers, run.plan.as_of, day, searches=services.chat is not None)
        assert report.comparison
        comparison = report.comparison.model_copy(update={"name": _folder_name(named)})
        report = report.model_copy(update={"comparison": comparison, "warnings": (*gaps, *report.warnings)})
        return finish_run(run, Brief(report=report, documents={})).report


def stored_comparison(
    services: Services, as_of: date, day: date, articles: Sequence[Document] = ()
) -> Report:
    """Return the comparison with every rival, from `articles` and what is stored. No model is asked."""
    readers = [CompanyReader(services, rival, day, articles) for rival in services.competitors]
    return _report(services, readers, as_of, day, searches=False)


def weekly_comparison(services: Services, weekly: Report, articles: Sequence[Document]) -> Report | None:
    """Return the comparison of a weekly brief, if features are set and no later one is published."""
    folder = services.workspace.output / COMPARISONS / WHOLE_WATCHLIST
    if not services.workspace.settings.company.features:
        return None
    with suppress(InputError):  # one that is missing or damaged is replaced
        if load_report(folder).as_of > weekly.as_of:
            return None
    return stored_comparison(services, weekly.as_of, weekly.window.end, articles)


def current_comparison(workspace: Workspace) -> Report:
    """Return today's comparison from what is stored, without publishing it."""
    with open_run(workspace, Request(), "read") as run:
        report = stored_comparison(run.services, run.plan.as_of, run.plan.last_day)
        return report.model_copy(update={"warnings": run.redacted(report.warnings)})


def with_changed_cells(run: Run, outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    """Yield each rival's week with a move for every cell that changed. The run has read the feeds already."""
    services = run.services
    for assignment, outcome in zip(run.plan.assignments, outcomes, strict=True):
        if services.workspace.settings.company.features and outcome.report.status != "failed":
            articles, _ = _fetch(services, assignment.competitor, assignment.window)
            try:
                outcome = with_feature_moves(services, assignment, outcome, articles)
            except InputError as error:
                run.plan.warnings.append(f"Changes in the feature comparison were not looked for: {error}")
        yield outcome


def _fetch(services: Services, rival: Competitor, window: Window) -> tuple[list[Document], list[str]]:
    """Return the window's articles from a rival's pages and feeds, and what could not be read."""
    articles, gaps = list[Document](), list[str]()
    scope, budget = (
        Scope(rival, window, window, services.audience),
        services.budget.for_competitor(rival.name),
    )
    for source in services.sources.news:
        if source.name in OWN_SOURCES and source.covers(rival):
            try:
                results, _ = services.client.ask(source, scope, web_query(rival, ""), budget)
            except ServiceError as error:
                gaps.append(f"{source.name}: {error}")
            else:
                articles += results.documents
                gaps += results.gaps
    return articles, gaps


def _report(
    services: Services, readers: Sequence[CompanyReader], as_of: date, day: date, searches: bool
) -> Report:
    """Build the comparison of us with the readers' rivals. With `searches`, the agent fills what it can."""
    settings, us = services.workspace.settings, CompanyReader(services, None, day)
    readers = sorted(readers, key=lambda reader: reader.company.tier)
    features = list(settings.company.features) or propose_features(
        {reader.company.name: reader.pages for reader in readers}, services.embedder
    )
    cells, searched = us.cells(features), 0
    for reader in readers:
        own = reader.cells(features)
        is_open = any(not cell.origin for cell in own)
        if searches and settings.company.features and is_open and searched < MOST_SEARCHED:
            own, searched = _searched(reader, own), searched + 1
        cells += own
    window = Window(start=day - LOOK_BACK, end=day)
    results = (
        CompetitorReport(
            name=reader.company.name,
            tier=reader.company.tier,
            status="partial" if reader.problems else "quiet",
            window=window,
            problems=tuple(map(services.workspace.redact, dict.fromkeys(reader.problems))),
        )
        for reader in readers
    )
    return Report(
        kind="comparison",
        audience=services.audience,
        as_of=as_of,
        window=window,
        analyst=settings.model.name if searched else "local",
        company=settings.company.name,
        competitors=tuple(results),
        comparison=FeatureComparison(cells=tuple(cells), proposed=not settings.company.features),
        warnings=tuple(us.problems),
    )


def _searched(reader: CompanyReader, cells: Sequence[Cell]) -> list[Cell]:
    """Return a rival's cells with those that the agent found, which are kept for later comparisons."""
    task = FeatureTask(reader, reader.company, [cell.feature for cell in cells if not cell.origin])
    found: list[Cell] = []
    try:
        found = task.find()
    except (ServiceError, BudgetError) as error:
        reader.problems.append(f"The model did not search for its unknown features: {error}")
    reader.problems += task.live_search.gaps
    if found:
        keep_cells(reader.services.workspace, reader.company, found)
    by_feature = {fold(cell.feature): cell for cell in found}
    return [by_feature.get(fold(cell.feature), cell) for cell in cells]


def _folder_name(named: Sequence[Competitor]) -> str:
    """Return the name of the folder of a comparison with these rivals, or with all if none is named."""
    name = "vs-" + "_".join(sorted(rival.slug for rival in named))
    if len(name.encode()) > LONGEST_FOLDER:
        return f"vs-{digest(name)}"
    return name if named else WHOLE_WATCHLIST
