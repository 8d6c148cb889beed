"""Rate limits, outages, budgets, kills and overlapping runs."""

import json
import subprocess
import sys
import threading
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.support import model as scripted
from tests.support.servers import Response, Server
from tests.support.tavily import KEY, failure, result
from tests.support.team import DEAL, FUNDING, HIRE, MODEL_KEY, WEEK_1, WEEK_2, article, of, quotes, statuses

ALL = [article(FUNDING), article(DEAL), article(HIRE)]


def start(team, *arguments):
    command = [sys.executable, "-m", "rivalbrief", *arguments, "-w", str(team.root), "--as-of", WEEK_1]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_retry_after_is_honoured_at_one_layer(team, model, web, monkeypatch):
    waits = []
    monkeypatch.setattr(
        "rivalbrief.models.budget.CompetitorBudget.wait", lambda _, seconds: waits.append(seconds)
    )
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(waits), sleep=time.sleep)
    monkeypatch.setattr("rivalbrief.net.retry.time", clock)
    team.watch("Northwind,2")
    team.set(research__order="fixed")
    web.answer = lambda query: failure(429, 7) if len(web.requests) == 1 else [result(**ALL[0])]
    busy = Response({"error": {"message": "Slow down"}}, 429, {"Retry-After": "11"})
    model.scripts["analyst"] = lambda call: busy if len(model.calls) == 1 else scripted.analyst(call)
    assert quotes(team.run()) == {FUNDING}
    assert (waits, len(web.requests)) == ([7, 11], 2)
    assert [call.role for call in model.calls] == ["analyst", "analyst", "editor"]


@pytest.mark.parametrize("status", [401, 432, 433])
def test_a_bad_key_or_a_used_up_plan_stops_searching_at_once(team, web, status):
    team.watch(*(f"Company {n},2" for n in range(30)))
    team.set(limits__concurrency=1)
    web.answer = failure(status)
    report = team.run()
    assert len(web.requests) == 1
    assert all(rival.status == "failed" and str(status) in rival.problems[0] for rival in report.competitors)


def test_a_long_outage_stops_the_requests(team, web):
    team.watch(*(f"Company {n},2" for n in range(30)))
    team.set(limits__concurrency=1)
    web.answer = failure(503)
    assert set(statuses(team.run())) == {"failed"}
    assert len(web.requests) == 16


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_model_outage_is_a_gap_and_shows_no_key(team, model, web, status):
    team.archive(*ALL)
    down = Response({"error": {"message": f"Bad key {MODEL_KEY}"}}, status)
    model.scripts = dict.fromkeys(model.scripts, lambda call: down)
    web.answer = Response({"detail": {"error": f"Bad key {KEY}"}}, 400)
    finished = team.cli("run", "--as-of", WEEK_1)
    report = json.loads(team.read("report.json"))
    assert finished.exit_code == 3 and report["analyst"] == "scripted"
    assert [(rival["status"], rival["events"]) for rival in report["competitors"]] == [("failed", [])] * 3
    assert not any(key in finished.output + team.written() for key in (KEY, MODEL_KEY))


def test_a_model_that_hangs_times_out(team, model):
    team.archive(ALL[0])
    team.set(model__timeout_seconds=0.2, research__order="fixed")
    release = threading.Event()
    model.scripts["analyst"] = lambda call: release.wait(30) and ""
    report = team.run()
    release.set()
    assert "no response in time" in of(report).problems[0]


@pytest.mark.parametrize(("unit", "cap"), [("model_calls", 1), ("tokens", 900), ("dollars", 0.9)])
def test_at_a_cap_tier_one_is_done_and_the_rest_are_named(team, model, unit, cap):
    team.watch("Contoso,3", "Northwind,1", "Fabrikam,2")
    team.archive(*ALL)
    team.set(research__order="fixed", model__input_price=1000, model__output_price=1000)
    team.set(**{f"limits__run__{unit}": cap})
    report = team.run()
    assert statuses(report) == ["failed", "news", "failed"] and len(model.calls) == 1
    assert report.usage.cost == pytest.approx((report.usage.input_tokens + report.usage.output_tokens) / 1000)
    brief = team.read("brief.html")
    assert all(word in brief for word in ("Contoso", "Fabrikam", f"the cap on {unit.replace('_', ' ')}"))
    assert "limits.run" not in brief and f"limits.run.{unit}" in team.read("coverage.html")


