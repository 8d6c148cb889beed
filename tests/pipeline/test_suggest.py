"""Companies that nobody listed, and stories that are no rival's move: in `suggest`, the brief and `ask`."""

import json

import pytest

import rivalbrief
from rivalbrief.verify.audit import audit
from tests.support.model import ModelServer
from tests.support.team import FUNDING, WEEK_1, WEEK_2, WEEK_3, article

PROFILE = (
    "Waypost sells fleet management software, with vehicle tracking and dispatch, to delivery businesses."
)
RAISED = article(
    "Quillbase, which sells vehicle tracking to delivery fleets, has raised $60 million in a round led by "
    "Fernhill Ventures. It says that it is a third cheaper than Waypost. Its customers include Gorse Parcel. "
    "Its founder, Maria Okafor, told Depot Journal that it would hire in Germany.",
    title="Quillbase raises $60 million for fleet tracking software",
)
CHARGING = article(
    "Voltmere today launched a depot EV charging service for delivery fleets, priced at $12 a vehicle.",
    title="Voltmere launches EV charging service for delivery fleets",
)
PARTNER = article(
    "Brackwell Insurance has signed a partnership with Waypost to offer cheaper cover to delivery fleets.",
    title="Brackwell Insurance partners with Waypost on fleet cover",
)
NOISE = [
    article(
        "Here are five tips to plan EV charging for your fleet.",
        title="How to plan EV charging for your fleet",
    ),
    article("Learn how to export your fleet's trips from Waypost.", title="How to export trips from Waypost"),
    article("Lumibake has raised $9 million to open more bakeries.", title="Lumibake raises $9 million"),
    article(
        "Dunmore Bakeries uses Northwind to track its 200 delivery vans.",
        title="Dunmore Bakeries chooses Northwind for fleet tracking",
    ),
]


def write_deals(team, *rivals):
    rows = (
        f"Account {row},2026-02-1{row},Closed Lost,8675309,{rival},Price\n"
        for row, rival in enumerate(rivals)
    )
    team.write(
        "notes/deals.csv", "Opportunity,Close Date,Stage,Amount,Competitor,Loss Reason\n" + "".join(rows)
    )


def suggested(team):
    result = team.cli("suggest", "--json", "--as-of", WEEK_1)
    assert result.exit_code == 0, result.output
    return {row["name"]: row for row in json.loads(result.stdout)}


@pytest.fixture
def waypost(team):
    team.write(
        "rivalbrief.toml",
        f'[company]\nname = "Waypost"\nprofile = "{PROFILE}"\npriorities = ["EV charging"]\n',
    )
    team.archive(article(FUNDING), RAISED, CHARGING, PARTNER, *NOISE)
    write_deals(team, "Quillbase", "Quillbase Inc.", "Quillbase", "No decision", "In-house")
    return team


def test_a_start_up_that_names_us_and_beat_us_comes_first_and_bystanders_are_left_out(waypost):
    waypost.write(
        "notes/calls.md", "Maria Okafor says that we lost the Elmfield renewal to Trakvana last week."
    )
    found = suggested(waypost)
    assert next(iter(found)) == "Quillbase"
    assert found["Quillbase"]["urls"] == ["notes/deals.csv", RAISED["url"]]
    assert "3 lost" in found["Quillbase"]["reasons"][0]
    assert "$60 million" in " ".join(found["Quillbase"]["reasons"])
    assert found["Trakvana"]["urls"] == ["notes/calls.md"]
    assert found.keys() <= {"Quillbase", "Trakvana", "Voltmere", "Brackwell Insurance"}
    assert "8675309" not in json.dumps(found)


def test_a_dismissed_company_stays_away_until_it_is_restored(waypost):
    assert waypost.cli("suggest", "--dismiss", "quillbase inc").exit_code == 0
    assert "Quillbase" not in suggested(waypost)
    assert waypost.cli("suggest", "--restore", "Nobody").exit_code == 2
    assert waypost.cli("suggest", "--restore", "Quillbase").exit_code == 0
    assert "Quillbase" in suggested(waypost)


def test_the_brief_has_both_sections_and_repeats_a_company_only_for_a_further_loss(waypost):
    report = waypost.run()
    assert [company.name for company in report.suggestions] == ["Quillbase"]
    assert [story.event.evidence[0].url for story in report.market_stories] == [
        PARTNER["url"],
        CHARGING["url"],
    ]
    for page in ("brief.md", "brief.html"):
        for words in ("Not on your list", "3 lost", "cheaper than Waypost", "In our market", "Voltmere"):
            assert words in waypost.read(page)
    assert audit(report.folder).problems == []
    external = waypost.run(audience="external")
    assert not external.unwatched_lines

    waypost.run(WEEK_2)
    assert "Not on your list" not in waypost.read(as_of=WEEK_2)
    write_deals(waypost, *["Quillbase"] * 4)
    assert [company.lost for company in waypost.run(WEEK_3).suggestions] == [4]


