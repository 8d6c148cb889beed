"""`edit add`: an article that the team names is read, quoted and checked like any other."""

from contextlib import closing

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.news import Document, Event, Finding
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.fetch import Fetcher
from rivalbrief.pipeline.briefs import Brief
from rivalbrief.pipeline.edits import top_by_score
from rivalbrief.pipeline.request import DAY
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.editor import headline_summary
from rivalbrief.research.services import Services, open_services
from rivalbrief.research.state import ResearchState
from rivalbrief.sources.webpage import read_page
from rivalbrief.stories.merging import untold_stories
from rivalbrief.text.hosts import host_of
from rivalbrief.workspace.folder import Workspace


def add_article(workspace: Workspace, brief: Brief, name: str, url: str) -> tuple[Brief, Event]:
    """The brief with one more move, and that move."""
    report, watchlist = brief.report, workspace.watchlist()
    competitor = watchlist.find(name)
    result = next((each for each in report.competitors if competitor and each.slug == competitor.slug), None)
    if not competitor or not result:
        close = " or ".join(watchlist.close_names(name)) if not competitor else ""
        remedy = f"Did you mean {close}?" if close else "Put it on the watchlist, and run that date again."
        raise InputError(f"{name} is not in the brief of {report.as_of}. {remedy}")
    with open_services(
        workspace, watchlist.competitors, result.window.end + DAY, as_of=report.as_of
    ) as services:
        document = _in_archive(services, competitor, result.window, url) or _fetched(workspace, url)
        _check_is_new(document, result, report)
        event = _read(services, competitor, result.window, document)
    documents = brief.documents | {document.id: document}
    return Brief(report=_with_event(report, result, event), documents=documents), event


def _in_archive(services: Services, competitor: Competitor, window: Window, url: str) -> Document | None:
    if not (archive := services.sources.archive):
        return None
    reach = Window(start=window.start - DAY * services.workspace.settings.research.late_days, end=window.end)
    documents = archive.search(competitor, competitor.name, reach).documents
    return next((each for each in documents if each.url.rstrip("/") == url.strip().rstrip("/")), None)


def _fetched(workspace: Workspace, url: str) -> Document:
    if not host_of(url):
        raise InputError(f"{url} is neither a web address nor an article of these days in {workspace.news}.")
    with closing(Fetcher(workspace, [url])) as fetcher:
        try:
            return read_page(fetcher.get(url, conditional=False).text(), url).document("editor")
        except ValueError as error:
            raise InputError(
                f"{url} cannot be added: {error}. Save the article in {workspace.news}."
            ) from None


def _check_is_new(document: Document, result: CompetitorReport, report: Report) -> None:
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
        if any(each.url == document.url for each in event.quotes):
            raise InputError(
                f"The move {event.id} cites that article already. If it was dropped, bring it back: "
                f"rivalbrief edit {report.as_of} restore {event.id}"
            )


def _read(services: Services, competitor: Competitor, window: Window, document: Document) -> Event:
    """The editor has judged that it is news, so where an analyst finds none, its title is the finding."""
    assert document.published
    state = ResearchState(services, Assignment(competitor=competitor, window=window))
    documents = state.search.documents = {document.id: document}
    title = Finding(document=document.id, type="other", headline=document.title, quote=document.title)
    findings = state.read(document).findings or [title]
    reach = Window(start=min(document.published, window.start), end=window.end)
    checked = services.verifier.check(competitor, findings, documents, reach, state.model)
    if not (events := untold_stories(competitor, checked.events, documents, [], services.embedder)):
        reason = next((each.reason for each in checked.withheld), "")
        raise RivalbriefError(f"Nothing in {document.url} passed the checks, so it was not added. {reason}")
    return events[0].model_copy(update={"late": document.published < window.start})


def _with_event(report: Report, result: CompetitorReport, event: Event) -> Report:
    changed = result.model_copy(
        update={"events": (*result.events, event), "status": "news" if result.complete else "partial"}
    )
    added = report.model_copy(
        update={"competitors": tuple(changed if each is result else each for each in report.competitors)}
    )
    if report.top != top_by_score(report):
        return added  # a model chose the order, and `pin` overrules it
    added = added.model_copy(update={"top": top_by_score(added)})
    is_plain = report.summary == headline_summary(report)
    return added.model_copy(update={"summary": headline_summary(added)}) if is_plain else added
