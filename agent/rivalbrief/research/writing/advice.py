"""What a battlecard needs beyond the stories: the rival in its own words, and a model's advice."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial

from pydantic import BaseModel

from rivalbrief.domain.news import Document, Evidence, Withheld
from rivalbrief.domain.report import Battlecard, CompetitorReport, Tactic
from rivalbrief.domain.scope import Competitor
from rivalbrief.research.agent.briefing import about_us, note_line
from rivalbrief.research.agent.task import RECORD_TOOLS, Citable
from rivalbrief.research.services import Services
from rivalbrief.research.writing import WritingTask, WrittenClaim, write_from_facts
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line
from rivalbrief.text.names import find_mentions
from rivalbrief.text.sentences import Span, sentence_spans, story_end
from rivalbrief.verify.injection import find_instructions, without_instructions

DESCRIPTION_WORDS = range(7, 80)
MOST_MOVES, MOST_NOTES, MOST_PRICES, MOST_FIGURES, MOST_TACTICS = 20, 6, 8, 3, 3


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
                return Evidence.at(document, start, end), document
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
    services: Services, competitor: Competitor, rival: CompetitorReport, card: Battlecard
) -> tuple[list[Tactic], list[Withheld]]:
    """Have the agent write sales advice against a rival, and return what passed its checks and what did not.

    Its requests are cached until a fact changes. Raises `ServiceError` and `BudgetError`.
    """
    facts = [replace(fact, text=one_line(without_instructions(fact.text))) for fact in _facts(rival, card)]
    if not facts:
        return [], []
    company, budget = services.workspace.settings.company, services.budget.for_competitor(rival.name)
    task = WritingTask(services, budget, "battlecard", Tactics, [competitor], RECORD_TOOLS)
    heading = [*about_us(company), f"The rival is {rival.name}.", ""]
    writing = write_from_facts(task, heading, facts, partial(_claims, rival.name), company)
    return writing.passed, writing.withheld


def _claims(rival: str, reply: Tactics, facts: Mapping[int, Citable]) -> Iterator[WrittenClaim[Tactic]]:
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


def _facts(rival: CompetitorReport, card: Battlecard) -> Iterator[Citable]:
    """Yield what is known of the rival: its pitch, our deals, its prices and ours, notes, figures and moves.

    Every move's lead quote comes before any further fact, so that a lack of room costs only details.
    """
    if said := card.self_description:
        yield Citable(f"It says of itself: {said.quote}", _source(said.url, said.published))
    if card.deals.total:
        yield Citable(card.deals.summary(rival.name), ", ".join(card.deals.paths))
    for price in rival.prices[:MOST_PRICES]:
        yield Citable(f"{rival.name}'s {price.plan} plan: {price.label}.", _source(price.url, price.seen))
    for price in card.our_prices[:MOST_PRICES]:
        yield Citable(f"Our own {price.plan} plan: {price.label}.", _source(price.url, price.seen))
    for note in rival.notes[:MOST_NOTES]:
        yield Citable(f"Our notes: {note_line(note.text)}", ", ".join(filter(None, [note.path, note.place])))
    newest = {figure.metric: figure for figure in reversed(rival.figures)}
    for figure in list(newest.values())[:MOST_FIGURES]:
        yield Citable.from_figure(rival.name, figure)
    events = sorted(rival.events, key=lambda event: (-event.score, event.id))[:MOST_MOVES]
    leads = [(event, event.stage, event.evidence[0]) for event in events]
    further = [(event, fact.stage, fact.evidence) for event in events for fact in event.facts]
    for event, stage, evidence in (*leads, *further):
        source = _source(evidence.url, evidence.published)
        yield Citable(f"{evidence.published}, {stage}: {evidence.quote}", source, event=event)


def _source(url: str, day: date) -> str:
    return f"{host_of(url) or url}, {day}"
