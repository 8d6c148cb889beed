"""Outages, as a status page and the press tell them."""

import pytest

from tests.alerts.test_watch import BREACH
from tests.support.news import item, rss
from tests.support.team import WEEK_1, WEEK_2, article

LOOKING = "Investigating - We are currently investigating this issue."
DOWN = "Identified - Fabrikam has been completely down worldwide for six hours. No customer can log in."
OVER = "Resolved - The outage is over, and all services have been restored."
IN_THE_PRESS = article(
    "A 15-hour outage at Fabrikam left thousands of fleets unable to dispatch on Tuesday.",
    "2026-03-04",
    title="Fabrikam outage strands thousands of trucks",
)
MAJOR = (
    "Major outage: API and dashboard unavailable",
    "Investigating - We are investigating a complete outage of the API and dashboard.",
)


@pytest.fixture
def status(scene):
    """Returns a function that writes an incident's one item on Fabrikam's status page."""
    items = {}

    def post(title, *updates, day="2026-03-03", key="a1"):
        url = f"https://status.fabrikam.example/incidents/{key}"
        items[key] = (
            f"<item><title>{title}</title><link>{url}</link><guid>{url}</guid><pubDate>{day}</pubDate>"
            f"<description>{' '.join(updates)}</description></item>"
        )
        channel = f"<title>Fabrikam Status - Incident History</title>{''.join(items.values())}"
        scene.site.pages["/history"] = f'<rss version="2.0"><channel>{channel}</channel></rss>'

    post("Slow exports", "Resolved - This incident has been resolved.", day="2026-01-05", key="old")
    scene.team.write("competitors.csv", f"name,feeds\nFabrikam,{scene.site.url}/history\n")
    scene.subscribe()
    scene.look(2)
    return post


def test_a_notice_that_becomes_serious_is_sent_once_and_the_brief_has_its_last_words(scene, status):
    status("Elevated error rates", LOOKING)
    scene.look(3)
    assert not scene.messages()
    status("Fabrikam is down for all customers", DOWN, LOOKING)
    scene.look(3)
    status("Fabrikam is down for all customers", OVER, DOWN, LOOKING, day="2026-03-04")
    assert scene.look(4).articles == 1
    [message] = scene.messages()
    assert "Fabrikam is down for all customers" in message
    [event] = scene.team.run(WEEK_1).events
    assert event.headline == "Fabrikam is down for all customers" and event.alerted


def test_a_notice_that_is_closed_after_the_brief_is_not_told_again(scene, status):
    status("Fabrikam is down for all customers", DOWN, day="2026-03-08")
    assert scene.team.run(WEEK_1).events
    status("Fabrikam is down for all customers", OVER, DOWN, day="2026-03-09")
    scene.look(9)
    assert not scene.messages() and not scene.team.run(WEEK_2).events


def test_a_note_added_to_an_old_notice_is_no_news(scene, status):
    status("Slow exports", "Postmortem - Fabrikam was completely down for six hours.", key="old")
    assert scene.look(3).articles == 0


@pytest.mark.parametrize("press_first", [False, True])
def test_a_notice_and_the_press_on_one_outage_are_one_alert(scene, status, press_first):
    steps = [lambda: status(*MAJOR, day="2026-03-04"), lambda: scene.publish(IN_THE_PRESS)]
    for step in reversed(steps) if press_first else steps:
        step()
        assert scene.look(4).articles == 1 and len(scene.messages()) == 1


def test_a_breach_or_a_second_notice_after_an_outage_is_sent(scene, status):
    status("Fabrikam is down for all customers", DOWN)
    scene.look(3)
    scene.publish(BREACH)
    scene.look(4)
    status(*MAJOR, day="2026-03-05", key="b2")
    scene.look(5)
    _, breach, outage = scene.messages()
    assert "data breach" in breach and MAJOR[0] in outage
    assert "data breach" in " ".join(event.headline for event in scene.team.run(WEEK_1).events)


def test_a_feed_without_dates_sends_a_new_outage_and_none_of_its_old_ones(scene, status):
    scene.team.write("competitors.csv", f"name,feeds\nFabrikam,{scene.site.url}/undated\n")

    def show(*posts):
        items = (
            item(title, f"https://status.fabrikam.example/incidents/{key}", text, "")
            for key, title, text in posts
        )
        scene.site.pages["/undated"] = rss("Fabrikam Status", *items)

    show(("old", *MAJOR))
    scene.look(3)
    assert not scene.messages()
    show(("new", "Fabrikam is down for all customers", DOWN), ("old", *MAJOR))
    scene.look(4)
    scene.look(5)
    [message] = scene.messages()
    assert "Fabrikam is down for all customers" in message and "Major outage" not in message
