"""A real retrieval from each source, through the searches and readers behind the agent's tools."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from rivalbrief.doctor.check import Check, failed
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.trace import Retrieval
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.services import Services
from rivalbrief.research.state import ResearchState
from rivalbrief.sources.protocol import Source

LOOK_BACK = timedelta(30)
FRESH = timedelta(8)
MOST_WEB_SEARCHES = 3
MOST_NAMED = 10


def check_news(services: Services, source: Source, competitors: Sequence[Competitor]) -> Check:
    archive = services.sources.archive if source is services.sources.archive else None
    today = services.before - timedelta(1)
    end = (archive and archive.newest(today)) or today
    window, alone = Window(start=end - LOOK_BACK, end=end), services.with_sources([source])
    setting = f"{source.setting}, from {services.workspace.origin(source.setting)}" if source.setting else ""
    where = {"name": source.name, "address": source.address, "setting": setting}
    proof, failures = "", []
    competitors = [each for each in competitors if source.covers(each)] or competitors
    for competitor in competitors[:MOST_WEB_SEARCHES] if source.web_search else competitors:
        state = ResearchState(alone, Assignment(competitor=competitor, window=window, on_demand=True))
        found = state.search.search("news", "agent").documents
        failures += [step for step in state.budget.steps if isinstance(step, Retrieval) and step.error]
        proof = proof or _proof(competitor, found)
        if (source.web_search or archive) and (proof or failures):
            break  # feeds and pages go on, since each competitor has its own
    if failures:
        errors = "; ".join(list(dict.fromkeys(step.error for step in failures))[:MOST_NAMED])
        return failed(detail=errors, fault=failures[0].fault, **where)
    if proof:
        return Check.model_validate({"status": "ok", "stage": "read back", "detail": proof, **where})
    try:
        if proof := source.probe(competitors[0]):
            return Check.model_validate({"status": "ok", "stage": "returned", "detail": proof, **where})
    except ServiceError as error:
        return failed(detail=str(error), fault=error.fault, **where)
    detail = f"It answered, but had nothing on the watchlist from {window}."
    return Check.model_validate({"status": "warning", "stage": "authorised", "detail": detail, **where})


def _proof(competitor: Competitor, found: Sequence[Document]) -> str:
    return f"Found an article of {found[0].published} on {competitor.name}." if found else ""


def check_archive(services: Services, competitors: Sequence[Competitor]) -> Iterator[Check]:
    if not (archive := services.sources.archive):
        return
    newest = archive.newest(services.before)
    fresh = newest is not None and services.before - newest <= FRESH
    detail = f"{archive.count:,} articles; the newest is from {newest or 'no known date'}."
    hint = "" if fresh else "Whatever fills data/news/ may have stopped."
    yield Check(name="archive age", status="ok" if fresh else "warning", detail=detail, hint=hint)
    unknown = [
        each.name for each in competitors if not archive.mentions(each) and not services.market.figures(each)
    ]
    if unknown:
        yield Check(
            name="unmatched rows",
            status="warning",
            detail=f"{len(unknown)} of {len(competitors)} are in no article and no export: "
            f"{', '.join(unknown[:MOST_NAMED])}{', …' * (len(unknown) > MOST_NAMED)}",
            hint="Check the spelling, or add aliases.",
        )


def check_market(services: Services, states: Sequence[ResearchState]) -> Iterator[Check]:
    market, address = services.market, str(services.workspace.market)
    for warning in market.warnings(services.before):
        yield Check(
            name="market", status="warning" if market.files else "failed", detail=warning, address=address
        )
    if not market.files:
        return
    for state in states:
        if market.key_figures(state.competitor, services.before):
            size = state.settings.research.page_size
            page = market.page(state.competitor, before=services.before, offset=0, size=size)
            lines = len(page.splitlines())
            detail = f"Paged {lines} lines on {state.competitor.name} from {', '.join(market.files)}."
            yield Check(name="market", status="ok", stage="returned", detail=detail, address=address)
            return
    detail = "No company on the watchlist has figures in the export."
    hint = "Add tickers to the watchlist; `rivalbrief market NAME` shows how the files were read."
    yield Check(name="market", status="warning", stage="reached", detail=detail, address=address, hint=hint)


def check_notes(state: ResearchState) -> Iterator[Check]:
    address = str(state.services.workspace.notes)
    if paths := [f"/{path}" for path in state.services.notes.files(state.competitor)]:
        yield Check(name="notes", status="ok", stage="returned", detail=f"Read {paths[0]}.", address=address)
    for warning in dict.fromkeys(state.services.notes.warnings):
        yield Check(name="notes", status="warning", detail=warning, address=address)


def check_semantic_search(services: Services) -> Check:
    ranker, settings = services.search.ranker, services.workspace.settings.embeddings
    if not ranker.index:
        status = "ok" if settings.model == "none" else "failed"
        return Check.model_validate(
            {"name": "embeddings", "status": status, "detail": " ".join(ranker.warnings)}
        )
    address = settings.chroma_url or str(services.workspace.cache / "chroma")
    setting = f"embeddings.chroma_url, from {services.workspace.origin('embeddings.chroma_url')}"
    try:
        ranker.index.check()
    except ServiceError as error:
        return failed("embeddings", str(error), error.fault, address, setting)
    detail = f"Embedded with {settings.model} and queried Chroma."
    return Check(
        name="embeddings", status="ok", stage="returned", detail=detail, address=address, setting=setting
    )
