"""Ways in which news could fall between two weeks, or a gap could pass for a quiet week."""

import json
import shutil

import pytest

from rivalbrief import RivalbriefError
from tests.support import model as scripted
from tests.support.servers import Response, Server
from tests.support.tavily import failure, result
from tests.support.team import DEAL, FUNDING, LAUNCH, WEEK_1, WEEK_2, WEEK_3, article, of, quotes, statuses


@pytest.mark.parametrize("later", [WEEK_1, WEEK_2])
def test_an_article_that_was_only_misquoted_is_read_again(team, model, later):
    team.archive(article(FUNDING))
    team.set(research__order="fixed")
    model.scripts["analyst"] = lambda call: {"findings": [scripted.finding("Northwind got a lot of money.")]}
    assert of(team.run()).status == "partial" and len(model.of("analyst")) == 2
    model.scripts["analyst"] = scripted.analyst
    assert quotes(team.run(later)) == {FUNDING}


def test_articles_past_the_limit_wait_behind_a_gap(team, model):
    team.archive(article(FUNDING), article(LAUNCH))
    team.set(research__order="fixed", research__max_articles=1)
    model.scripts["analyst"] = lambda call: Response(status=500)
    assert not team.run().complete
    model.scripts["analyst"] = scripted.analyst
    assert "research.max_articles: 1 less relevant article on Northwind" in team.run(WEEK_2).warnings[-1]
    team.set(research__max_articles=2)
    assert quotes(team.run(WEEK_2)) == {FUNDING, LAUNCH}


def test_a_competitor_that_no_source_covers_is_not_quiet(team):
    item = f"<item><title>Northwind closes $50M Series B</title><description>{FUNDING}</description>"
    item += "<link>https://northwind.example/b</link><pubDate>Wed, 04 Mar 2026 12:00:00 GMT</pubDate></item>"
    feed = f'<rss version="2.0"><channel><title>Northwind</title>{item}</channel></rss>'
    team.set(sources__follow_links=False, sources__seconds_between_requests=0)
    with Server(lambda request: Response(feed)) as site:
        team.write("competitors.csv", f"name,feeds\nNorthwind,{site.url}/rss\nContoso,")
        assert statuses(team.run()) == ["news", "failed"]
        assert "no source covers it" in of(team.run(WEEK_2), "Contoso").problems[0]


def test_a_web_article_that_is_listed_a_day_late_is_told_once(team, web):
    team.run()
    web.answer = [result(**article(FUNDING, "2026-03-08"))]
    assert [event.late for event in team.run(WEEK_2).events] == [True]
    assert not team.run(WEEK_3).events


def test_the_last_week_of_a_catch_up_has_a_search_of_its_own(team, web):
    team.watch("Northwind,2")
    team.run()
    team.run("2026-04-06")
    days = [(request.json["start_date"], request.json["end_date"]) for request in web.requests[1:]]
    assert days == [("2026-03-06", "2026-03-30"), ("2026-03-29", "2026-04-06")]


def test_a_lasting_gap_does_not_hold_the_window_open_for_ever(team, web):
    team.archive(article(FUNDING))
    web.answer = failure(500)
    team.run()
    team.run("2026-06-01")
    assert str(team.run("2026-06-08").window.start) == "2026-05-04"


def test_a_failed_rerun_keeps_the_good_brief(team, web):
    web.answer = [result(**article(FUNDING))]
    team.run()
    shutil.rmtree(team.root / ".rivalbrief/cache")
    web.answer = failure(401)
    with pytest.raises(RivalbriefError, match=r"has news on Northwind .* was kept"):
        team.run()
    assert "$50" in team.read()


def test_a_mended_brief_is_delivered_too(team, web):
    with Server(lambda request: Response()) as hook:
        team.env(RIVALBRIEF_DELIVERY_URLS=hook.url.replace("http", "json"))
        web.answer = failure(500)
        team.run()
        team.run()
        assert len(hook.requests) == 2  # the brief and its alert
        web.answer = [result(**article(FUNDING))]
        team.run()
        team.run()
    assert len(hook.requests) == 3 and "$50" in hook.requests[-1].json["message"]


def test_an_archive_that_stopped_raises_an_alert_despite_a_misdated_article(team):
    team.archive(article(FUNDING, "2025-01-01"), article(DEAL, "2062-01-01"))
    with Server(lambda request: Response()) as hook:
        team.env(RIVALBRIEF_ALERT_URLS=hook.url.replace("http", "json"))
        team.run()
    assert ["from 2025-01-01" in request.json["message"] for request in hook.requests] == [True]


def test_undated_results_are_counted(team, web):
    team.watch("Northwind,2")
    web.answer = [result(**article(FUNDING, None)), {"url": "https://news.example/unread", "content": " "}]
    assert team.run().warnings == ("Left out for want of a date: 1 article found for Northwind.",)


def test_mending_a_row_recovers_what_it_dropped(team):
    team.archive(article(FUNDING))
    team.write("competitors.csv", "name,exclude\nNorthwind,Harbor Capital")
    assert not team.run().events
    team.watch("Northwind,2")
    assert quotes(team.run(WEEK_2)) == {FUNDING}


@pytest.mark.parametrize("row", ["NORTHWIND,", "Northwind Payments,Northwind"])
def test_a_renamed_competitor_keeps_its_past(team, row):
    team.archive(article(FUNDING))
    team.run()
    team.write("competitors.csv", f"name,aliases\n{row}")
    [renamed] = team.run(WEEK_2).competitors
    assert [event.competitor for event in renamed.history] == [renamed.name] and not renamed.events


def test_an_external_brief_on_a_later_day_tells_its_whole_week(team):
    team.archive(article(FUNDING))
    team.run()
    assert quotes(team.run("2026-03-10", audience="external")) == {FUNDING}


def test_a_story_whose_file_became_internal_leaves_external_history(team):
    team.archive(article(FUNDING))
    team.archive(article(DEAL, "2026-03-10"), name="other.jsonl")
    team.run()
    (team.root / "data/news/internal").mkdir()
    (team.root / "data/news/news.jsonl").rename(team.root / "data/news/internal/news.jsonl")
    report = team.run(WEEK_2, audience="external")
    assert quotes(report) == {DEAL} and "$50" not in team.written("reports/external")
    assert "folder" not in json.loads((report.folder / "report.json").read_text("utf-8"))
