"""What a battlecard needs beyond the stories: the rival in its own words, and a model's advice."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import partial
from typing import NamedTuple

from pydantic import BaseModel

from rivalbrief.domain.news import Document, Event, Evidence, Withheld
from rivalbrief.domain.report import Battlecard, CompetitorReport, Tactic
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Asker
from rivalbrief.research.writing import WrittenClaim, write_from_facts
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line
from rivalbrief.text.names import find_mentions
from rivalbrief.text.sentences import Span, sentence_spans, story_end
from rivalbrief.verify.findings import Verifier
from rivalbrief.verify.injection import find_instructions, without_instructions
from rivalbrief.workspace.settings.schema import CompanySettings

DESCRIPTION_WORDS = range(7, 80)
MOST_MOVES, MOST_NOTES, MOST_PRICES, MOST_TACTICS = 10, 6, 8, 3
LONGEST_FACT = 600  # characters


# The schema of the model's reply. A docstring here would be sent to the model.
class Tip(BaseModel):
    text: str
    facts: list[int]


class Rebuttal(BaseModel):
    objection: str
    response: str
    facts: list[int]


class Tactics(BaseModel):
    how_to_win: list[Tip]
    objections: list[Rebuttal]
    questions: list[Tip]


class _Fact(NamedTuple):
    """A fact that advice may rest on."""

    text: str
    source: str
    event: Event | None = None


def self_description(
    competitor: Competitor, documents: Iterable[Document]
) -> tuple[Evidence, Document] | None:
    """Return a sentence in which the company describes itself, with its document, or None.

    It comes from the "About us" of its newest release, or else from the top of a watched page.
    """
    dated = sorted(
        documents,
        key=lambda document: (document.source != "pages", document.published or date.min),
        reverse=True,
    )
    for document in dated:
        flagged = find_instructions(document.content)
        for start, end in _descriptions(competitor, document):
            quote = document.content[start:end]
            safe = not any(start < stop and begin < end for begin, stop in flagged)
            if document.published and safe and len(quote.split()) in DESCRIPTION_WORDS:
                where = document.model_dump(include={"url", "title", "published", "internal"})
                return Evidence(document=document.id, quote=quote, start=start, end=end, **where), document
    return None


def _descriptions(competitor: Competitor, document: Document) -> Iterator[Span]:
    """Yield the sentences that begin with the company's name, in a release's boilerplate or a page's top."""
    first = len(document.title) + 2 + (0 if document.source == "pages" else story_end(document.text))
    part = document.content[first : first + 3_000]
    for start, end in sentence_spans(part):
        label, colon, rest = part[start:end].partition(": ")
        if colon and label.casefold().startswith("about "):
            start = end - len(rest)
        mentions = find_mentions(competitor, part[start:end])
        if mentions and mentions[0].start <= len("The "):
            yield first + start, first + end


def tactics(
    rival: CompetitorReport,
    card: Battlecard,
    company: CompanySettings,
    model: Asker,
    verifier: Verifier,
    reviewer: Asker | None,
) -> tuple[list[Tactic], list[Withheld]]:
    """Ask the model for sales advice against a rival, and return what passed its checks and what did not.

    It takes one call, which is cached until a fact changes. Raises `ServiceError` and `BudgetError`.
    """
    facts = [(fact, one_line(without_instructions(fact.text))[:LONGEST_FACT]) for fact in _facts(rival, card)]
    if not facts:
        return [], []
    us = f"We are {company.name or 'a company'}. {company.profile.strip()}"
    writing = write_from_facts(
        model,
        "battlecard",
        Tactics,
        facts,
        partial(_claims, rival.name),
        verifier=verifier,
        reviewer=reviewer,
        company=company,
        heading=f"{us}\nThe rival is {rival.name}.\n",
    )
    return writing.passed, writing.withheld


def _claims(rival: str, reply: Tactics, facts: Mapping[int, _Fact]) -> Iterator[WrittenClaim[Tactic]]:
    """Yield a claim for each tactic in the reply. One that cites no fact rests on our profile."""
    proposed = [("win", tip.text, "", tip.facts) for tip in reply.how_to_win[:MOST_TACTICS]]
    for rebuttal in reply.objections[:MOST_TACTICS]:
        proposed.append(("objection", rebuttal.objection, rebuttal.response, rebuttal.facts))
    proposed += [("question", tip.text, "", tip.facts) for tip in reply.questions[:MOST_TACTICS]]
    for kind, text, response, numbers in proposed:
        if not text.strip():
            continue
        cited = [facts[number] for number in numbers if number in facts]
        sources = tuple(dict.fromkeys(fact.source for fact in cited)) or ("our profile",)
        tactic = Tactic.model_validate(
            {"kind": kind, "text": one_line(text), "response": one_line(response), "grounds": sources}
        )
        events = [fact.event for fact in cited if fact.event]
        background = [rival, *(fact.text for fact in cited)]
        yield WrittenClaim(tactic, f"{tactic.text} {tactic.response}".strip(), rival, events, background)


def _facts(rival: CompetitorReport, card: Battlecard) -> Iterator[_Fact]:
    """Yield what is known of the rival: its own description, our deals, its prices, our notes, its moves."""
    if said := card.self_description:
        yield _Fact(f"It says of itself: {said.quote}", _source(said.url, said.published))
    if card.deals.total:
        yield _Fact(card.deals.summary(rival.name), ", ".join(card.deals.paths))
    for price in rival.prices[:MOST_PRICES]:
        yield _Fact(f"{rival.name}'s {price.plan} plan: {price.label}.", _source(price.url, price.seen))
    for note in rival.notes[:MOST_NOTES]:
        yield _Fact(f"Our notes: {note.text}", ", ".join(filter(None, [note.path, note.place])))
    for event in sorted(rival.events, key=lambda event: (-event.score, event.id))[:MOST_MOVES]:
        evidence = event.evidence[0]
        yield _Fact(
            f"{event.date}, {event.stage}: {evidence.quote}", _source(evidence.url, event.date), event
        )


def _source(url: str, day: date) -> str:
    return f"{host_of(url) or url}, {day}"
