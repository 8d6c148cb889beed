import shutil
from datetime import date

import pptx
import pytest

from rivalbrief.domain.scope import Window
from rivalbrief.pipeline.run_recap import period_name
from rivalbrief.store.reports import load_report
from rivalbrief.verify.audit import audit
from tests.privacy.planted import unzipped_text
from tests.support.quillon import AS_OF, state_of
from tests.support.team import FUNDING, LAUNCH, WEEK_1, article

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


WEEK = ("--since", "2026-03-02", "--as-of", WEEK_1)
PERIOD = "2026-03-02_2026-03-08"
FOLDER = f"reports/recaps/{PERIOD}"


def edit(team, name, *words):
    result = team.cli("edit", name, *words)
    assert result.exit_code == 0, result.output
    return result.output


def leads(team):
    return [arc.lead for arc in load_report(team.root / FOLDER).recap.arcs]


def in_every_format(team, text, folder=FOLDER):
    found = {
        text in unzipped_text((team.root / folder / f"brief.{ending}").read_bytes())
        for ending in ("html", "md", "docx", "pptx")
    }
    assert len(found) == 1
    return found.pop()


@pytest.fixture
def moves(team):
    team.watch("Northwind,1")
    team.archive(article(FUNDING), article(LAUNCH))
    top = team.run(WEEK_1).top
    recap(team, *WEEK, folder=FOLDER)
    return list(top)


def test_a_recap_follows_the_weekly_order_comments_and_restores(team, moves):
    assert leads(team) == moves
    edit(team, WEEK_1, "order", *moves[::-1])
    edit(team, WEEK_1, "note", moves[0], "Watch Leeds.")
    edit(team, WEEK_1, "intro", "A weekly hello.")
    assert leads(team) == moves[::-1] and in_every_format(team, "Watch Leeds.")
    recap(team, *WEEK, folder=FOLDER)
    assert leads(team) == moves[::-1] and not in_every_format(team, "A weekly hello.")
    edit(team, WEEK_1, "drop", moves[0])
    assert leads(team) == moves[1:]
    edit(team, WEEK_1, "undo")
    assert leads(team) == moves[::-1]


def test_a_recaps_own_edits_hold_and_touch_no_weekly_brief(team, moves):
    weekly = team.written(f"reports/{WEEK_1}")
    edit(team, PERIOD, "intro", "Dear board.")
    edit(team, PERIOD, "note", moves[0], "We will match it.")
    edit(team, PERIOD, "pin", moves[1])
    shutil.rmtree(team.root / FOLDER)
    edit(team, PERIOD, "reword", moves[1], "In plain words")
    recap(team, *WEEK, folder=FOLDER)
    assert all(in_every_format(team, text) for text in ("Dear board.", "We will match it.", "In plain words"))
    assert leads(team) == moves[::-1] and edit(team, PERIOD).startswith(moves[1])
    edit(team, PERIOD, "drop", moves[0])
    assert leads(team) == moves[1:]
    edit(team, PERIOD, "undo")
    assert leads(team) == moves[::-1]
    assert team.written(f"reports/{WEEK_1}") == weekly and "Dear board." not in team.run(WEEK_1).intro
    assert "no edit to undo" in team.cli("edit", WEEK_1, "undo").output
    assert "weekly brief" in team.cli("edit", PERIOD, "merge", *moves).output
    assert f"no recap of 2026-Q1. The newest are of {PERIOD}" in team.cli("edit", "2026-q1").output


def test_deals_are_told_in_money_by_rival_and_quarter_in_a_recap_and_an_answer(team):
    team.watch("Northwind,1")
    team.archive(article(FUNDING))
    team.write(
        "notes/deals.csv",
        "Opportunity,Close Date,Stage,Amount,Competitor,Loss Reason\n"
        "Alder,2025-08-01,Won,$90000,Northwind,\n"
        "Birch,2026-03-03,Lost,$60000,Northwind,Price\n"
        "Cedar,2026-03-04,Lost,$300000,Quillbase; Northwind,Reporting\n"
        "Damson,2026-03-05,Lost,$110000,Quillbase,Price\n"
        "Elder,2026-03-20,Lost,$5000,Quillbase,Price\n"
        "Fir,,Lost,$5000,Quillbase,Price\n",
    )
    report, page = recap(team, *WEEK, folder=FOLDER)
    assert "**Won 0, lost 3**. By value: lost **$470K**" in page and "Too few deals for a win rate" in page
    assert "| Quillbase (not watched) | 0 | 2 · $410K | too few |\n| Northwind | 0 | 2 · $360K |" in page
    assert "| 2025 Q4 | 0 | 0 |" in page and "| 2026 Q1 to 8 Mar | 0 | 3 · $470K |" in page
    assert "for want of a close date: 1 deal" in page and not in_every_format(team, "Cedar")
    assert report.recap.deals.quarters_by_rival["Northwind"]["2025 Q3"].won_value.text == "$90K"
    assert "| **Northwind** | Won 1 · $90K | – | Lost 2 · $360K |" in page
    slides = pptx.Presentation(team.root / FOLDER / "brief.pptx").slides
    assert "Our deals, by rival and quarter" in [slide.shapes.title.text for slide in slides]
    chart = next(shape.chart for slide in slides for shape in slide.shapes if shape.has_chart)
    assert [series.values for series in chart.series] == [(90_000, 0, 0), (0, 0, 470_000)]
    answer = team.cli("ask", "Who do we lose to most, and why?", "--as-of", WEEK_1).output
    assert answer.index("against Quillbase: won 0, lost 3") < answer.index("against Northwind")
    assert "rivals together: won 1, lost 4 (win rate 20%). By value: won $90K; lost $475K" in answer
    trend = team.cli(
        "ask", "How has our win rate against Northwind changed over time?", "--as-of", WEEK_1
    ).output
    assert "By quarter: 2025 Q3 won 1 · $90K, lost 0; 2026 Q1 won 0, lost 2 · $360K" in trend
    dated = team.cli("ask", "Who did we lose deals to in 2026?", "--as-of", WEEK_1).output
    assert "lost $470K" in dated and "for want of a close date: 1 of our deals" in dated
