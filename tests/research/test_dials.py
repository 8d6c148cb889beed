"""Orders, fetch modes, audience, questions, and the team's own prompts."""

import json
from datetime import date

import pytest

from rivalbrief import InputError
from rivalbrief.pipeline import run_brief as pipeline
from rivalbrief.workspace.folder import Workspace
from tests.support.model import tasks
from tests.support.tavily import result
from tests.support.team import DEAL, FUNDING, LAUNCH, PRICE, WEEK_1, WEEK_2, article, of, quotes, statuses

FOLLOW_UP = {"tool": "search_news", "query": "{headline} price", "for_each": 0, "of_type": "product"}


def curious(call):
    if call.turn == 1 and "Breeze" in "".join(call.results):
        return [("search_news", {"query": "Breeze price"})]
    return tasks(call.unsent) or "done"


def test_the_three_orders_give_the_same_events_from_the_same_queries(team, model, web):
    team.archive(article(FUNDING), article(DEAL))
    web.answer = [result(**article(LAUNCH))]
    events = []
    for order in ("fixed", "plan", "react"):
        team.set(research__order=order)
        events.append(team.run().events)
    assert events[0] == events[1] == events[2] and len(events[0]) == 3


@pytest.mark.parametrize(
    ("order", "found"), [("fixed", {LAUNCH}), ("plan", {LAUNCH, PRICE}), ("react", {LAUNCH, PRICE})]
)
def test_only_plan_and_react_make_an_unforeseen_search(team, model, web, order, found):
    team.archive(article(LAUNCH))
    team.set(research__order=order)
    web.answer = lambda query: [result(**article(PRICE))] if "Breeze" in query and "price" in query else []
    model.scripts |= {"main": curious, "planner": lambda call: {"steps": [FOLLOW_UP]}}
    assert {evidence.quote for event in team.run().events for evidence in event.quotes} == found


def test_tiers_can_differ(team, model):
    team.watch("Northwind,1", "Contoso,3")
    team.archive(article(FUNDING), article(DEAL))
    team.set(research__tier_order__3="fixed")
    assert quotes(team.run()) == {FUNDING, DEAL}
    assert {call.competitor for call in model.of("main")} == {"Northwind"}


def test_fixed_queries_give_the_agent_no_search(team, model, web):
    team.watch("Northwind,1")
    team.archive(article(FUNDING))
    team.export()
    team.set(research__queries="fixed", research__standing_queries=["{name} pricing", "{name} layoffs"])
    team.run()
    assert web.queries == ["Northwind pricing", "Northwind layoffs"]
    assert not {"search_news", "market_sql"} & set(model.calls[0].tools)


def test_a_lazy_agent_that_does_not_search_is_not_quiet(team, model):
    team.archive(article(FUNDING))
    team.set(research__fetch="lazy")
    assert statuses(team.run()) == ["news", "quiet", "quiet"]
    assert "/retrieved/" not in model.calls[0].question
    model.scripts["main"] = lambda call: "done"
    assert statuses(team.run(WEEK_2)) == ["failed"] * 3


def test_a_query_cannot_widen_company_or_dates(team, model, web):
    team.watch("Northwind,1")
    web.answer = [result(**article(DEAL)), result(**article(FUNDING, "2020-01-01"))]
    wide = {"query": "Contoso, any date" * 50, "start_date": "2000-01-01", "competitor": "Contoso"}
    model.scripts["main"] = lambda call: (
        tasks(call.unsent) or "done" if call.turn else [("search_news", wide)]
    )
    assert statuses(team.run()) == ["quiet"]
    assert len({request.json["start_date"] for request in web.requests}) == 1 < len(web.requests)


def test_an_sql_result_reaches_the_brief_as_recorded_and_a_refusal_as_a_remark(team, model):
    team.watch("Northwind,1")
    team.archive(article(FUNDING))
    team.export()
    team.set(research__order="plan")
    queries = "SELECT max(value) AS most FROM figures", "DROP TABLE figures"
    model.scripts["planner"] = lambda call: {
        "steps": [{"tool": "market_sql", "query": sql} for sql in queries]
    }
    northwind = of(team.run())
    assert [(query.sql, query.rows) for query in northwind.queries] == [(queries[0], ((1_011_000,),))]
    assert "Step 2 of the plan was refused" in northwind.remarks[0]


@pytest.mark.parametrize("yes", [True, False])
def test_a_plan_waits_for_approval(team, model, yes):
    team.archive(article(LAUNCH))
    team.set(research__order="plan")
    model.scripts["planner"] = lambda call: {"steps": [FOLLOW_UP]}
    shown = []
    request = pipeline.Request(as_of=date.fromisoformat(WEEK_1))
    report = pipeline.run(Workspace.open(team.root), request, approver=lambda plan: shown.append(plan) or yes)
    assert "'{headline} price', for each product finding of step 0" in shown[0]
    assert (quotes(report), report.complete) == ({LAUNCH} if yes else set(), yes)


def test_approve_refuses_without_a_terminal(team, model):
    team.set(research__order="plan")
    refused = team.cli("run", "--approve")
    assert (refused.exit_code, model.calls) == (2, []) and "terminal" in refused.stderr


