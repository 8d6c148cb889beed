"""Subscriptions are shown, changed and tried from the web app, which never shows an address."""

import re

import pytest

from rivalbrief.pipeline.run_watch import watch
from rivalbrief.workspace.folder import Workspace
from tests.support.sites import Site
from tests.support.team import DEAL, HIRE, article


@pytest.fixture
def chat():
    with Site({"/hush-hush": "ok"}) as site:
        site.address = f"json://{site.host}/hush-hush"
        yield site


def saved(team):
    return Workspace.open(team.root).settings.subscriptions


def test_one_is_added_tried_changed_and_removed(team, client, chat):
    team.archive(article(DEAL), article(HIRE))
    team.run()
    form = {
        "name": "<b>sales</b>",
        "urls": chat.address,
        "when": "now",
        "types": ["acquisition"],
        "tiers": ["2"],
    }
    page = client.post("/subscriptions/add", data=form).text
    assert "Would have got 1 of the 2 moves" in page and "Tailspin" in page and "Dana Reyes" not in page
    assert "hush-hush" not in page and "<b>sales" not in page
    path = re.search(r'action="(/subscriptions/\w+)/test"', page)[1]

    assert "A test message was sent" in client.post(f"{path}/test").text
    assert "This is a test" in chat.requests[0].json["message"]
    chat.pages.clear()
    failed = client.post(f"{path}/test")
    assert failed.status_code == 400 and "404" in failed.text and "hush-hush" not in failed.text

    client.post(f"{path}/save", data={"name": form["name"], "when": "weekly", "competitors": "Fabrikam"})
    [table] = saved(team)
    assert (table.when, table.types, table.competitors) == ("weekly", (), ("Fabrikam",))
    assert table.addresses({}) == (chat.address,)
    client.post(f"{path}/remove")
    assert not saved(team) and client.post(f"{path}/test").status_code == 404


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"competitors": "Northwnd"}, "Did you mean Northwind?"),
        ({"quiet_hours": "evenings"}, "no span of hours"),
        ({"daily_cap": "0"}, "Daily cap"),
        ({"urls": "hush-hush@example.com"}, "Address 1 cannot be used"),
        ({"urls": ""}, "Give an address"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_saved(team, client, chat, changes, said):
    reply = client.post("/subscriptions/add", data={"name": "sales", "urls": chat.address} | changes)
    assert reply.status_code == 400 and said in reply.text and "hush-hush" not in reply.text
    assert not saved(team)


def test_the_times_of_looks_are_set(team, client):
    client.post("/subscriptions/times", data={"times": "0 8 * * *"})
    assert Workspace.open(team.root).settings.schedule.watch == "0 8 * * *"


def test_rivals_may_be_typed_with_commas(team, client, chat):
    team.watch("Northwind,2", "Contoso,2", '"Fabrikam, Inc.",2')
    rivals = "Northwind, Contoso\nFabrikam, Inc."
    client.post("/subscriptions/add", data={"name": "sales", "urls": chat.address, "competitors": rivals})
    assert saved(team)[0].competitors == ("Northwind", "Contoso", "Fabrikam, Inc.")


def test_the_page_says_whether_looks_happen_and_what_fails(team, client, chat):
    assert "There has been no look yet" in client.get("/subscriptions").text
    team.set(sources__feeds=[f"{chat.url}/gone"], sources__seconds_between_requests=0)
    watch(Workspace.open(team.root))
    page = client.get("/subscriptions").text
    assert "The last look was on" in page and "1 thing failed" in page and "HTTP 404" in page
