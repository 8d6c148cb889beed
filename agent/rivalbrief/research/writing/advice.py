"""What a battlecard needs beyond the stories: the rival in its own words, and a model's advice."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from pydantic import BaseModel

from rivalbrief.domain.news import Document, Event, Evidence, Withheld
from rivalbrief.domain.report import Battlecard, CompetitorReport, Tactic
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Asker
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line
from rivalbrief.text.names import find_mentions
from rivalbrief.text.sentences import Span, sentence_spans, story_end
from rivalbrief.verify.findings import Verifier
from rivalbrief.verify.injection import find_instructions, without_instructions
from rivalbrief.workspace.settings.schema import CompanySettings

DESCRIPTION_WORDS = range(7, 80)
MOST_MOVES, MOST_NOTES, MOST_PRICES, MOST_TACTICS = 10, 6, 8, 3
LONGEST_FACT = 600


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


class Ground(NamedTuple):
    """A fact that advice may rest on."""

    text: str
    source: str
    event: Event | None = None


def self_description(
    competitor: Competitor, documents: Iterable[Document]
) -> tuple[Evidence, Document] | None:
    """From the "About us" of its newest release, or else from the top of a watched page."""
    dated = sorted(
        documents, key=lambda each: (each.source != "pages", each.published or date.min), reverse=True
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
    """Sentences that the company's name opens, in the part where a company speaks of itself."""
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
    """From one call, which is cached until a fact changes. Raises `ServiceError` and `BudgetError`."""
    question = (
        f"We are {company.name or 'a company'}. {company.profile.strip()}\nThe rival is {rival.name}.\n"
    )
    grounds: list[Ground] = []
    for ground in _grounds(rival, card):
        line = f"\n{len(grounds) + 1}. {one_line(without_instructions(ground.text))[:LONGEST_FACT]}"
        if len(question) + len(line) <= model.room:
            question += line
            grounds.append(ground)
    if not grounds:
        return [], []
    proposed = _proposed(model.ask("battlecard", question, Tactics), grounds)
    claims = [
        (
            f"{tactic.text} {tactic.response}".strip(),
            [each.event for each in cited if each.event],
            [rival.name, *(each.text for each in cited)],
        )
        for tactic, cited in proposed
    ]
    reasons = verifier.check_analyses(claims, company, reviewer)
    return (
        [tactic for (tactic, _), reason in zip(proposed, reasons, strict=True) if not reason],
        [Withheld(competitor=rival.name, what="analysis", reason=reason) for reason in reasons if reason],
    )


def _proposed(reply: Tactics, grounds: Sequence[Ground]) -> list[tuple[Tactic, list[Ground]]]:
    """Each with the facts that it cites. One that cites none rests on our profile."""
    given = [
        *(("win", each.text, "", each.facts) for each in reply.how_to_win[:MOST_TACTICS]),
        *(
            ("objection", each.objection, each.response, each.facts)
            for each in reply.objections[:MOST_TACTICS]
        ),
        *(("question", each.text, "", each.facts) for each in reply.questions[:MOST_TACTICS]),
    ]
    proposed = []
    for kind, text, response, numbers in given:
        cited = [grounds[number - 1] for number in numbers if 1 <= number <= len(grounds)]
        sources = tuple(dict.fromkeys(each.source for each in cited)) or ("our profile",)
        fields = {"kind": kind, "text": one_line(text), "response": one_line(response), "grounds": sources}
        proposed += [(Tactic.model_validate(fields), cited)] if text.strip() else []
    return proposed


def _grounds(rival: CompetitorReport, card: Battlecard) -> Iterator[Ground]:
    if said := card.self_description:
        yield Ground(f"It says of itself: {said.quote}", _source(said.url, said.published))
    if card.deals.deals:
        yield Ground(card.deals.summary(rival.name), ", ".join(card.deals.paths))
    for price in rival.prices[:MOST_PRICES]:
        yield Ground(f"{rival.name}'s {price.plan} plan: {price.label}.", _source(price.url, price.seen))
    for note in rival.notes[:MOST_NOTES]:
        yield Ground(f"Our notes: {note.text}", ", ".join(filter(None, [note.path, note.place])))
    for event in sorted(rival.events, key=lambda each: (-each.score, each.id))[:MOST_MOVES]:
        evidence = event.evidence[0]
        yield Ground(
            f"{event.date}, {event.stage}: {evidence.quote}", _source(evidence.url, event.date), event
        )


def _source(url: str, day: date) -> str:
    return f"{host_of(url) or url}, {day}"
