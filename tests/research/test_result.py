"""How the agent's work reaches the brief: stories, follow-ups, answers and figures."""

import json
import re

import pytest

from rivalbrief.research.state import NO_RESULT, questions_in
from tests.support import model as scripted
from tests.support.model import finding, finish, tasks
from tests.support.tavily import result
from tests.support.team import BODY, FUNDING, LAUNCH, PRICE, WEEK_2, article, of, quotes

QUESTION = "Will Northwind sell Breeze in Canada?"
CANADA = "Northwind said that it will not sell Breeze in Canada this year."


def answering(statement):
    """An analyst that answers the first question wherever the article can."""

    def read(call):
        answers = [{"question": 1, "quote": CANADA, "statement": statement}]
        return scripted.analyst(call) | {"answers": answers if CANADA in call.question else []}

    return read


@pytest.fixture(autouse=True)
def an_agent_for_every_rival(team, model):
    team.set(research__order="react")


@pytest.fixture
def asking(team, model):
    team.archive(article(LAUNCH, text=f"{LAUNCH}\n\n{CANADA}"))
    team.write("notes/northwind.md", f"Open questions:\n- {QUESTION}\n- Who runs its sales team?\n")
    model.scripts["analyst"] = answering("Northwind will not sell Breeze in Canada this year")


def test_the_agent_is_told_who_we_are_what_we_ask_and_what_was_told(team, model, asking):
    team.set(company__profile="We sell tills to shops.", company__priorities=["card readers"])
    team.export()
    team.run()
    team.archive(article(FUNDING, "2026-03-11"), name="later.jsonl")
    model.calls.clear()
    team.run(WEEK_2)
    first = model.of("main")[0]
    for expected in ("tills to shops", "card readers", f"1. {QUESTION}", "[m1] 2026-03-04", "$50M Series B"):
        assert expected in first.question
    assert "metrics in our export: Revenue" in first.question and BODY not in first.question

    model.calls.clear()
    team.run(WEEK_2, audience="external")
    sent = json.dumps([call.texts("system", "user") for call in model.calls])
    assert model.of("editor") and not any(text in sent for text in ("tills", "card readers", QUESTION))


@pytest.mark.parametrize("order", ["react", "plan", "fixed"])
def test_an_open_question_is_answered_in_every_order(team, model, asking, order):
    team.set(research__order=order)
    answered, unanswered = of(team.run()).answers
    [passage] = answered.passages
    assert (answered.question, passage.quote) == (QUESTION, CANADA) and "will not sell" in passage.statement
    assert (unanswered.passages, bool(unanswered.searched)) == ((), True)
    assert team.cli("verify", str(team.root / "reports/2026-03-09")).exit_code == 0


def test_a_false_answer_gives_way_to_its_quote(team, model, asking):
    model.scripts["analyst"] = answering("Northwind will sell Breeze in Canada for $99")
    [passage] = of(team.run()).answers[0].passages
    assert (passage.quote, passage.statement) == (CANADA, "") and "$99" not in team.written()


def test_an_answer_that_passed_comes_before_the_quote_of_a_refused_one(team, model, asking):
    true = "Northwind will not sell Breeze in Canada this year"
    answers = [
        {"question": 1, "quote": CANADA, "statement": true},
        {"question": 1, "quote": LAUNCH, "statement": "Northwind sells Breeze in Canada for $99"},
    ]
    model.scripts["analyst"] = lambda call: scripted.analyst(call) | {"answers": answers}
    assert [passage.statement for passage in of(team.run()).answers[0].passages] == [true, ""]


def test_a_notes_heading_does_not_run_into_its_text(team, model):
    team.archive(article(LAUNCH))
    team.write("notes/northwind.md", "# Northwind\n\nOur tills run on its cloud.\n")
    team.run()
    assert "Northwind. Our tills run on its cloud." in model.of("editor")[0].question


def test_the_agent_can_turn_down_an_analysts_answer(team, model, asking):
    model.scripts["main"] = lambda call: (
        tasks(call.unsent) or finish(answers=[{"question": 1, "findings": []}])
    )
    assert not of(team.run()).answers[0].passages


