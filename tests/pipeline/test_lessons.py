"""What drops, pins, additions, retypes and `company.mute` do to later briefs."""

import json

import pytest

from tests.support.team import DEAL, FUNDING, HIRE, WEEK_1, WEEK_2, WEEK_3, article, of


def opening(rival, town, day):
    title = f"{rival} opens a new sales office in {town}"
    return article(f"{rival} today opened a new sales office in {town}.", day, title=title)


LEEDS, OSLO = opening("Northwind", "Leeds", "2026-03-04"), opening("Fabrikam", "Oslo", "2026-03-05")
YORK = opening("Contoso", "York", "2026-03-11")


@pytest.fixture
def offices(team):
    """The ids of two office openings in the first week. A third, and a hire, follow in the second."""
    team.archive(LEEDS, OSLO, YORK, article(HIRE, "2026-03-11"))
    return [event.id for event in team.run().events]


def edit(team, day, *words):
    finished = team.cli("edit", day, *words)
    assert finished.exit_code == 0, finished.output
    return finished.stdout


def drop_all(team, ids):
    for event_id in ids:
        edit(team, WEEK_1, "drop", event_id)


def scores(report):
    return {event.competitor: event.score for event in report.events}


def labels(team):
    return [json.loads(line) for line in (team.root / "labels.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("embeddings", ["default", "none"])
def test_one_drop_lowers_the_next_of_its_kind_and_two_set_it_aside(team, embeddings):
    if embeddings == "none":
        team.set(embeddings__model="none")
    team.archive(LEEDS, OSLO, YORK, article(HIRE, "2026-03-11"))
    first, second = team.run().events
    before = scores(team.run(WEEK_2))
    drop_all(team, [first.id])
    lowered = team.run(WEEK_2)
    assert scores(lowered)["Contoso"] < before["Contoso"] / 2
    assert scores(lowered)["Fabrikam"] == before["Fabrikam"]
    assert f"ranks lower (like what you dropped: “{first.headline}”)" in of(lowered, "Contoso").remarks[-1]

    drop_all(team, [second.id])
    report = team.run(WEEK_2)
    assert list(scores(report)) == ["Fabrikam"] and len(report.top) == 1
    [aside] = of(report, "Contoso").set_aside
    assert aside.url == YORK["url"] and aside.reason.startswith("like what you dropped: ")
    assert LEEDS["title"] in aside.reason and OSLO["title"] in aside.reason


def test_a_move_that_is_set_aside_is_counted_listed_and_back_once_a_drop_is_restored(team, offices):
    drop_all(team, offices)
    team.run(WEEK_2)
    for name in ("brief.md", "brief.html"):
        page = team.read(name, WEEK_2)
        assert "1 move of a kind that the team muted or dropped" in page and "events.html#muted" in page
        assert "York" not in page
    assert YORK["title"] in team.read("events.html", WEEK_2) and "York" not in team.written("notes")
    assert f"{YORK['title']} [set aside, like what you dropped: " in edit(team, WEEK_2)
    assert team.cli("verify", f"reports/{WEEK_2}").exit_code == 0

    edit(team, WEEK_1, "restore", offices[0])
    assert YORK["title"] in team.read(as_of=WEEK_2) and "muted or dropped" not in team.read(as_of=WEEK_2)
    assert team.cli("verify", f"reports/{WEEK_2}").exit_code == 0
    assert [event.headline for event in of(team.run(WEEK_3), "Contoso").history] == [YORK["title"]]


@pytest.mark.parametrize("action", ["add", "restore"])
def test_bringing_one_move_back_brings_back_its_kind(team, offices, action):
    drop_all(team, offices)
    [muted] = team.run(WEEK_2).muted
    edit(team, WEEK_2, action, *(["Contoso", YORK["url"]] if action == "add" else [muted.event.id[:8]]))
    assert YORK["title"] in team.read(as_of=WEEK_2)
    assert (labels(team)[-1]["title"], labels(team)[-1]["relation"]) == (YORK["title"], "event")
    again = team.run(WEEK_2)
    assert [event.id for event in of(again, "Contoso").events] == [muted.event.id] and not again.muted

    team.archive(opening("Northwind", "Lisbon", "2026-03-18"), name="later.jsonl")
    later = team.run(WEEK_3)
    assert of(later).events and "like what you added" in of(later).remarks[-1]


def test_a_pin_raises_its_kind_and_leaves_a_labelled_row(team, offices):
    before = scores(team.run(WEEK_2))
    edit(team, WEEK_1, "pin", offices[0])
    after = scores(team.run(WEEK_2))
    assert after["Contoso"] > before["Contoso"] and after["Fabrikam"] == before["Fabrikam"]
    assert [(row["relation"], row["type"], row["weight"]) for row in labels(team)] == [
        ("event", "expansion", 3)
    ]


def test_two_retypes_of_a_kind_give_the_next_their_type(team, offices):
    edit(team, WEEK_1, "retype", offices[0], "workforce")
    assert of(team.run(WEEK_2), "Contoso").events[0].type == "expansion"
    edit(team, WEEK_1, "retype", offices[1], "workforce")
    assert of(team.run(WEEK_2), "Contoso").events[0].type == "workforce"


def test_a_mute_works_at_once_spares_a_big_story_and_is_undone_by_removing_it(team):
    team.archive(LEEDS, article(FUNDING), article(DEAL), article(HIRE))
    team.set(company__mute=["office openings", "funding rounds", "acquisitions"])
    report = team.run()
    assert {event.type for event in report.events} == {"funding", "acquisition", "leadership"}
    assert [(move.event.headline, move.reason) for move in report.muted] == [
        (LEEDS["title"], "you muted “office openings”")
    ]
    team.set(company__mute=[])
    assert LEEDS["title"] in {event.headline for event in team.run().events}


def test_an_external_brief_leaves_such_moves_out_without_saying_why(team, offices):
    drop_all(team, offices)
    sdk = "Northwind today released version 2.4 of its Python SDK."
    team.archive(article(sdk, "2026-03-11", title="Northwind launches Python SDK"), name="later.jsonl")
    team.set(company__mute=["SDK releases"])
    assert len(team.run(WEEK_2).muted) == 2
    assert [event.type for event in team.run(WEEK_2, audience="external").events] == ["leadership"]
    pages = team.written(f"reports/external/{WEEK_2}").casefold()
    for telling in ("sdk releases", "you muted", "you dropped", "muted or dropped", "leeds"):
        assert telling not in pages


def test_a_six_hour_outage_leads_and_an_sdk_release_does_not(team):
    def own(title, text, day):
        return article(text, day, title=title, url=f"https://nearfield.example/{day}")

    launch, outage = (
        "Nearfield BYOC is now generally available",
        "Nearfield outage leaves EU customers without search for six hours",
    )
    team.write("competitors.csv", "name,domain,tier\nNearfield,nearfield.example,1")
    team.archive(
        own(launch, f"{launch} on AWS and Azure.", "2026-03-05"),
        own(
            "Nearfield Python SDK 2.4 is now available",
            "We released version 2.4 of the Nearfield Python SDK today, with better type hints and retries.",
            "2026-03-04",
        ),
        own(
            "Nearfield Go SDK 1.9 is now available",
            "We released version 1.9 of the Nearfield Go SDK today, with context support.",
            "2026-03-11",
        ),
        article(
            "A failed index migration took the Frankfurt region of vector database Nearfield offline for six "
            "hours on Thursday, the company said.",
            "2026-03-13",
            title=outage,
        ),
    )
    first = team.run()
    assert first.events[0].headline == launch
    drop_all(team, [event.id for event in first.events if "SDK" in event.headline])
    second = team.run(WEEK_2)
    assert second.events[0].headline == outage and second.top[0] == second.events[0].id
