"""The Briefs and Ask screens: every published report, a word search over past moves, and questions."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from starlette.responses import Response

from rivalbrief.domain.news import Event
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.pipeline.run_question import ask
from rivalbrief.report import formatting, plain
from rivalbrief.report.index import read_index
from rivalbrief.report.presenter import site
from rivalbrief.store.state import State, slugs_of
from rivalbrief.text.names import without_accents
from rivalbrief.text.words import stems
from rivalbrief.web.runs import rivals_of
from rivalbrief.web.visit import Screen, Visit

MOST_FOUND = 100

briefs_screen = Screen("Briefs", "/briefs")
ask_screen = Screen("Ask", "/ask")


@dataclass(frozen=True)
class MoveLine:
    """A reported move, with its quote and source."""

    name: str
    day: date
    headline: str
    quote: str
    site: str
    url: str
    """Empty for one of the team's own files."""
    brief: date | None
    corrected_by: str
    """The headline of a later move that corrects or denies it."""


def move_lines(events: Iterable[Event], among: Iterable[Event] = ()) -> list[MoveLine]:
    """Return the lines for reported moves, each with any move in `among` that corrects or denies it."""
    corrections = {
        later.previous.id: later.headline
        for later in among
        if later.previous and (later.novelty == "correction" or later.stage == "denied")
    }
    return [_move_line(event, corrections.get(event.id, "")) for event in events]


def _move_line(event: Event, corrected_by: str) -> MoveLine:
    source, headline = event.evidence[0], formatting.flagged_headline(event)
    quote = "" if source.quote == event.headline else formatting.clip(source.quote, formatting.QUOTE_WORDS)
    url = formatting.web_address(source.url)
    return MoveLine(
        event.competitor, event.date, headline, quote, site(source.url), url, event.brief, corrected_by
    )


@briefs_screen.get("/briefs")
def briefs_page(visit: Visit) -> Response:
    """List every published report and the newest dossiers, or else the past moves that hold some words."""
    workspace = visit.workspace
    if words := visit.text("q"):
        reported = State(workspace).events()
        found = _moves_with(words, reported, rivals_of(visit))
        moves = move_lines(found[:MOST_FOUND], reported)
        return visit.page("search.html", {"moves": moves, "found": len(found)})
    return visit.page("briefs.html", read_index(workspace.output, workspace.settings.company.name))


def _moves_with(words: str, events: list[Event], rivals: list[Competitor]) -> list[Event]:
    """Return the moves in which each of these words starts a word, in any form, as in the shared index.

    A move's words are its rival's present names, its type, its headline and its quotes.
    """
    wanted = set(stems(without_accents(words)))
    names = {
        slug: [rival.name, *rival.aliases] for rival, slugs in slugs_of(rivals).items() for slug in slugs
    }

    def matches(event: Event) -> bool:
        quotes = [cited.quote for cited in (*event.evidence, *(fact.evidence for fact in event.facts))]
        texts = [
            *names.get(slugify(event.competitor), [event.competitor]),
            event.type,
            event.headline,
            *quotes,
        ]
        held = " " + " ".join(stems(without_accents(" ".join(texts))))
        return all(f" {stem}" in held for stem in wanted)

    return list(filter(matches, events)) if wanted else []


@ask_screen.get("/ask")
def ask_page(visit: Visit) -> Response:
    """Show the form for a question."""
    return visit.page("ask.html", {"answer": None})


@ask_screen.post("/ask", form_on=ask_page)
def answer_question(visit: Visit) -> Response:
    """Answer a question. It is a POST since it may spend on a model or a web search."""
    answer = ask(visit.workspace, visit.text("q"))
    by_source = [list(passages) for _, passages in groupby(answer.passages, lambda passage: passage.document)]
    context = {
        "answer": answer,
        "read_as": formatting.read_as(answer),
        "sources": [
            (passages, site(passages[0].url), formatting.web_address(passages[0].url))
            for passages in by_source
        ],
        "records": list(map(_cited, [*map(plain.figure_line, answer.figures), *formatting.records(answer)])),
    }
    return visit.page("ask.html", context)


def _cited(line: str) -> tuple[str, str, str]:
    """Split a line such as "A fact [its source]" into the fact, its source's name and any web address."""
    fact, _, source = line.removesuffix("]").rpartition(" [")
    url = formatting.web_address(source)
    return fact, site(url) if url else source, url