def test_a_competitors_cap_counts_its_subagents(team, model):
    team.archive(*ALL)
    team.set(limits__competitor__model_calls=3, research__order="react")
    assert statuses(team.run()) == ["partial"] * 3
    calls = Counter(call.competitor for call in model.calls if call.role != "editor")
    assert list(calls.values()) == [3, 3, 3] and len(model.of("analyst")) == 3
    assert len(model.of("editor")) == 1


def test_search_credits_and_time_are_capped(team, web):
    team.set(limits__run__search_credits=2)
    assert sorted(statuses(team.run())) == ["failed", "quiet", "quiet"] and len(web.requests) == 2
    team.set(limits__run__minutes=1e-9)
    assert all("minutes" in rival.problems[0] for rival in team.run(WEEK_2).competitors)


def test_a_dollar_cap_needs_a_price(team, model):
    team.archive(*ALL)
    team.set(limits__run__dollars=5)
    refused = team.cli("run")
    assert refused.exit_code == 2 and "input_price" in refused.stderr
    assert team.run(model="gpt-4.1-mini").usage.cost > 0


def test_a_dry_run_sends_and_publishes_nothing(team, model, web):
    team.archive(*ALL)
    printed = team.cli("run", "--as-of", WEEK_1, "--dry-run", "--model", "gpt-4.1-mini").stdout
    assert all(
        part in printed for part in ("3 articles", "model calls", "about $", "5 search credits", "tavily")
    )
    assert (model.calls, web.requests) == ([], []) and not (team.root / "reports").exists()


def test_after_a_kill_nothing_is_paid_for_twice(team, model, web):
    web.answer = [result(**item) for item in ALL]
    team.set(limits__concurrency=1)
    halfway, killed = threading.Event(), threading.Event()

    def analyst(call):
        if len(model.of("analyst")) == 3 and not killed.is_set():
            halfway.set()
            killed.wait(60)
        return scripted.analyst(call)

    model.scripts["analyst"] = analyst
    with start(team, "run") as process:
        assert halfway.wait(120)
        process.kill()
    killed.set()
    assert not (team.root / "reports" / WEEK_1).exists()

    assert quotes(team.run()) == {FUNDING, DEAL, HIRE}
    repeats = [
        count for count in Counter(json.dumps(call.body) for call in model.calls).values() if count > 1
    ]
    assert repeats == [2]  # the request that was never answered
    assert len(web.requests) == 3
    assert team.run().usage.model_calls == 0


def test_a_weekly_and_an_on_demand_run_at_once_lose_nothing(team, model):
    team.archive(*ALL)
    team.export()
    runs = [start(team, "run"), start(team, "run", "Northwind")]
    outputs = [run.communicate(timeout=180)[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    assert "Harbor Capital" in team.read() and "Harbor Capital" in team.written("reports/on-demand")
    later = team.run(WEEK_2)
    assert not later.events and [len(rival.history) for rival in later.competitors] == [1, 1, 1]


def test_every_damaged_cache_is_rebuilt(team, model):
    team.archive(*ALL)
    team.export()
    first = team.run()
    for path in (team.root / ".rivalbrief/cache").rglob("*"):
        if path.is_file():
            path.write_bytes(b"damaged" * 500)
    assert team.run().competitors == first.competitors


def test_the_brief_is_delivered_once_and_a_failure_raises_an_alert(team):
    with Server(lambda request: Response()) as hook:
        team.env(RIVALBRIEF_DELIVERY_URLS=hook.url.replace("http", "json"))
        assert team.cli("run").exit_code == 2
        team.archive(*ALL)
        for competitor in (None, None, "Northwind"):
            team.run(WEEK_1, competitor)
    alert, brief = (request.json["message"] for request in hook.requests)
    assert "no news source" in alert and "Northwind" in brief
