"""Reads an article that the team adds to a weekly brief into a checked event."""

from contextlib import closing

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.news import Document, Event, Finding
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.fetch import Fetcher
from rivalbrief.net.secrets import without_secrets, without_secrets_in
from rivalbrief.pipeline.corrections.applying import apply_corrections
from rivalbrief.pipeline.lifecycle import open_run
from rivalbrief.pipeline.request import DAY, Request
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.services import Services
from rivalbrief.research.state import ResearchState
from rivalbrief.sources.webpage import read_page
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.state import slugs_of
from rivalbrief.stories.merging import unreported_stories
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line
from rivalbrief.workspace.folder import Workspace


def add_article(workspace: Workspace, report: Report, name: str, url: str, public_only: bool) -> Event:
    """Read and check an article that the team names, keep its event beside the brief's record, and return it.

    If the team has added the article already, or a muted move cites it, that move is returned. The
    company need not be watched, but a name that is close to a rival's needs a stored article that has it.
    With `public_only` the address is trusted no more than a link, so a private one is refused.
    """
    watchlist = workspace.watchlist()
    competitor = watchlist.find(name)
    results = {result.slug: result for result in report.competitors}
    slugs = slugs_of(watchlist.competitors)[competitor] if competitor else []
    result = next((results[slug] for slug in slugs if slug in results), None)
    if not competitor:
        competitor = Competitor(name=Request(one_line(name)).competitor or "")
    is_unwatched = result is None
    result = result or CompetitorReport(name=competitor.name, status="quiet", window=report.window)
    for move in result.muted:
        if any(_is_same_address(quote.url, url) for quote in move.event.quotes):
            return move.event
    with open_run(workspace, Request(as_of=report.as_of), "read", last_day=result.window.end) as run:
        services = run.services
        document = _in_archive(services, competitor, result.window, url)
        if is_unwatched and not document and (close := " or ".join(watchlist.close_names(name))):
            raise InputError(f"{name} is not in the brief of {report.as_of}. Did you mean {close}?")
        document = document or _fetch_article(workspace, url, public_only)
        for story in report.market_stories:
            if is_unwatched and story.event.evidence[0].url == document.url:
                return story.event
        corrections = load_corrections(workspace.root)
        for event in apply_corrections(report, corrections).report.events:
            if "added" in event.edits and (event.competitor, event.evidence[0].url) == (
                result.name,
                document.url,
            ):
                return event
        _check_is_new(document, result, report)
        event = _read_event(services, competitor, result.window, document)
    event = event.model_copy(update={"competitor": result.name})
    BriefRecords(workspace).keep_added(report.as_of, event, document)
    return event


def _in_archive(services: Services, competitor: Competitor, window: Window, url: str) -> Document | None:
    """Return the archive's article with this URL, if it is in the window or late for it."""
    if not (archive := services.sources.archive):
        return None
    reach = Window(start=window.start - DAY * services.workspace.settings.research.late_days, end=window.end)
    documents = archive.search(competitor, competitor.name, reach).documents
    return next((document for document in documents if _is_same_address(document.url, url)), None)


def _is_same_address(cited: str, typed: str) -> bool:
    return cited.rstrip("/") == without_secrets(typed.strip()).rstrip("/")


def _fetch_article(workspace: Workspace, url: str, public_only: bool) -> Document:
    """Download the article at a URL. Raises `InputError` if it is no web page that can be read."""
    if not host_of(url):
        raise InputError(f"{url} is neither a web address nor an article of these days in {workspace.news}.")
    with closing(Fetcher(workspace, [] if public_only else [url])) as fetcher:
        try:
            article = read_page(fetcher.get(url, conditional=False).text(), url)
            cited = article._replace(url=without_secrets(article.url), text=without_secrets_in(article.text))
            return cited.document("editor")
        except ValueError as error:
            raise InputError(
                f"{url} cannot be added: {error}. Save the article in {workspace.news}."
            ) from None


def _check_is_new(document: Document, result: CompetitorReport, report: Report) -> None:
    """Raise `InputError` if the article is undated, later than the brief, or already cited."""
    if document.published is None:
        raise InputError(
            f"{document.url} gives no date, and none is guessed. Save the article in data/news/ with its "
            "address and date, and add it again."
        )
    if document.published > result.window.end:
        raise InputError(
            f"{document.url} is of {document.published}, after this brief's last day, {result.window.end}. "
            "Add it to a later brief."
        )
    for event in result.events:
        if any(quote.url == document.url for quote in event.quotes):
            raise InputError(
                f"The move {event.id} cites that article already. If it was dropped, bring it back: "
                f"rivalbrief edit {report.as_of} restore {event.id}"
            )


def _read_event(services: Services, competitor: Competitor, window: Window, document: Document) -> Event:
    """Read an article into one checked event.

    A person has judged that it is news, so if the analyst finds none, its title is the finding.
    """
    assert document.published
    state = ResearchState(services, Assignment(competitor=competitor, window=window))
    documents = state.search.documents = {document.id: document}
    title = Finding(document=document.id, type="other", headline=document.title, quote=document.title)
    findings = state.read(document).findings or [title]
    reach = Window(start=min(document.published, window.start), end=window.end)
    checked = services.verifier.check(competitor, findings, documents, reach, state.model)
    if not (events := unreported_stories(competitor, checked.events, documents, [], services.embedder)):
        reason = next((claim.reason for claim in checked.withheld), "")
        raise RivalbriefError(f"Nothing in {document.url} passed the checks, so it was not added. {reason}")
    return events[0].model_copy(update={"late": document.published < window.start})
