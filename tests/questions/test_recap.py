import shutil
from datetime import date

import pytest

from rivalbrief.domain.scope import Window
from rivalbrief.pipeline.run_recap import period_name
from rivalbrief.store.reports import load_report
from rivalbrief.verify.audit import audit
from tests.support.quillon import AS_OF, state_of
from tests.support.team import article

QUARTER = ("--since", "2026-04-01", "--as-of", "2026-07-01")


def recap(team, *arguments, folder="reports/recaps/2026-Q2"):
    result = team.cli("recap", *arguments)
    assert result.exit_code == 0, result.output
    assert audit(team.root / folder).problems == []
    return load_report(team.root / folder), (team.root / folder / "brief.md").read_text("utf-8")


def headlines(report):
    events = {event.id: event for event in report.events}
    return [[events[event_id].headline for event_id in arc.events] for arc in report.recap.arcs]


def test_a_story_that_a_brief_told_leads_and_no_state_moves(quillon):
    quillon.run("2026-05-25")
    before = state_of(quillon)
    report, page = recap(quillon, *QUARTER)
    assert headlines(report)[0] == ["Quillon acquires Stenwick for $300 million"]
    assert ["Quillon opens Sydney office"] in headlines(report) and "outage" not in page
    assert "Pro: from $30 to $40 per user per month" in page
    assert "Revenue, 2026 Q2: **$10M**, +25.0% on 2025 Q2" in page
    assert state_of(quillon) == before
    assert (quillon.root / "reports/recaps/2026-Q2/brief.docx").is_file()
    assert "recaps/2026-Q2/brief.html" in (quillon.root / "reports/index.html").read_text("utf-8")


def test_a_story_told_in_two_weeks_is_one_arc_even_with_its_briefs_gone(team):
    team.watch("Quillon,1")
    agreed = "Quillon has agreed to acquire Stenwick for $300 million."
    done = "Quillon has completed its acquisition of Stenwick for $300 million."
    team.archive(
        article(agreed, "2026-05-06", title="Quillon to acquire Stenwick"),
        article(done, "2026-05-13", title="Quillon completes acquisition of Stenwick"),
    )
    team.run("2026-05-11")
    team.run("2026-05-18")
    shutil.rmtree(team.root / "reports/2026-05-11")
    report, _ = recap(
        team, "--since", "2026-05-04", "--as-of", "2026-05-18", folder="reports/recaps/2026-05-04_2026-05-17"
    )
    assert headlines(report) == [["Quillon to acquire Stenwick", "Quillon completes acquisition of Stenwick"]]


def test_what_the_team_dropped_stays_out(quillon):
    [event] = quillon.run("2026-05-25").events
    assert quillon.cli("edit", "2026-05-25", "drop", event.id).exit_code == 0
    assert "Stenwick" not in recap(quillon, "2026-Q2", "--as-of", AS_OF)[1]


def test_an_external_recap_holds_nothing_internal(quillon):
    leak = "Quillon has raised $90 million from Zanzibar Capital."
    quillon.archive(article(leak, "2026-05-19", title="Quillon raises $90 million"), name="internal/a.jsonl")
    assert len(quillon.run("2026-05-25").events) == 2
    _, page = recap(quillon, *QUARTER, "--audience", "external", folder="reports/external/recaps/2026-Q2")
    assert "Stenwick" in page and "Zanzibar" not in quillon.written("reports/external")


@pytest.mark.parametrize(
    ("reading", "printed"),
    [("Quillon is growing by purchase.", True), ("Quillon will spend $2 billion.", False)],
)
def test_a_models_direction_is_checked_and_labelled(quillon, model, reading, printed):
    model.scripts["recap"] = lambda call: {"headings": [{"moves": [1], "direction": reading}]}
    _, page = recap(quillon, *QUARTER)
    assert (f"(a model’s reading): {reading}" in page) is printed and (reading in page) is printed


@pytest.mark.parametrize(
    ("start", "end", "name"),
    [
        ("2026-05-01", "2026-05-31", "2026-05"),
        ("2026-01-01", "2026-12-31", "2026"),
        ("2026-07-01", "2026-12-31", "2026-H2"),
        ("2026-02-01", "2026-04-30", "2026-02-01_2026-04-30"),
    ],
)
def test_the_folder_is_named_after_the_period(start, end, name):
    assert period_name(Window(start=date.fromisoformat(start), end=date.fromisoformat(end))) == name


@pytest.mark.parametrize("arguments", [["soon"], ["2999-Q1"], ["2026-Q1", "--since", "2026-01-01"]])
def test_a_bad_period_is_refused(quillon, arguments):
    result = quillon.cli("recap", *arguments)
    assert result.exit_code == 2 and "period" in result.stderr


def test_a_recap_keeps_the_agents_order_and_prints_its_summary(quillon, model):
    quillon.write("notes/tarnwell.md", "Tarnwell writes our tests.")
    quillon.run("2026-05-25")
    opening = "Tarnwell launched Pilot, a coding agent."
    model.scripts["editor"] = lambda call: {
        "top": [call.move("Pilot"), call.move("Stenwick")],
        "summary": [{"text": opening, "moves": [call.move("Pilot")]}],
    }
    _, page = recap(
        quillon, "--since", "2026-04-01", "--as-of", AS_OF, folder="reports/recaps/2026-04-01_2026-08-16"
    )
    before, stories = page.split("## Top stories")
    assert opening in before and stories.index("Pilot") < stories.index("Stenwick")
    asked = model.of("editor")[-1]
    assert all(text in asked.question for text in ("a recap", "top move 1 on 2026-05-25", "writes our tests"))
    assert "grep" in asked.tools and "search_news" not in asked.tools
