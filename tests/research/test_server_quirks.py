"""How OpenAI-compatible servers differ from one another."""

import json
import threading

import pytest

from rivalbrief.net.retry import within
from rivalbrief.report.plain import summary
from rivalbrief.store.reports import load_report
from tests.support import model as scripted
from tests.support.model import completion, finding
from tests.support.servers import Response
from tests.support.team import DEAL, FUNDING, WEEK_1, article, of, quotes, statuses

FOUND = {"findings": [finding(FUNDING)]}


@pytest.fixture(autouse=True)
def news(team):
    team.archive(article(FUNDING))
    team.set(research__order="fixed")


@pytest.mark.parametrize(
    "reply",
    [
        {"findings": [finding(FUNDING, type="Funding", stage="rumored")]},
        {"findings": json.dumps(FOUND["findings"])},
        f"<think>Is it {{news}}?</think>{json.dumps(FOUND)}",
        f"Here it is:\n```json\n{json.dumps(FOUND)}\n```",
        [("Findings", {"findings": []}), ("Findings", FOUND)],
    ],
)
def test_a_loose_form_is_read(team, model, reply):
    model.scripts["analyst"] = lambda call: reply
    assert quotes(team.run()) == {FUNDING} and len(model.of("analyst")) == 1


def test_a_count_of_zero_tokens_is_estimated_and_calls_need_no_id(team, model):
    team.set(research__order="react")

    def careless(call):
        reply = completion(call, scripted.main_agent(call)) | {"usage": {"prompt_tokens": 0}}
        for tool_call in reply["choices"][0]["message"].get("tool_calls", []):
            tool_call["id"] = ""
        return Response(reply)

    model.scripts["main"] = careless
    report = team.run()
    assert quotes(report) == {FUNDING} and not of(report).remarks
    assert all(step["input_tokens"] > 100 for step in team.trace("model"))


def test_a_moderated_article_costs_only_itself(team, model):
    team.archive(article(FUNDING), article(DEAL))
    team.set(limits__concurrency=1)
    flagged = Response({"error": {"message": "Your input was flagged"}}, 403)
    model.scripts["analyst"] = lambda call: flagged if FUNDING in call.question else scripted.analyst(call)
    assert statuses(team.run()) == ["failed", "news", "quiet"]


def test_an_error_in_a_successful_reply_is_named(team, model):
    model.scripts["analyst"] = lambda call: Response({"error": {"code": 402, "message": "No credit"}})
    assert "HTTP 402" in of(team.run()).problems[0] and len(model.calls) == 1


def test_a_long_key_that_the_server_echoes_stays_secret(team, model):
    key = "sk-proj-" + "Zq7" * 60
    team.env(OPENAI_API_KEY=key)
    model.scripts["analyst"] = lambda call: Response({"error": {"message": f"Incorrect key: {key}"}}, 400)
    team.run()
    assert "Incorrect key" in team.read() and "Zq7Zq7" not in team.written()


def test_a_request_that_never_ends_is_given_up():
    never = threading.Event()
    with pytest.raises(TimeoutError):
        within(0.01, never.wait)
    never.set()


def test_each_model_has_its_own_price_and_is_named(team, model):
    team.set(model__analyst="small", model__input_price=1e6, model__output_price=1e6)
    team.set(model__analyst_input_price=0, model__analyst_output_price=0)
    team.run()
    assert {(step["model"], step["cost"] > 0) for step in team.trace("model")} == {
        ("small", False),
        ("scripted", True),
    }
    assert "with small reading the articles" in summary(load_report(team.root / "reports" / WEEK_1))


@pytest.mark.parametrize(
    ("variable", "value"), [("OPENAI_BASE_URL", "http://127.0.0.1:port/v1"), ("RIVALBRIEF_MODEL", "local")]
)
def test_a_mistyped_setting_is_named(team, model, variable, value):
    team.env(**{variable: value})
    refused = team.cli("run", "--as-of", WEEK_1)
    assert refused.exit_code == 2 and variable in refused.output
