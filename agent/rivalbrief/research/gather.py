"""Runs one competitor's searches and analysts, in the order that its dials choose."""

from collections.abc import Iterator

from rivalbrief.domain.errors import explain
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.research.plan import follow_plan
from rivalbrief.research.state import ResearchState
from rivalbrief.text.markup import one_line

MOST_PASSAGES = 3  # in the answer to one open question


def gather(state: ResearchState) -> None:
    shortlist = search_first(state)
    if state.needs_lead(shortlist):
        try:
            if state.dials.order == "react":
                from rivalbrief.research.graph import run_agent

                run_agent(state)
            elif not follow_plan(state, shortlist):
                state.problems.append("The plan was not approved, so nothing was read.")
                return
        except Exception as error:  # what was found so far is kept
            state.problems.append(f"Research ended early: {explain(error)}")
    read_the_rest(state)


def search_first(state: ResearchState) -> list[Document]:
    """Make the searches that need no model, and return the shortlist."""
    shortlist = [] if state.dials.fetch == "lazy" else state.shortlist()
    if question := state.assignment.question:
        state.search.search(question, "user")
    return shortlist


def read_the_rest(state: ResearchState) -> None:
    """Read what is still unread, then check the answers to the notes' open questions."""
    state.read_all(state.untried)
    state.answers = list(_answers(state))


def _answers(state: ResearchState) -> Iterator[Answer]:
    search, verifier = state.search, state.services.verifier
    searched = tuple(f'{state.assignment.window}: "{query}"' for query in dict.fromkeys(search.queries))
    for question in state.open_questions:
        replies = sorted(
            (answer for asked, answer in state.replies if asked == question),
            key=lambda each: (str(search.documents[each.document].published), each.document, each.quote),
            reverse=True,
        )
        documents = {each.document: search.documents[each.document] for each in replies}
        checked = verifier.check(state.competitor, replies, documents, search.scope.reach, state.model)
        state.withheld += [each for each in checked.withheld if each.what != "instructions"]
        passages = {each.evidence[0].quote: _passage(each) for each in checked.events}
        yield Answer(question=question, passages=tuple(passages.values())[:MOST_PASSAGES], searched=searched)


def _passage(event: Event) -> Passage:
    evidence = event.evidence[0]
    statement = "" if event.headline == one_line(evidence.quote) else event.headline
    return Passage(statement=statement, **evidence.model_dump(include=set(Passage.model_fields)))