def test_a_reviewer_drops_any_line_and_adds_an_unwatched_company_and_a_rerun_keeps_both(waypost):
    ids = [line.id for line in waypost.run().unwatched_lines]
    assert all(line_id in waypost.cli("edit", WEEK_1).output for line_id in ids)
    assert waypost.cli("edit", WEEK_1, "drop", *ids).exit_code == 0
    assert "In our market" not in waypost.read()
    added = waypost.cli("edit", WEEK_1, "add", "Lumibake", NOISE[2]["url"])
    assert added.exit_code == 0, added.output
    assert "**Lumibake:**" in waypost.read()
    report = waypost.run()
    assert [line.event.competitor for line in report.unwatched_lines] == ["Lumibake"]
    assert audit(report.folder).problems == []
    assert waypost.cli("edit", WEEK_1, "restore", ids[0]).exit_code == 0
    assert "Not on your list" in waypost.read()


def test_a_model_only_chooses_among_the_candidates(waypost):
    write_deals(waypost, "Quillbase", "Quillbase", "Trakvana")
    with ModelServer(scout=lambda call: {"rivals": [call.number("Trakvana"), 99]}) as server:
        waypost.use_model(server)
        assert list(suggested(waypost)) == ["Trakvana"]
    assert len(server.calls) == 1


def test_a_question_finds_an_unwatched_company_in_the_deals_and_the_news(waypost):
    write_deals(waypost, "Northwind", "Quillbase", "Quillbase", "Quillbase")
    losses = rivalbrief.ask(waypost.root, "Who do we lose to most, and why?", as_of=WEEK_1)
    assert [(name, record.lost) for name, record in losses.deals.items()] == [
        ("Quillbase", 3),
        ("Northwind", 1),
    ]
    assert list(rivalbrief.ask(waypost.root, "Why do we lose to Quillbase?", as_of=WEEK_1).deals) == [
        "Quillbase"
    ]
    who = rivalbrief.ask(waypost.root, "Who is Quillbase?", as_of=WEEK_1)
    assert RAISED["url"] in [passage.url for passage in who.passages]


def test_a_story_is_labelled_with_a_priority_only_if_it_is_on_it(team):
    profile = "We sell battery energy storage systems to utilities."
    team.write(
        "rivalbrief.toml", f'[company]\nprofile = "{profile}"\npriorities = ["sodium-ion batteries"]\n'
    )
    on_topic, *others = (
        article(f"{title}, the company said on Tuesday.", title=title)
        for title in (
            "Voltmere launches a sodium-ion battery for grid storage",
            "Cellora launches a lithium-ion battery for grid storage",
            "Ampnest raises $40 million to build vanadium flow batteries",
        )
    )
    team.archive(on_topic, *others)
    assert [story.event.evidence[0].url for story in team.run().market_stories] == [on_topic["url"]]


def test_a_passing_mention_in_another_trade_or_in_a_rivals_news_is_left_out(waypost):
    aside = " Staff from Waypost were among the guests at the announcement."
    waypost.archive(
        article(
            f"Crumbly has raised $30 million to open bakeries.{aside}", title="Crumbly raises $30 million"
        ),
        article(
            f"Northwind has acquired Routewise, a maker of fleet software, for $80 million.{aside}",
            title="Northwind acquires Routewise for $80 million",
        ),
        name="more.jsonl",
    )
    naming_us = [story.names_us.url for story in waypost.run().market_stories if story.names_us]
    assert naming_us == [PARTNER["url"]]


def test_a_company_and_its_initials_are_one_suggestion(waypost):
    waypost.archive(
        article(
            "Varnholt Kessa Motors competes with Waypost in fleet tracking. VKM competes with Northwind too.",
            title="VKM launches fleet tracking software for delivery vans",
        ),
        name="more.jsonl",
    )
    assert suggested(waypost).keys() & {"VKM", "Varnholt Kessa Motors"} == {"Varnholt Kessa Motors"}


def test_a_blog_of_guides_is_a_companys_and_not_a_publishers(waypost):
    text = (
        "Good software tracks each vehicle and speeds up dispatch. Fleets use Trakvana's platform for that."
    )
    guides = [
        article(text, title=title) | {"url": f"https://trakvana.com/guides/{number}"}
        for number, title in enumerate(
            ["A guide to vehicle tracking for delivery fleets", "How to choose fleet management software"]
        )
    ]
    waypost.archive(*guides, name="more.jsonl")
    assert "Trakvana" in suggested(waypost)
