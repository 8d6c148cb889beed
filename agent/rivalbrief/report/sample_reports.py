"""Made-up reports that between them take every branch of a template, for checking a team's own."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path
from typing import get_args

from rivalbrief.domain.figures import Change, Figure, OpenRoles, Price, QueryResult
from rivalbrief.domain.news import (
    Analysis,
    Document,
    EarlierEvent,
    Event,
    EventType,
    Evidence,
    Fact,
    Stage,
    Withheld,
)
from rivalbrief.domain.report import Answer, CompetitorReport, Note, Passage, Report, Sentence, SetAside
from rivalbrief.domain.scope import Window
from rivalbrief.report.index import IndexEntry, companies, context, index_context
from rivalbrief.report.kinds import KINDS, weekly
from rivalbrief.report.kinds.kind import Context
from rivalbrief.report.output_folder import Links
from rivalbrief.report.pages import pages
from rivalbrief.report.presenter import Presenter

AS_OF = date(2026, 3, 16)
WINDOW = Window(start=AS_OF - timedelta(7), end=AS_OF - timedelta(1))


def sample_pages() -> Iterator[tuple[str, Context]]:
    """Each template's name with a context, several times over: busy, empty, and everything between."""
    documents: dict[str, Document] = {}
    busy = busy_week(documents)
    for kind in KINDS:
        for report in kind.samples(busy):
            for page in pages(Links(report, Path(), documents), documents):
                yield page.template, page.context
                if page.path == "brief.md" and kind.extra_sections:
                    yield f"{kind.extra_sections}.md", page.context
    yield "history.html", context(Links(busy, Path(), documents), busy.competitors[0], busy.events)
    for competitor in busy.competitors:
        if note := weekly.notes(Presenter(Links(busy, Path(), documents)), competitor):
            yield "notes.md", note
    listed = [
        IndexEntry("brief.html", AS_OF, "A week", "1 quiet", complete, "A move", not complete)
        for complete in (True, False)
    ]
    yield "index.html", index_context("Us", {kind.name: listed for kind in KINDS}, companies(busy))
    yield "index.html", index_context("", {kind.name: [] for kind in KINDS}, [])


def busy_week(documents: dict[str, Document]) -> Report:
    busy = busy_competitor(documents)
    quiet = CompetitorReport(name="Brill", status="quiet", tier=1, window=WINDOW)
    partial = quiet.model_copy(
        update={"name": "Corvo", "status": "partial", "problems": ("A feed timed out.",)}
    )
    failed = partial.model_copy(update={"name": "Dunlin", "status": "failed", "tier": 3})
    return Report(
        as_of=AS_OF,
        window=WINDOW,
        analyst="a-model",
        company="Us",
        sources=("archive",),
        competitors=(busy, quiet, partial, failed),
        withheld=(Withheld(competitor=busy.name, what="finding", reason="The quote is not in the source."),),
        warnings=("The export is old.",),
        top=tuple(event.id for event in busy.events[:3]),
        summary=(Sentence(text="Acme is on the move.", events=(busy.events[0].id,), interpretation=True),),
    )


def busy_competitor(documents: dict[str, Document]) -> CompetitorReport:
    def event(kind: EventType, stage: Stage, day: date) -> Event:
        text = f"Acme has {kind} news, {stage} on {day}."
        document = Document(url=f"https://example.com/{kind}", title="Acme", text=text, published=day)
        documents[document.id] = document
        cited = {"url": document.url, "title": document.title, "published": day, "quote": text}
        evidence = Evidence.model_validate(
            {"document": document.id, "start": 6, "end": 6 + len(text), **cited}
        )
        return Event(
            id=document.id,
            competitor="Acme",
            type=kind,
            stage=stage,
            date=day,
            headline=text,
            evidence=(evidence,),
        )

    old = event("pricing", "announced", AS_OF - timedelta(12)).model_copy(update={"brief": WINDOW.start})
    events = [
        event(kind, stage, WINDOW.end) for kind, stage in zip(get_args(EventType), cycle(get_args(Stage)))
    ]
    earlier = EarlierEvent(id="gone", date=old.date, headline=old.headline)
    reading = Analysis(so_what="It matters to us.", action="Look into it.")
    events[0] = events[0].model_copy(update={"score": 2, "headline": "Acme moves", "analysis": reading})
    fact = Fact(headline="It costs $40.", evidence=events[5].evidence[0], stage="rumoured")
    extras = {"facts": (fact,) * 4, "priorities": ("pricing",), "edited": True, "edits": ("pinned",)}
    events[0] = events[0].model_copy(update=extras)
    events[1] = events[1].model_copy(update={"score": 1, "stage": "announced", "late": True})
    events[2] = events[2].model_copy(update={"novelty": "update", "previous": earlier})
    events[3] = events[3].model_copy(
        update={"novelty": "correction", "previous": earlier, "stage": "rumoured"}
    )
    before = Figure(
        metric="Revenue", period="2025 Q3", value=1_000_000, currency="USD", source="export.csv, row 2"
    )
    change = Change(basis="qoq", period=before.period, value=before.value, percent=10)
    now = {
        "period": "2025 Q4",
        "value": 1_100_000,
        "changes": (change,),
        "novelty": "new",
        "conflicts": ("row 9",),
    }
    passage = Passage(statement="It moved.", **events[0].evidence[0].model_dump(exclude={"internal"}))
    return CompetitorReport(
        name="Acme",
        status="news",
        tier=1,
        description="Makes anvils",
        window=WINDOW,
        events=tuple(events),
        history=(old,),
        figures=(
            before.model_copy(update=now),
            before,
            before.model_copy(update={"metric": "Staff", "stale": True}),
        ),
        remarks=("The agent called no tool.",),
        queries=(QueryResult(sql="SELECT 1 AS one", columns=("one",), rows=((1,),), next_offset=1),),
        notes=(Note(path="notes/acme.md", text="We meet them often."),),
        history_more=3,
        searched=("The archive, for “Acme”",),
        set_aside=(
            SetAside(url="https://example.com/sale", title="Anvils on sale", reason="A shop's sale."),
        ),
        set_aside_more=2,
        answers=(Answer(question="What changed?", passages=(passage,)), Answer(question="Who leads it?")),
        highlights=(before.model_copy(update={"metric": "Profit", "derived": True}),),
        prices=(
            Price(
                competitor="Acme", plan="Pro", amount=40, written="$40", seen=AS_OF, url="https://example.com"
            ),
        ),
        open_roles=(OpenRoles(seen=WINDOW.start, count=4), OpenRoles(seen=AS_OF, count=9)),
    )
