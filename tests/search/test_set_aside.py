"""What becomes of each article that names a rival, in a whole run."""

import pytest

from tests.support.model import finding
from tests.support.team import FUNDING, LAUNCH, TITLES, article, of, quotes

REVIEW = "Northwind Breeze review: good, but is it worth the money?"
PASSING = "Former Northwind engineer launches a travel startup"


def note(title, text="", **more):
    return article(text, title=title, text=text, **more)


def reasons(report):
    return {item.title: item.reason for item in of(report).set_aside}


def test_what_names_the_rival_and_is_not_told_is_listed_with_its_reason(team):
    team.set(research__exclude_domains=["spam.example"])
    team.archive(
        article(FUNDING),
        note(REVIEW),
        note(PASSING),
        article(LAUNCH, url="https://spam.example/a"),
        note("Northwind buys a rival", published="2020-01-01"),
        note("Contoso buys a rival"),
    )
    report = team.run()
    listed = reasons(report)
    assert listed.keys() == {REVIEW, PASSING, TITLES[LAUNCH]} and FUNDING in quotes(report)
    assert "comment" in listed[REVIEW] and "in passing" in listed[PASSING]
    assert "exclude_domains" in listed[TITLES[LAUNCH]]


@pytest.mark.parametrize("chat", [False, True])
def test_a_doubtful_article_is_read_only_where_there_is_a_chat_model(team, request, monkeypatch, chat):
    monkeypatch.setattr("rivalbrief.search.screen.bar", lambda relevance, articles: 1.1)
    team.archive(article(FUNDING))
    if chat:
        request.getfixturevalue("model").scripts["analyst"] = lambda call: {"findings": [finding(FUNDING)]}
    report = team.run()
    assert (FUNDING in quotes(report), TITLES[FUNDING] in reasons(report)) == (chat, not chat)


def test_a_race_a_namesake_and_a_former_employer_make_no_event(team):
    team.write("competitors.csv", "name,description\nRelay,Payments software")
    team.archive(
        note(
            "Town relay race sets a record", "The Relay drew 500 runners. It was the fastest relay in years."
        ),
        note(
            "Relay Therapeutics prices $150 million offering",
            "Relay Therapeutics will fund its cancer trials.",
        ),
        note("Tally raises $4 million", "Tally was started by a former Relay engineer."),
    )
    relay = of(team.run(), "Relay")
    assert (relay.status, relay.events) == ("quiet", ()) and len(relay.set_aside) == 3


def test_a_newsrooms_launches_are_told_though_they_announce_nothing(team):
    nexus = "Agents spend most of their time looking for context. Today we are launching Northwind Nexus."
    builds = "Starting today, cloud agents start from prebuilt environments, three times faster."
    team.archive(
        note("Northwind Nexus: The Knowledge Engine for Agents", nexus, newsroom="Northwind"),
        note("Cloud agents start 3x faster with builds", builds, newsroom="Contoso"),
    )
    assert [(event.competitor, event.type) for event in team.run().events] in (
        [("Northwind", "product"), ("Contoso", "product")],
        [("Contoso", "product"), ("Northwind", "product")],
    )


def test_an_article_on_the_rivals_domain_is_told_without_its_name(team):
    team.write("competitors.csv", "name,domain\nNorthwind,northwind.example")
    team.archive(note("Background jobs now start twice as fast", url="https://northwind.example/blog/jobs"))
    assert quotes(team.run()) == {"Background jobs now start twice as fast"}


def test_a_story_as_journalists_tell_it_passes_the_checks(team):
    title = "Thousands locked out as Northwind goes dark"
    team.archive(note(title, "Customers said they could not sign in for six hours on Tuesday."))
    report = team.run()
    assert [(event.type, event.headline) for event in report.events] == [("incident", title)]
    assert not report.withheld


def test_a_rival_is_not_quiet_where_no_source_reaches_the_window(team):
    team.archive(article(FUNDING, "2025-06-02"))
    northwind = of(team.run())
    assert northwind.status == "failed" and "2025-06-02" in northwind.problems[0]
