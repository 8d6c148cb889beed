import json
import socket
import threading
from datetime import date, timedelta

import pytest

from rivalbrief.net.failures import service_error
from tests.support.servers import Response, Server
from tests.support.sites import CONTACT, Edgar, Site, greenhouse, roles
from tests.support.tavily import KEY, failure, result
from tests.support.team import FUNDING, article

RECENT = article(FUNDING, str(date.today() - timedelta(1)))


@pytest.fixture
def doctor(team, model):
    team.archive(RECENT)
    model.scripts["main"] = lambda call: [("search_news", {"query": "funding"})]

    def examine():
        finished = team.cli("doctor", "--json")
        checks = json.loads(finished.stdout)["checks"]
        failures = [check["name"] for check in checks if check["status"] == "failed"]
        assert finished.exit_code == bool(failures) and KEY not in finished.output
        return {check["name"]: check for check in checks}, failures

    return examine


def test_a_healthy_workspace_is_proved_by_real_retrievals(team, model, web, doctor):
    team.export()
    team.write("notes/sales.md", "Northwind undercuts us.")
    web.answer = [result(**RECENT)]
    checks, failures = doctor()
    assert not failures
    assert [checks[name]["stage"] for name in ("archive", "tavily")] == ["read back"] * 2
    assert [checks[name]["stage"] for name in ("market", "notes", "model", "embeddings")] == ["returned"] * 4
    assert (
        "Contoso, Fabrikam" in checks["unmatched rows"]["detail"] and "Monday" in checks["schedule"]["detail"]
    )
    doctor()
    assert (len(web.requests), len(model.calls)) == (2, 6)  # nothing comes from the cache
    assert "last stage: read back" in team.cli("doctor").stdout


def test_a_refused_key_is_told_from_no_response(team, web, doctor):
    web.answer = failure(401)
    checks, failures = doctor()
    assert (failures, checks["tavily"]["stage"], checks["tavily"]["fault"]) == (
        ["tavily"],
        "reached",
        "unauthorised",
    )

    with Server(None) as gone:
        team.use_tavily(gone)
    checks, failures = doctor()
    assert (failures, checks["tavily"]["stage"], checks["tavily"]["fault"]) == (
        ["tavily"],
        "configured",
        "refused",
    )
    assert (
        gone.url in checks["tavily"]["address"] and "TAVILY_BASE_URL in .env" in checks["tavily"]["setting"]
    )
    assert "host.docker.internal" in checks["tavily"]["hint"]


@pytest.mark.parametrize("column", ["feeds", "pages"])
def test_a_feed_or_page_that_refuses_us_was_reached(team, doctor, column):
    with Server(lambda request: Response(status=404 if "robots" in request.path else 401)) as site:
        team.write("competitors.csv", f"name,{column}\nNorthwind,{site.url}/news")
        checks, failures = doctor()
    assert (failures, checks[column]["stage"], checks[column]["fault"]) == (
        [column],
        "reached",
        "unauthorised",
    )


def test_both_models_are_called_and_the_known_news_must_be_found(team, model, doctor):
    team.set(research__order="plan", model__analyst="small")
    assert not doctor()[1] and {call.body["model"] for call in model.calls} == {"scripted", "small"}
    model.scripts["analyst"] = lambda call: {"findings": []}
    assert doctor()[1] == ["model"]


def test_a_timeout_is_told_from_dns(team, web, doctor):
    release = threading.Event()
    web.answer = lambda query: release.wait(30) and []
    team.set(limits__timeout_seconds=0.2)
    checks, _ = doctor()
    release.set()
    assert checks["tavily"]["fault"] == "timeout"

    unresolved = ConnectionError()
    unresolved.__cause__ = socket.gaierror()
    assert service_error("tavily", unresolved).fault == "dns"


def test_a_model_that_cannot_call_tools_fails(model, doctor):
    model.scripts["main"] = lambda call: "I would search for it."
    checks, failures = doctor()
    assert failures == ["model"] and "did not call a tool" in checks["model"]["detail"]


def test_an_old_archive_warns_and_a_blocked_output_folder_fails(team, doctor):
    team.archive(article(FUNDING, "2024-01-10"))
    team.write("reports", "a file where the folder should be")
    checks, failures = doctor()
    assert (failures, checks["archive age"]["status"]) == (["output"], "warning")


def test_a_template_that_is_never_used_is_named(team, doctor):
    team.write("templates/weekly-brief.html", "<p>{{ title }}</p>")
    templates = doctor()[0]["templates"]
    assert templates["status"] == "warning" and "weekly-brief.html" in templates["detail"]


def test_a_job_board_and_the_sec_are_probed_though_they_have_no_news(team, doctor):
    with Site({"/board": greenhouse(*roles(3))}) as site, Edgar() as edgar:
        team.write("competitors.csv", f"name,jobs,ticker\nNorthwind,,\nBraxtel,{site.url}/board,BRXT")
        team.set(sources__contact=CONTACT, sources__sec__base_url=edgar.url)
        checks, failures = doctor()
    assert not failures and "3 open roles" in checks["jobs"]["detail"]
    assert (checks["sec"]["stage"], checks["sec"]["address"]) == ("returned", edgar.url)
