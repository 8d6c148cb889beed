"""Keeps the moves that the team dropped out of answers, and marks those of drafts that are not sent yet."""

from collections.abc import Sequence

from rivalbrief.classify.same_story import SameStory
from rivalbrief.classify.stage import stage_of
from rivalbrief.domain.news import Document, Event, Evidence
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.domain.state import is_dropped, without_dropped_changes, without_dropped_history
from rivalbrief.questions.search import Hit
from rivalbrief.research.services import Services
from rivalbrief.search.passages import Candidate
from rivalbrief.store.state import State
from rivalbrief.stories.candidates import candidates_of
from rivalbrief.stories.merging import merge_events


def without_dropped(hits: Sequence[Hit], services: Services, kept: Sequence[Event]) -> list[Hit]:
    """Return the hits that do not tell a dropped move, from its own articles or from others that repeat it.

    `kept` are the reported events in the question's scope. A new turn in a dropped story still answers.
    """
    dropped = State(services.workspace).dropped(services.competitors)
    model = SameStory(services.embedder)
    repeats: dict[tuple[str, str], bool] = {}

    def is_hidden(hit: Hit) -> bool:
        candidate, name = hit.candidate, hit.candidate.competitor.name
        if candidate.is_note or not (unwanted := dropped.get(candidate.competitor.slug)):
            return False
        wanted = [event for event in kept if event.competitor == name]
        unwanted_quotes = _quotes_from(candidate.document, unwanted)
        if wanted_quotes := _quotes_from(candidate.document, wanted):
            # One article can report two moves, of which only one was dropped.
            return bool(unwanted_quotes) and not any(_overlaps(candidate, quote) for quote in wanted_quotes)
        if unwanted_quotes:
            return True
        if (key := (name, candidate.document.id)) not in repeats:
            repeats[key] = _repeats_a_dropped_move(hit, [*unwanted, *wanted], model)
        return repeats[key]

    return [hit for hit in hits if not is_hidden(hit)]


def with_draft_marks(answer: Answer, reported: Sequence[Event]) -> Answer:
    """Mark the passages whose article is cited only by a draft."""
    in_drafts = {quote.document for event in reported if event.draft for quote in event.quotes}
    in_drafts -= {quote.document for event in reported if not event.draft for quote in event.quotes}
    passages = tuple(
        passage.model_copy(update={"draft": passage.document in in_drafts}) for passage in answer.passages
    )
    return answer.model_copy(update={"passages": passages})


def with_corrections(answer: Answer, dropped: Sequence[Event], kept: Sequence[Event]) -> Answer:
    """Return a published answer without what the dropped moves told, and with today's draft marks."""

    def is_shown(passage: Passage) -> bool:
        wanted, unwanted = _quotes_behind(passage, kept), _quotes_behind(passage, dropped)
        return not unwanted or any(_overlaps(passage, quote) for quote in wanted)

    passages = tuple(filter(is_shown, answer.passages))
    changes = {
        "passages": passages,
        "conclusion": answer.conclusion if passages == answer.passages else "",
        "prices": without_dropped_history(answer.prices, dropped),
        "price_changes": without_dropped_changes(answer.price_changes, dropped),
    }
    return with_draft_marks(answer.model_copy(update=changes), kept)


def _quotes_behind(passage: Passage, events: Sequence[Event]) -> list[Evidence]:
    """Return the events' quotes from a passage's article, or from another on the same story."""
    return [
        quote
        for event in events
        for quote in event.quotes
        if quote.url in passage.also or (quote.url, quote.published) == (passage.url, passage.published)
    ]


def _quotes_from(document: Document, events: Sequence[Event]) -> list[Evidence]:
    """Return the events' quotes from a document, or from another version of the same article.

    All changes of a watched page have one address, so there the day tells them apart.
    """
    return [
        quote
        for event in events
        for quote in event.quotes
        if quote.url == document.url and (not document.change or quote.published == document.published)
    ]


def _overlaps(candidate: Candidate | Passage, evidence: Evidence) -> bool:
    return evidence.quote in candidate.quote or candidate.quote in evidence.quote


def _repeats_a_dropped_move(hit: Hit, history: Sequence[Event], model: SameStory) -> bool:
    """Return whether a weekly brief would set the hit's article aside as a repeat of a dropped move."""
    candidate, article = hit.candidate, hit.candidate.document
    if not (article.published and hit.relevance):
        return False
    headline = candidate.title or candidate.quote
    start, end = candidate.span
    evidence = Evidence(
        document=article.id,
        quote=candidate.quote,
        start=start,
        end=end,
        **article.model_dump(include={"url", "title", "published"}),
    )
    event = Event(
        id=article.id,
        competitor=candidate.competitor.name,
        type=hit.relevance.type,
        stage=stage_of(headline, candidate.quote),
        date=article.published,
        headline=headline,
        evidence=(evidence,),
    )
    findings = candidates_of(candidate.competitor, [event], {article.id: article}, {}, {})
    newest_first = sorted(history, key=lambda earlier: earlier.date, reverse=True)
    stories = merge_events(candidate.competitor, findings, newest_first, model)
    return any(map(is_dropped, stories.repeats.values()))
