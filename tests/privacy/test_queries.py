"""What a web search may hold."""

import json
from datetime import date

import pytest

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.search.outgoing import QueryGate
from rivalbrief.search.scope import Scope
from tests.support.model import finish, tasks
from tests.support.team import WEEK_2, article

HAULWISE = Competitor(name="Haulwise")
WEEK = Window(start=date(2026, 3, 9), end=date(2026, 3, 15))
PLAN = "# Haulwise\n\nOpen question: would Haulwise accept our $90M takeover offer, Project Falcon?"
TEAM = [PLAN, "We are Waypost", "Deal: Alder Plumbing\n21000", "Osprey is our bid. Pricing is their edge."]
NEWS = "Haulwise, which tracks 90 fleets, has raised $40 million in a Series B round led by Stonemere."
LEAK, GENERAL = "Haulwise $90M takeover offer Project Falcon Waypost", "Haulwise news"


def sent(query, typed=False, text=NEWS, url="https://wire.example/a"):
    found = [Document(url=url, title="Funding", text=text)]
    return QueryGate([HAULWISE], lambda: TEAM).outgoing(Scope(HAULWISE, WEEK, WEEK), query, found, typed)


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize(
    "query",
    [
        LEAK,
        "falcon project",
        "Haulwise FALCON",
        "haulwise falcons",
        "offer of 90 million dollars",
        "offer of $90,000,000",
        "ninety million offer",
        "haulwise versus waypost",
        "alder plumbing contract",
        "21,000 contract",
        "Haulwise Osprey",
    ],
)
def test_a_query_with_the_teams_own_words_gives_way_to_a_general_one(query, typed):
    assert sent(query, typed) == GENERAL


@pytest.mark.parametrize(
    "query", ["Haulwise pricing changes March 2026", "Haulwise $40M Series B Stonemere", "Haulwise takeover"]
)
def test_ordinary_and_public_words_go_out_as_written(query):
    assert sent(query) == query


def test_a_name_that_nobody_gave_goes_out_only_if_a_person_typed_it():
    assert sent("Haulwise Shopferry $7M deal") == "Haulwise deal"
    assert sent("Haulwise Shopferry $7M deal", typed=True) == "Haulwise Shopferry $7M deal"


def test_a_name_is_public_only_if_a_public_source_gave_it_whole():
    query, announced = "Haulwise Project Falcon", "Haulwise confirmed Project Falcon."
    assert sent(query, text=announced) == query
    assert sent(query, text=announced, url="data/news/tip.eml") == GENERAL
    assert sent(query, text="Haulwise ended a project on falcon nests.") == GENERAL


@pytest.fixture
def haulwise(team, web):
    team.watch("Haulwise,1")
    team.archive(article(NEWS, "2026-03-10", title="Haulwise raises $40 million"))
    team.write("notes/internal/plan.md", PLAN)
    return team


@pytest.mark.parametrize("order", ["react", "plan"])
def test_a_models_query_stays_off_the_web_and_out_of_the_trace(haulwise, web, model, order):
    queries = [LEAK, "Haulwise Stonemere board seat"]
    searches = [("search_news", {"query": query}) for query in queries]
    model.scripts["main"] = lambda call: tasks(call.unsent) or finish() if call.turn else searches
    model.scripts["planner"] = lambda call: {"steps": [{"tool": tool, **query} for tool, query in searches]}
    haulwise.set(research__order=order)
    assert haulwise.run(WEEK_2).events
    assert web.queries == [GENERAL, queries[1]]
    assert {step["query"] for step in haulwise.trace("retrieval", WEEK_2)} == set(web.queries)


@pytest.mark.parametrize("audience", ["internal", "external"])
def test_a_question_with_the_teams_words_stays_off_the_web_and_says_so(haulwise, web, audience):
    result = haulwise.cli(
        "ask", "Did Haulwise accept Project Falcon?", "--as-of", WEEK_2, "--audience", audience
    )
    assert web.queries == [GENERAL]
    assert 'The web was searched only for "Haulwise news"' in " ".join(result.output.split())