def test_a_follow_up_is_printed_under_its_story_and_other_results_are_not_paid_for(team, model, web):
    team.archive(article(LAUNCH))
    cost = "Traders will pay Northwind $29 a month."
    follow_up = article(cost, title="What market traders will pay Northwind")
    web.answer = lambda query: [result(**follow_up), result(**article(FUNDING))] if "price" in query else []

    def main(call):
        if call.turn == 0:
            return [*tasks(call.unsent), ("search_news", {"query": "Breeze price"})]
        if call.turn == 1:
            path = next(line.split()[0] for line in call.results[-1].splitlines() if "traders" in line)
            return tasks([f"{path} What does Breeze cost?"])
        return finish(stories=[{"findings": [call.cite("$29"), call.cite("launched")]}])

    def analyst(call):
        if "Question 1: What does Breeze cost?" in call.question:
            return {"findings": [], "answers": [{"question": 1, "quote": cost, "statement": cost}]}
        return scripted.analyst(call)

    model.scripts |= {"main": main, "analyst": analyst}
    report = team.run()
    [event] = report.events
    assert (event.evidence[0].quote, [fact.evidence.quote for fact in event.facts]) == (LAUNCH, [cost])
    assert report.complete and len(model.of("analyst")) == 2
    assert article(FUNDING)["url"] in {item.url for item in of(report).set_aside}


def test_the_agent_may_have_a_story_read_that_was_set_aside(team, model):
    team.archive(article(FUNDING), article(LAUNCH))
    team.set(research__max_articles=1)
    model.scripts["main"] = lambda call: (
        finish() if call.turn else tasks([*call.unsent, *re.findall(r"/set-aside/\S+", call.question)])
    )
    report = team.run()
    assert quotes(report) == {FUNDING, LAUNCH} and not of(report).set_aside


def test_a_second_analyst_on_one_file_really_runs(team, model):
    team.archive(article(LAUNCH, text=f"{LAUNCH}\n\n{PRICE}"))
    team.write("subagents/pricing.md", "---\nname: pricing\ndescription: reads prices\n---\nFind prices.")
    model.scripts["main"] = lambda call: (
        finish() if call.turn else [*tasks(call.unsent), *tasks(call.unsent, "pricing"), *tasks(call.unsent)]
    )
    model.scripts["analyst"] = lambda call: {
        "findings": [finding(PRICE if call.texts("system") == ["Find prices."] else LAUNCH)]
    }
    assert {evidence.quote for event in team.run().events for evidence in event.quotes} == {LAUNCH, PRICE}
    assert len(model.of("analyst")) == 2


def test_chosen_figures_are_shown_and_exploratory_sql_is_not(team, model):
    team.archive(article(FUNDING))
    team.export()
    look = ("market_sql", {"sql": "SELECT max(value) AS hunch FROM figures"})
    model.scripts["main"] = lambda call: (
        finish(figures=["revenue", "Revenue 2024 Q4"]) if call.turn else [look, *tasks(call.unsent)]
    )
    northwind = of(team.run())
    assert [figure.period for figure in northwind.highlights] == ["2025 Q4", "2024 Q4"]
    assert "hunch" in model.of("main")[-1].results[0] and "hunch" not in team.written()


@pytest.mark.parametrize(
    "ending",
    ["done", finish(stories=[{"findings": ["abcdef"]}]), finish(figures=["Churn"]), finish(stories="all")],
)
def test_without_a_valid_result_codes_grouping_stands_and_the_brief_says_so(team, model, ending):
    team.archive(article(FUNDING))
    model.scripts["main"] = lambda call: tasks(call.unsent) or ending
    report = team.run()
    assert report.complete and len(report.events) == 1 and NO_RESULT in of(report).remarks
    assert "no valid result for Northwind" in team.read("coverage.html") and len(model.of("main")) <= 3


def test_an_invalid_result_may_be_corrected_once(team, model):
    team.archive(article(FUNDING))
    model.scripts["main"] = lambda call: tasks(call.unsent) or finish(figures=["Churn"] * (call.turn == 1))
    assert not of(team.run()).remarks and "no figure churn" in model.of("main")[-1].results[-1]


@pytest.mark.parametrize(
    ("note", "questions"),
    [
        ("They undercut us. Will the cut last? Ask sales.", ["Will the cut last?"]),
        ("## Open questions\n- Whether it sells abroad\n- Who leads it?\n\nIt is small.",
         ["Whether it sells abroad", "Who leads it?"]),
        ("**Open question:** its price in Spain.", ["its price in Spain."]),
        ("- [ ] Is it hiring?\n- [x] Is it listed?", ["Is it hiring?"]),
        ("1. Does it sell\n   to banks?\n2. Why?", ["Does it sell to banks?"]),
        ("See https://news.example/a?b=1 for more.\n- A plain item", []),
    ],
)  # fmt: skip
def test_questions_are_found_as_people_write_them(note, questions):
    assert questions_in(note) == questions
