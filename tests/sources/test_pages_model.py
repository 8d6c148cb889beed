"""A chat model reads a pricing page that changed, and code checks what it says."""

import json

import pytest

from tests.sources.pages import plans
from tests.support.model import ModelServer
from tests.support.servers import Response, Server
from tests.support.team import WEEK_1, WEEK_2, WEEK_3, Team

PAGE = plans(Basic="$10 / month", Pro="Yours for $20 each month, per driver", Scale="Ring us")


def listed(plan, price, **terms):
    return {
        "plan": plan,
        "price": price,
        "starting": False,
        "period": "month",
        "unit": "",
        "billing": "",
    } | terms


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path)
    team.page = PAGE
    team.reading = [listed("Basic", "$10"), listed("Pro", "$20", unit="driver"), listed("Scale", "Ring us")]
    team.set(sources__seconds_between_requests=0)
    team.asked = []

    def answer(call):
        team.asked.append(call)
        return {"prices": team.reading}

    with (
        Server(lambda ask: Response(team.page) if ask.path == "/pricing" else Response(status=404)) as site,
        ModelServer(prices=answer) as team.model,
    ):
        team.write("competitors.csv", f"name,pages\nNorthwind,{site.url}/pricing\n")
        team.use_model(team.model)
        yield team


def table(team):
    return [
        (row["plan"], row["written"], row["unit"]) for row in json.loads(team.cli("prices", "--json").stdout)
    ]


def test_the_model_reads_a_page_once_for_each_text_and_its_calls_are_counted(team):
    team.run(WEEK_1)
    assert table(team) == [("Basic", "$10", ""), ("Pro", "$20", "driver"), ("Scale", "Ring us", "")]
    assert [step["competitor"] for step in team.trace("model") if step["role"] == "price-reader"] == [
        "Northwind"
    ]
    team.page += "<!-- another build -->"
    assert not team.run(WEEK_2).events and len(team.asked) == 1
    team.page, team.reading[1]["price"] = PAGE.replace("$20", "$15"), "$15"
    (event,) = team.run(WEEK_3).events
    assert event.headline == "Northwind cut Pro 25%, to $15 per driver a month (was $20)"


def test_a_name_amount_or_unit_that_does_not_stand_with_the_plan_is_refused(team):
    team.reading = [
        listed("Basic", "$20"),
        listed("Pro", "$20", unit="truck"),
        listed("Pro", "$19"),
        listed("Platinum", "$10"),
        listed("Scale", "Free"),
    ]
    rows = table(team)
    assert rows[:2] == [("Pro", "$20", ""), ("Basic", "$10", "")]
    assert {(plan, written) for plan, written, _ in rows[2:]} <= {("Scale", "Ring us")}


def test_at_a_cap_the_page_is_read_without_the_model_and_that_is_said(team):
    team.set(limits__run__tokens=1)
    result = team.cli("prices")
    assert "$10" in result.stdout and "was read without the chat model" in result.stderr
    assert not team.asked


def test_terms_placeholders_and_trials_are_checked_against_the_page(team):
    team.page = plans(Basic="$10 / month", Pro="$20", Scale="$000.00", Max="Free trial")
    team.reading = [
        listed("Basic", "$10", period="year"),
        listed("Pro", "$20", billing="annually"),
        listed("Scale", "$000.00"),
        listed("Max", "Free trial"),
    ]
    rows = [row for row in json.loads(team.cli("prices", "--json").stdout) if row["amount"] is not None]
    assert [(row["plan"], row["period"], row["billing"]) for row in rows] == [
        ("Basic", "month", ""),
        ("Pro", "month", ""),
    ]