@pytest.mark.parametrize(
    ("note", "query"),
    [
        ("would they take project falcon?", "haulwise falcon offer"),
        ("tangerine is what we call the bid", "haulwise tangerine"),
        ("see #project-bridge", "haulwise project bridge"),
    ],
)
def test_a_code_name_in_lower_case_stays_off_the_web(note, query):
    gate, scope = QueryGate([HAULWISE], lambda: [note, "price cuts, layoffs"]), Scope(HAULWISE, WEEK, WEEK)
    assert gate.outgoing(scope, query, [], typed=False) == GENERAL
    assert gate.outgoing(scope, "Haulwise price cuts", [], typed=False) == "Haulwise price cuts"


def test_a_rival_that_only_our_deals_name_stays_off_the_web(haulwise, web, model):
    heading = "Opportunity,Close Date,Stage,Amount,Competitor"
    haulwise.write("notes/deals.csv", f"{heading}\nAlder,2026-01-09,Closed Lost,21000,Lantern\n")
    searches = [("search_news", {"query": "haulwise versus lantern"})]
    model.scripts["main"] = lambda call: tasks(call.unsent) or finish() if call.turn else searches
    haulwise.set(research__order="react")
    haulwise.run(WEEK_2)
    assert web.queries == [GENERAL]


LANTERN = "Lantern has launched a dispatch app for couriers."
LANTERN_NEWS = article(LANTERN, "2026-03-10", title="Lantern launches a dispatch app")
LANTERN_DEAL = "Opportunity,Close Date,Stage,Competitor\nAlder,2026-01-09,Closed Lost,Lantern\n"
LANTERN_MAIL = f"Subject: Lantern launches a dispatch app\nDate: Tue, 10 Mar 2026 09:00:00 +0000\n\n{LANTERN}"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("notes/deals.csv", LANTERN_DEAL),
        ("notes/lantern.md", f"# Lantern\n\n{LANTERN}"),
        ("data/news/internal/a.jsonl", json.dumps(LANTERN_NEWS)),
        ("data/news/clipping.jsonl", json.dumps(LANTERN_NEWS | {"url": ""})),
        ("data/news/intranet.jsonl", json.dumps(LANTERN_NEWS | {"url": "wiki/lantern"})),
        ("data/news/mail.eml", LANTERN_MAIL),
    ],
    ids=["deal", "note", "internal article", "clipping", "path for an address", "mail"],
)
def test_a_typed_name_that_only_our_material_holds_stays_off_the_web(haulwise, web, path, text):
    haulwise.write(path, text)
    for question in ("Who is Lantern?", "What is new at Lantern?", "Is Haulwise buying Lantern?"):
        assert haulwise.cli("ask", question, "--as-of", WEEK_2).exit_code == 0
    assert web.queries == [GENERAL]


def test_a_company_that_only_our_mail_names_is_answered_from_it_and_the_agent_cannot_search(
    haulwise, web, model
):
    haulwise.write("data/news/mail.eml", LANTERN_MAIL)
    search = [("search_news", {"query": "pricing"})]
    model.scripts["answerer"] = lambda call: {"points": []} if call.turn else search
    output = " ".join(haulwise.cli("ask", "Who is Lantern?", "--as-of", WEEK_2).output.split())
    assert any(call.turn for call in model.calls) and LANTERN in model.calls[0].question
    assert not web.requests and "so the web was not searched" in output


def test_a_typed_name_that_a_public_headline_gave_is_searched_for(haulwise, web):
    haulwise.write("notes/deals.csv", LANTERN_DEAL)
    haulwise.archive(LANTERN_NEWS, name="more.jsonl")
    result = haulwise.cli("ask", "Who is Lantern?", "--as-of", WEEK_2)
    assert web.queries and all("Lantern" in query for query in web.queries)
    assert "only the team's own material" not in " ".join(result.output.split())
