"""Runs one competitor's searches and analysts, in the order that its dials choose."""

from rivalbrief.domain.errors import explain
from rivalbrief.research.plan import follow_plan
from rivalbrief.research.state import ResearchState


def gather(state: ResearchState) -> None:
    order, fetch = state.dials
    shortlist = [] if fetch == "lazy" else state.shortlist()
    if question := state.assignment.question:
        state.search.search(question, "user")
    if state.needs_lead(shortlist):
        try:
            if order == "react":
                from rivalbrief.research.graph import run_agent

                run_agent(state, list(state.search.documents.values()))
            elif not follow_plan(state, shortlist):
                state.problems.append("The plan was not approved, so nothing was read.")
                return
        except Exception as error:  # what was found so far is kept
            state.problems.append(f"Research ended early: {explain(error)}")
    state.read_all(state.untried)