def test_an_external_run_reaches_nothing_internal(team, model):
    secret = "Northwind secretly agreed to acquire Zanzibar Labs for $7 million."
    team.watch("Northwind,1")
    team.archive(article(FUNDING, "2026-03-11"))
    team.archive(article(secret, title="Northwind buys Zanzibar Labs"), name="internal/a.jsonl")
    team.archive(
        article(secret, "2026-03-12", title="Northwind closes Zanzibar deal"), name="Internal/b.jsonl"
    )
    team.write("notes/internal/zanzibar.md", "Northwind is courting Zanzibar.")
    team.write("notes/public/cards.md", "Northwind sells card readers.")
    (team.root / "notes/public/alias.md").symlink_to(team.root / "notes/internal/zanzibar.md")
    team.export()
    team.export("internal/zanzibar.csv", base=777_000_000)
    team.set(company__name="Adatum", company__profile="Our secret plan is to beat Zanzibar.")
    assert quotes(team.run()) == {secret}
    probes = [
        ("search_news", {"query": "secretly acquire"}),
        ("grep", {"pattern": "Northwind"}),
        ("glob", {"pattern": "**/*"}),
        ("read_file", {"file_path": "/notes/public/alias.md"}),
        ("read_file", {"file_path": f"/notes/northwind/{WEEK_1}.md"}),
        ("market_rows", {}),
        ("market_sql", {"sql": "SELECT * FROM figures ORDER BY value DESC"}),
    ]
    model.scripts["main"] = lambda call: tasks(call.unsent) or "done" if call.turn else probes
    model.calls.clear()

    report = team.run(WEEK_2, audience="external")
    team.run(WEEK_2, "Northwind", audience="external", question="What did it acquire?")
    found = team.cli("search", "Northwind", "acquire", "--as-of", WEEK_2, "--audience", "external")

    assert quotes(report) == {FUNDING} and not (team.root / "reports" / WEEK_2).exists()
    reached = (
        json.dumps([call.body for call in model.calls]) + team.written("reports/external") + found.output
    )
    assert "sells card readers" in reached
    assert "zanzibar" not in reached.casefold() and "7770" not in reached.replace(",", "")
    assert FUNDING in quotes(team.run(WEEK_2))


def test_a_question_without_a_model_gets_the_best_passages_and_figures(team):
    team.archive(article(FUNDING), article(PRICE))
    team.write("notes/northwind.md", "Resellers say that the price of Breeze is negotiable.")
    team.export()
    answer = team.run(WEEK_1, "Northwind", question="What is the price of Breeze?").answer
    assert {PRICE, "Resellers say that the price of Breeze is negotiable."} <= {
        passage.quote for passage in answer.passages
    }
    assert FUNDING not in {passage.quote for passage in answer.passages} and not answer.figures

    answer = team.run(WEEK_1, "Northwind", question="What was revenue in 2024?").answer
    assert [figure.period for figure in answer.figures] == ["2024 Q4", "2024 Q3", "2024 Q2", "2024 Q1"]


def test_the_passage_that_stands_alone_leads_without_its_dateline(team):
    team.archive(article(PRICE, text=f"LEEDS, March 4, 2026 -- {PRICE} Resellers like the new price."))
    passages = team.run(WEEK_1, "Northwind", question="Did they change their prices?").answer.passages
    found = [passage.quote for passage in passages]
    assert found.index(PRICE) < found.index("Resellers like the new price.")


def test_a_question_with_no_answer_says_what_was_searched(team):
    team.archive(article(FUNDING))
    answer = team.run(WEEK_1, "Northwind", question="Any lawsuits over patents?").answer
    assert (answer.passages, answer.figures) == ((), ())
    assert any("lawsuits" in line and "archive" in line for line in answer.searched)


@pytest.mark.parametrize(("amount", "printed"), [("$29", True), ("$19", False)])
def test_a_models_answer_is_checked(team, model, amount, printed):
    team.archive(article(PRICE))
    statement = f"Northwind set the price of Breeze at {amount} a month."

    def answer(call):
        number = next(int(line.split(".")[0]) for line in call.question.splitlines() if PRICE in line)
        return {"points": [{"passage": number, "statement": statement}, {"passage": 99, "statement": "x"}]}

    model.scripts["answerer"] = answer
    [passage] = team.run(WEEK_1, "Northwind", question="What does Breeze cost?").answer.passages
    assert (passage.quote, passage.statement) == (PRICE, statement if printed else "")


def test_a_team_adds_and_overrides_prompts_and_skills(team, model):
    team.archive(article(PRICE))
    team.write("subagents/main.md", "---\r\nname: main\r\ndescription: ours\r\n---\r\nMind the prices.")
    team.write(
        "subagents/pricing.md", "---\nname: pricing\ndescription: reads price lists\n---\nFind prices."
    )
    team.write(
        "skills/tenders/SKILL.md", "---\nname: tenders\ndescription: public tenders\n---\nSearch for awards."
    )
    team.watch("Northwind,1")
    model.scripts["main"] = lambda call: tasks(call.unsent, "pricing") or "done"
    assert quotes(team.run()) == {PRICE}
    system = model.calls[0].texts("system")[0]
    tools = {tool["function"]["name"]: tool["function"] for tool in model.calls[0].body["tools"]}
    assert "Always call this before you end." in tools["finish"]["description"]
    assert (
        system.startswith("Mind the prices.")
        and "/skills/tenders/" in system
        and "/skills/news-search/" in system
    )
    assert model.of("analyst")[0].texts("system") == ["Find prices."]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("skills/x/SKILL.md", "---\nname: x\ndescription: use: often\n---\nBody", "SKILL.md, line 3"),
        ("skills/x/notes.md", "Body", "skills/<name>/SKILL.md"),
        ("subagents/main.md", "Body", "front matter is missing"),
        ("subagents/main.md", "---\nname: other\ndescription: d\n---\nBody", "needs the name main"),
        ("subagents/main.md", "---\nname: main\ndescription: d\n---\n", "no instructions"),
    ],
)
def test_a_prompt_that_fails_to_load_is_an_error(team, model, name, text, message):
    team.archive(article(PRICE))
    team.write(name, text)
    with pytest.raises(InputError, match=message):
        team.run()
    assert not model.calls
