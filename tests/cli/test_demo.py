import json

import pytest
from click.testing import CliRunner

from rivalbrief.cli import main
from rivalbrief.workspace import bundled
from tests.support.servers import Response, Server
from tests.support.webapp import running_app, signed_in_client

MONDAYS = ("2026-03-09", "2026-03-16")


def demo(root, **environment):
    return CliRunner().invoke(main, ["demo", str(root)], env=environment)


def weeks(root):
    reports = (json.loads((root / "reports" / monday / "report.json").read_text()) for monday in MONDAYS)
    return [{rival["name"]: rival for rival in report["competitors"]} for report in reports]


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """One demo, run in a shell that has every key and address set."""
    root = tmp_path_factory.mktemp("demo")
    with Server(lambda request: Response(status=500)) as server:
        result = demo(
            root,
            RIVALBRIEF_MODEL="costly",
            OPENAI_API_KEY="sk-123456",
            OPENAI_BASE_URL=server.url,
            TAVILY_API_KEY="tvly-123456",
            TAVILY_BASE_URL=server.url,
            RIVALBRIEF_DELIVERY_URLS=server.url.replace("http", "json"),
        )
    assert result.exit_code == 0, result.output
    return root, result, server.requests


def test_it_prints_the_top_moves_and_the_brief_and_uses_no_key(shown):
    root, result, requests = shown
    assert requests == []
    assert "Voltharbor" in result.stdout
    assert result.stdout.endswith(f"{root}/reports/2026-03-16/brief.html\n")


def test_the_app_opens_on_a_draft_as_in_the_readmes_picture(shown):
    with running_app(shown[0]) as server, signed_in_client(server) as client:
        page = client.get("/").text
    assert all(text in page for text in (">Draft<", "Preview and send", "Haulwise is out of date"))
    [recap] = shown[0].glob("reports/recaps/*/brief.md")
    assert "Unsent draft" not in recap.read_text("utf-8")


def test_rewrites_are_one_event_and_the_completion_is_an_update(shown):
    first, second = (week["Northwind Fleet"]["events"] for week in weeks(shown[0]))
    assert [(event["type"], len(event["evidence"])) for event in first] == [("acquisition", 3)]
    assert [(event["stage"], event["novelty"]) for event in second] == [("completed", "update")]


def test_a_price_cut_is_headed_by_its_announcement_with_the_pages_change_as_a_fact(shown):
    [cut] = weeks(shown[0])[1]["Haulwise"]["events"]
    assert cut["headline"].startswith("Haulwise Cuts the Price")
    assert [fact["headline"] for fact in cut["facts"]] == [
        "Haulwise cut Pro 30%, to $19 per vehicle a month (was $27)"
    ]


def test_namesakes_and_an_old_story_are_no_news(shown):
    first, second = weeks(shown[0])
    assert [event["type"] for event in first["Kestrel"]["events"]] == ["product"]
    quiet = [
        first["Routelark"],
        first["Tarnbrook Telematics"],
        second["Kestrel"],
        second["Tarnbrook Telematics"],
    ]
    assert [rival["status"] for rival in quiet] == ["quiet"] * 4


def test_a_rumour_a_correction_and_a_price_cut_are_named_as_such(shown):
    _, second = weeks(shown[0])
    assert [event["stage"] for event in second["Dispatchery"]["events"]] == ["rumoured"]
    assert [event["novelty"] for event in second["Axlepoint"]["events"]] == ["correction"]
    assert [event["type"] for event in second["Haulwise"]["events"]] == ["pricing"]


def test_a_quarter_appears_once_it_is_published(shown):
    newest = [week["Routelark"]["figures"][0]["period"] for week in weeks(shown[0])]
    assert newest == ["2025 Q3", "2025 Q4"]


def test_a_second_demo_tells_the_same_events_and_keeps_edits(shown):
    root = shown[0]
    before = [{name: rival["events"] for name, rival in week.items()} for week in weeks(root)]
    (note := root / "notes/haulwise.md").write_text("Our own words.")
    assert demo(root).exit_code == 0
    assert [{name: rival["events"] for name, rival in week.items()} for week in weeks(root)] == before
    assert note.read_text() == "Our own words."


def test_a_folder_that_is_not_its_own_is_left_alone(tmp_path):
    (watchlist := tmp_path / "competitors.csv").write_text("Acme")
    for target in (tmp_path, watchlist, bundled("data/sample") / "inside"):
        result = demo(target)
        assert result.exit_code == 2 and "Name a new folder" in result.stderr
    assert list(tmp_path.iterdir()) == [watchlist]


def test_it_leaves_a_recap_and_a_battlecard_with_prices_and_deals(shown):
    root, result, _ = shown
    [recap] = root.glob("reports/recaps/*/brief.md")
    card = (root / "reports/battlecards/haulwise/brief.md").read_text("utf-8")
    assert recap.with_suffix(".pptx").is_file() and "lost **$176K**" in recap.read_text("utf-8")
    assert "Pro: from $27 to $19" in recap.read_text("utf-8") and str(recap.parent) in result.stderr
    assert "Won 6, lost 4" in card and "**$19**" in card


def test_a_second_demo_does_not_hold_a_brief_that_was_sent(shown):
    root = shown[0]
    assert CliRunner().invoke(main, ["send", "-w", str(root)]).exit_code == demo(root).exit_code == 0
    assert not json.loads((root / "reports" / MONDAYS[-1] / "report.json").read_text())["draft"]
