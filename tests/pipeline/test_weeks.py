"""Windows, memory and state across weekly runs, with the local analyst."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest

import rivalbrief
from rivalbrief.research.assignment import Outcome
from tests.support.tavily import failure, result
from tests.support.team import (
    DEAL,
    FUNDING,
    HIRE,
    LAUNCH,
    WEEK_1,
    WEEK_2,
    WEEK_3,
    article,
    of,
    quotes,
    statuses,
)


def test_a_first_run_covers_the_seven_days_before_its_date(team):
    team.archive(article(FUNDING, "2026-03-02"), article(DEAL, "2026-03-01"), article(HIRE, WEEK_1))
    report = team.run()
    saved = json.loads(team.read("report.json"))
    assert isinstance(report, rivalbrief.Report) and quotes(report) == {FUNDING}
    assert (saved["format"], saved["analyst"]) == (1, "local")
    assert saved["window"] == {"start": "2026-03-02", "end": "2026-03-08"}
    assert quotes(team.run(WEEK_2)) == {HIRE}


def test_a_run_as_of_now_sees_today_and_does_not_repeat_it(team):
    today = date.today()
    team.archive(article(FUNDING, today.isoformat()))
    assert quotes(team.run(None)) == quotes(team.run(None)) == {FUNDING}
    assert not team.run(date.fromordinal(today.toordinal() + 1)).events


def test_the_same_date_gives_the_same_brief_even_after_a_later_one(team):
    team.archive(article(FUNDING), article(DEAL, "2026-03-10"))
    first = team.run()
    team.run(WEEK_2)
    assert team.run().competitors == first.competitors
    assert quotes(team.run(WEEK_2)) == {DEAL}


def test_a_headline_without_its_ticker_still_verifies(team):
    team.write("competitors.csv", "name,ticker\nNorthwind,NWND")
    team.archive(article(FUNDING, title="Northwind (NWND) closes $50M Series B"))
    assert team.run().events[0].headline == "Northwind closes $50M Series B"
    assert team.cli("verify", f"reports/{WEEK_1}").exit_code == 0


def test_a_skipped_monday_is_caught_up(team):
    team.archive(article(FUNDING), article(DEAL, "2026-03-10"))
    team.run()
    report = team.run(WEEK_3)
    assert (quotes(report), str(report.window.start)) == ({DEAL}, WEEK_1)


def test_since_widens_the_window(team):
    team.archive(article(FUNDING, "2026-01-15"))
    assert quotes(team.run(since="2026-01-01")) == {FUNDING}
    assert team.cli("run", "--as-of", WEEK_1, "--since", WEEK_1).exit_code == 2


def test_a_late_article_is_reported_once(team):
    team.archive(article(FUNDING))
    team.run()
    team.archive(article(DEAL, "2026-03-05"), article(HIRE, "2026-02-20"), name="late.jsonl")
    [event] = team.run(WEEK_2).events
    assert (event.competitor, event.late, str(event.date)) == ("Contoso", True, "2026-03-05")
    assert not team.run(WEEK_3).events


def test_an_on_demand_run_uses_up_nothing_and_repeats_what_was_told(team):
    team.archive(article(FUNDING), article(LAUNCH, "2026-03-10"))
    team.run()
    assert quotes(team.run(WEEK_2, "northwind")) == {FUNDING, LAUNCH}
    assert (team.root / "reports/on-demand/northwind" / WEEK_2 / "brief.html").is_file()
    assert quotes(team.run(WEEK_2)) == {LAUNCH}


def test_on_demand_works_off_the_watchlist_and_suggests_close_names(team):
    team.watch("Northwind,1")
    team.archive(article(DEAL))
    assert quotes(team.run(WEEK_1, "Contoso")) == {DEAL}
    assert "Did you mean Northwind?" in team.cli("run", "Nortwind", "--as-of", WEEK_1).output


def test_an_empty_search_is_quiet_and_a_dead_one_is_not(team, web):
    assert team.cli("run", "--as-of", WEEK_1).exit_code == 0
    assert {rival["status"] for rival in json.loads(team.read("report.json"))["competitors"]} == {"quiet"}
    web.answer = failure(500)
    dead = team.cli("run", "--as-of", WEEK_2)
    assert dead.exit_code == 3
    assert {rival["status"] for rival in json.loads(team.read("report.json", WEEK_2))["competitors"]} == {
        "failed"
    }
    assert "HTTP 500" in team.read(as_of=WEEK_2)
    assert "no news" not in (dead.output + team.written(f"reports/{WEEK_2}")).casefold()


def test_a_failed_competitor_reaches_back_over_its_gap(team, web):
    stories = [result(**article(lead)) for lead in (FUNDING, DEAL, HIRE)]
    web.answer = lambda query: failure(500) if "Contoso" in query else stories
    assert statuses(team.run()) == ["news", "failed", "news"]
    web.answer = stories
    report = team.run(WEEK_2)
    assert quotes(report) == {DEAL}
    assert (str(of(report, "Contoso").window.start), str(report.window.start)) == ("2026-03-02", WEEK_1)


def test_a_crash_in_one_competitor_costs_only_that_one(team, monkeypatch):
    from rivalbrief.research import competitor

    merge_events = competitor.merge_events
    monkeypatch.setattr(
        competitor,
        "merge_events",
        lambda who, *rest: 1 / 0 if who.name == "Contoso" else merge_events(who, *rest),
    )
    team.archive(article(FUNDING), article(DEAL), article(HIRE))
    report = team.run()
    assert (
        statuses(report) == ["news", "failed", "news"]
        and "ZeroDivisionError" in of(report, "Contoso").problems[0]
    )
    monkeypatch.undo()
    assert quotes(team.run(WEEK_2)) == {DEAL}


def test_with_no_source_there_is_no_brief(team):
    with pytest.raises(rivalbrief.InputError, match="no news source"):
        team.run()


def test_a_stale_archive_and_a_broken_line_are_named(team):
    team.write("data/news/news.jsonl", json.dumps(article(FUNDING)) + "\n{broken\n")
    assert quotes(team.run()) == {FUNDING}
    assert "news.jsonl, line 2" in team.read("coverage.html") and "Some limits applied" in team.read()
    assert any("newest article is from 2026-03-04" in warning for warning in team.run(WEEK_2).warnings)


def test_without_embeddings_the_coverage_says_keywords_alone(team):
    team.archive(article(FUNDING))
    team.set(embeddings__model="nobody/not-in-the-cache")
    assert quotes(team.run()) == {FUNDING}
    assert "keywords alone" in team.read("coverage.html")


def test_a_figure_is_news_once_and_again_when_restated(team):
    def novelties(as_of):
        return [
            (figure.period, figure.novelty, figure.restated_from)
            for figure in of(team.run(as_of)).figures
            if figure.novelty
        ]

    team.archive(article(DEAL))
    team.export()
    path = team.root / "data/market/export.csv"
    whole = path.read_text()
    path.write_text(whole.rpartition("\n")[0])
    assert novelties(WEEK_1) == []
    path.write_text(whole)
    assert novelties(WEEK_2) == [("2025 Q4", "new", None)]
    path.write_text(whole.replace("1010000", "990000"))
    assert novelties(WEEK_3) == [("2025 Q3", "restated", 1_010_000)]
    assert novelties("2026-03-30") == []


def test_a_figure_in_the_notes_is_never_shown_as_current(team):
    team.archive(article(FUNDING), article(LAUNCH, "2026-03-10"))
    team.export()
    team.run()
    (team.root / "data/market/export.csv").unlink()
    assert of(team.run(WEEK_2)).figures == ()
    team.export()
    assert all(figure.stale and not figure.novelty for figure in of(team.run("2026-12-21")).figures)


@pytest.mark.parametrize("harm", ["damaged", "newer"])
def test_bad_state_is_refused_and_left_untouched(team, harm):
    team.archive(article(FUNDING))
    team.run()
    path = team.root / ".rivalbrief/state.sqlite"
    if harm == "damaged":
        path.write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 3")
    before = path.read_bytes()
    refused = team.cli("run", "--as-of", WEEK_2)
    assert refused.exit_code == 2 and "state.sqlite" in refused.stderr and harm in refused.stderr
    assert path.read_bytes() == before


def test_an_unwritable_output_folder_loses_nothing(team):
    team.archive(article(FUNDING))
    blocker = team.write("reports", "a file where the folder should be")
    assert team.cli("run", "--as-of", WEEK_1).exit_code == 1
    blocker.unlink()
    assert quotes(team.run()) == {FUNDING}


def test_an_outcome_survives_json(team):
    team.archive(article(FUNDING))
    outcome = Outcome(report=of(team.run()))
    assert Outcome.model_validate_json(outcome.model_dump_json()) == outcome
