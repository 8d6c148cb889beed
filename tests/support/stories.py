"""Findings that have passed their checks, and the events that a brief makes of them."""

from datetime import date, timedelta
from typing import NamedTuple

from rivalbrief.classify.same_story import SameStory
from rivalbrief.domain.news import Document, Event, Evidence
from rivalbrief.domain.scope import Competitor, digest
from rivalbrief.stories.candidates import candidates_of
from rivalbrief.stories.merging import merge_events
from tests.support.reading import article, embedder

NORTHWIND = Competitor(name="Northwind", domain="northwind.example", ticker="NWND")
FIRST_DAY, BRIEF = date(2025, 9, 16), date(2025, 9, 22)


class FoundEvent(NamedTuple):
    event: Event
    document: Document


def found(kind, headline, quote="", day=0, stage="announced", *, source=None, weight=None, **more):
    """The finding of an article with that title and text, or one finding in the article `source`."""
    document = source or article(headline, quote, FIRST_DAY + timedelta(day), **more)
    quote = quote or headline
    start = document.content.index(quote)
    cited = document.model_dump(include={"url", "title", "published"})
    event = Event(
        id=digest(document.id, quote, kind),
        competitor="Northwind",
        type=kind,
        stage=stage,
        date=document.published,
        headline=headline,
        evidence=(Evidence(document=document.id, quote=quote, start=start, end=start + len(quote), **cited),),
        weight=weight,
    )
    return FoundEvent(event, document)


def told(findings, history=(), semantic=True, competitor=NORTHWIND, **agent):
    documents = {finding.document.id: finding.document for finding in findings}
    candidates = candidates_of(competitor, [finding.event for finding in findings], documents, {}, {})
    stories = merge_events(competitor, candidates, history, SameStory(embedder(semantic)), **agent)
    return [event.model_copy(update={"brief": BRIEF}) for event in stories.events]


def printed(events):
    return " | ".join(item.headline for event in events for item in (event, *event.facts))
