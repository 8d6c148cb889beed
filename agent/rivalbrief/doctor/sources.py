"""A real retrieval from each source, through the very tools that the agent uses."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from rivalbrief.doctor.check import Check, failed
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.trace import Retrieval
from rivalbrief.research.agent import agent_files
from rivalbrief.research.agent.tools import Toolbox
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.case import Case
from rivalbrief.research.desk import Desk
from rivalbrief.sources.protocol import NewsSource

LOOK_BACK = timedelta(30)
FRESH = timedelta(8)
MOST_WEB_SEARCHES = 3
MOST_NAMED = 10


def check_news(desk: Desk, source: NewsSource, competitors: Sequence[Competitor]) -> Check:
    archive = desk.sources.archive if source is desk.sources.archive else None
    today = desk.before - timedelta(1)
    end = (archive and archive.newest(today)) or today
    window, alone = Window(start=end - LOOK_BACK, end=end), desk.with_sources([source])
    setting = f"{source.setting}, from {desk.workspace.origin(source.setting)}" if source.setting else ""
    where = {"name": source.name, "address": source.address, "setting": setting}
    proof, failures = "", []
    for competitor in competitors[:MOST_WEB_SEARCHES] if source.web_search else competitors:
        case = Case(alone, Assignment(competitor=competitor, window=window, on_demand=True))
        listing = Toolbox(case).search_news("news")
        failures += [step for step in case.account.steps if isinstance(step, Retrieval) and step.error]
        proof = proof or _read_back(case, listing)
        if (source.web_search or archive) and (proof or failures):
            break  # feeds and pages go on, since each competitor has its own
    if failures:
        errors = "; ".join(list(dict.fromkeys(step.error for step in failures))[:MOST_NAMED])
        return failed(detail=errors, fault=failures[0].fault, **where)
    if proof:
        return Check.model_validate({"status": "ok", "stage": "read back", "detail": proof, **where})
    detail = f"It answered, but had nothing on the watchlist from {window}."
    status = "ok" if source.name == "pages" else "warning"  # a watched page is mostly unchanged
    return Check.model_validate({"status": status, "stage": "authorised", "detail": detail, **where})


def _read_back(case: Case, listing: str) -> str:
    files = agent_files(case)
    for path, document in files.retrieved.items():
        saved = files.read(path).file_data
        if path in listing and saved and document.url[:300] in saved["content"]:
            return f"Found an article of {document.published} on {case.competitor.name}, and read {path}."
    return ""


def check_archive(desk: Desk, competitors: Sequence[Competitor]) -> Iterator[Check]:
    if not (archive := desk.sources.archive):
        return
    newest = archive.newest(desk.before)
    fresh = newest is not None and desk.before - newest <= FRESH
    detail = f"{archive.count:,} articles; the newest is from {newest or 'no known date'}."
    hint = "" if fresh else "Whatever fills data/news/ may have stopped."
    yield Check(name="archive age", status="ok" if fresh else "warning", detail=detail, hint=hint)
    unknown = [
        each.name for each in competitors if not archive.mentions(each) and not desk.market.figures(each)
    ]
    if unknown:
        yield Check(
            name="unmatched rows",
            status="warning",
            detail=f"{len(unknown)} of {len(competitors)} are in no article and no export: "
            f"{', '.join(unknown[:MOST_NAMED])}{', …' * (len(unknown) > MOST_NAMED)}",
            hint="Check the spelling, or add aliases.",
        )


def check_market(desk: Desk, cases: Sequence[Case]) -> Iterator[Check]:
    market, address = desk.market, str(desk.workspace.market)
    for warning in market.warnings(desk.before):
        yield Check(
            name="market", status="warning" if market.files else "failed", detail=warning, address=address
        )
    if not market.files:
        return
    for case in cases:
        if market.key_figures(case.competitor, desk.before):
            lines = len(Toolbox(case).market_rows().splitlines())
            detail = f"Paged {lines} lines on {case.competitor.name} from {', '.join(market.files)}."
            yield Check(name="market", status="ok", stage="returned", detail=detail, address=address)
            return
    detail = "No company on the watchlist has figures in the export."
    hint = "Add tickers to the watchlist; `rivalbrief market NAME` shows how the files were read."
    yield Check(name="market", status="warning", stage="reached", detail=detail, address=address, hint=hint)


def check_notes(case: Case) -> Iterator[Check]:
    address = str(case.desk.workspace.notes)
    files = agent_files(case)
    paths = [each["path"] for each in files.glob("*", "/notes").matches or ()]
    if paths and files.read(paths[0]).error is None:
        yield Check(name="notes", status="ok", stage="returned", detail=f"Read {paths[0]}.", address=address)
    for warning in dict.fromkeys(case.desk.notes.warnings):
        yield Check(name="notes", status="warning", detail=warning, address=address)


def check_semantic_search(desk: Desk) -> Check:
    ranker, settings = desk.retriever.ranker, desk.workspace.settings.embeddings
    if not ranker.index:
        status = "ok" if settings.model == "none" else "failed"
        return Check.model_validate(
            {"name": "embeddings", "status": status, "detail": " ".join(ranker.warnings)}
        )
    address = settings.chroma_url or str(desk.workspace.cache / "chroma")
    setting = f"embeddings.chroma_url, from {desk.workspace.origin('embeddings.chroma_url')}"
    try:
        ranker.index.similarities("a price cut", ["The plan now costs less."])
    except ServiceError as error:
        return failed("embeddings", str(error), error.fault, address, setting)
    detail = f"Embedded with {settings.model} and queried Chroma."
    return Check(
        name="embeddings", status="ok", stage="returned", detail=detail, address=address, setting=setting
    )
