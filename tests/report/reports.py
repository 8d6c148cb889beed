"""Builds reports for the tests of the brief, and reads what was published."""

from dataclasses import replace
from datetime import date, timedelta

import lxml.html

from rivalbrief.domain.figures import Change, Figure
from rivalbrief.domain.news import Document, EarlierEvent, Event, Evidence
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Window
from rivalbrief.report.publish import publish
from rivalbrief.workspace.folder import Workspace

MONDAY = date(2026, 3, 16)
DOCUMENTS: dict[str, Document] = {}
"""Every document that `event` has made."""


def week(as_of=MONDAY):
    return Window(start=as_of - timedelta(7), end=as_of - timedelta(1))


def event(name, headline, *, quote=None, day=date(2026, 3, 11), url=None, title=None, follows=None, **fields):
    quote = quote or f"{name} said in a statement: {headline}."
    document = Document(
        url=url or f"https://news.example/{len(DOCUMENTS)}",
        title=title or headline,
        text=f"An opening line.\n\n{quote} A closing line.",
        published=day,
    )
    DOCUMENTS[document.id] = document
    start = document.content.rindex(quote)
    place = {"document": document.id, "start": start, "end": start + len(quote)}
    evidence = Evidence(url=document.url, title=document.title, published=day, quote=quote, **place)
    if follows:
        previous = EarlierEvent(
            id=follows.id, date=follows.date, headline=follows.headline, brief=follows.brief
        )
        fields = {"novelty": "update", "previous": previous} | fields
    fields = {"type": "product", "stage": "announced"} | fields
    return Event(id=document.id, competitor=name, date=day, headline=headline, evidence=(evidence,), **fields)


def revenue(*values, **newest):
    """Quarterly figures, newest first."""
    figures = [
        Figure(
            metric="Revenue",
            period=f"{2025 - back // 4} Q{4 - back % 4}",
            value=value,
            currency="USD",
            source=f"export.csv, row {back + 2}",
        )
        for back, value in enumerate(values)
    ]
    if len(values) > 1:
        percent = 100 * (values[0] - values[1]) / abs(values[1])
        newest = {
            "changes": (Change(basis="qoq", period="2025 Q3", value=values[1], percent=percent),)
        } | newest
    return (figures[0].model_copy(update=newest), *figures[1:])


def rival(name, *events, **fields):
    fields = {"status": "news" if events else "quiet", "window": week()} | fields
    return CompetitorReport(name=name, events=events, **fields)


def report(*competitors, as_of=MONDAY, **fields):
    fields = {"analyst": "local", "window": week(as_of)} | fields
    return Report(as_of=as_of, competitors=competitors, **fields)


def published(root, brief, trace=(), formats=("md",)):
    """Word and PDF only where asked for: they take time, and Typst's threads do not survive a fork."""
    workspace = Workspace.open(root)
    output = workspace.settings.output.model_copy(update={"formats": formats})
    settings = workspace.settings.model_copy(update={"output": output})
    return publish(replace(workspace, settings=settings), brief, DOCUMENTS, trace)


def page(path):
    return lxml.html.fromstring(path.read_text("utf-8"))


def visible(path, section=None):
    """The words of an HTML page, or of its section with that id."""
    tree = page(path)
    top = tree.get_element_by_id(section) if section else tree.body
    return " ".join(" ".join(top.xpath(".//text()[not(ancestor::script)]")).split())


def both(folder):
    """The brief's text, from its HTML and its Markdown."""
    return visible(folder / "brief.html"), (folder / "brief.md").read_text("utf-8")


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
