"""The week's agent: what it looks up across rivals, and how that reaches the reader."""

import json
import threading

import pytest

from rivalbrief.stories.ranking import score
from tests.support import model as scripted
from tests.support.model import finding, finish, tasks
from tests.support.tavily import failure, result
from tests.support.team import BODY, DEAL, FUNDING, HIRE, LAUNCH, PRICE, WEEK_1, WEEK_2, article, of, statuses

NOTE = "Fourteen of our customers run their tills on Tailspin."
TILLS = "Fabrikam today launched Counter, a till for small shops."


@pytest.fixture(autouse=True)
def us(team, model):
    team.set(company__name="Adatum", company__profile="We sell card readers to shops.")


def test_by_default_only_tier_one_and_open_questions_get_an_agent(team, model):
    team.watch("Northwind,1", "Contoso,2", "Fabrikam,2", "Woodgrove,2")
    team.write("notes/fabrikam.md", "Will Fabrikam sell in Canada?")
    team.archive(article(FUNDING), article(DEAL), article(HIRE))
    assert statuses(team.run()) == ["news", "news", "news", "quiet"]
    assert {call.competitor for call in model.of("main")} == {"Northwind", "Fabrikam"}
    assert "Woodgrove" not in {call.competitor for call in model.calls}
    first, other = ([call for call in model.of("main") if not call.turn][place] for place in (0, 1))
    assert first.body["tools"] == other.body["tools"] and first.texts("system") == other.texts("system")


def test_a_note_and_a_row_that_the_agent_looks_up_are_checked_against_and_shown(team, model):
    team.archive(article(FUNDING), article(DEAL))
    team.export()
    team.write("notes/customers.md", f"# Dependencies\n\n- {NOTE}\n")
    on_deal = "Contoso will own the tills that 14 of our customers run on Tailspin."
    on_funding = "Northwind, which had revenue of $1,001,000 in 2023 Q2, can now outspend us."

    def editor(call):
        if not call.turn:
            page = {"competitor": "northwind", "offset": 8}
            return [("grep", {"pattern": "tailspin", "path": "/notes"}), ("market_rows", page)]
        note, row = call.number("Fourteen"), call.number("2023 Q2")
        readings = [
            {"move": call.move("Tailspin"), "so_what": on_deal, "action": "Call them.", "sources": [note]},
            {"move": call.move("$50"), "so_what": on_funding, "action": "Brief sales.", "sources": [row]},
        ]
        return scripted.editor(call) | {"top": [call.move("$50")], "readings": readings, "figures": [row]}

    def analyst(call):
        return {"findings": [scripted.analyst(call)["findings"][0] | {"weight": 1}]}

    model.scripts |= {"editor": editor, "analyst": analyst}
    report = team.run()
    [ground] = of(report, "Contoso").events[0].analysis.grounds
    assert (ground.source, ground.text) == ("notes/customers.md", NOTE) and not report.withheld
    assert [figure.period for figure in of(report).highlights] == ["2023 Q2"]
    for page in ("brief.md", "brief.html"):
        top, also = team.read(page).split("Also affects us")
        assert on_funding in top and "export.csv, row 3" in top
        assert on_deal in also and NOTE in also and "notes/customers.md" in also
    assert "Tailspin" in team.read("brief.md").split("## Other moves")[1]  # for outlines without the section
    assert NOTE in model.of("judge")[-1].question


def test_a_note_that_is_not_cited_supports_nothing(team, model):
    team.archive(article(DEAL))
    team.write("notes/customers.md", "Woodgrove runs its tills on Tailspin.")
    reading = {
        "move": 1,
        "so_what": "Contoso will own the tills of Woodgrove.",
        "action": "",
        "sources": [77],
    }
    model.scripts["editor"] = lambda call: scripted.editor(call) | {"readings": [reading]}
    assert [item.what for item in team.run().withheld] == ["analysis"]


def test_last_weeks_note_comes_first_among_the_weekly_ones(team, model):
    team.archive(article(FUNDING), article(LAUNCH, "2026-03-11"), article(DEAL, "2026-03-18"))
    team.run(WEEK_1)
    team.run(WEEK_2)
    model.scripts["editor"] = lambda call: (
        scripted.editor(call) if call.turn else [("grep", {"pattern": "Northwind"})]
    )
    team.run("2026-03-23")
    [found] = model.of("editor")[-1].results
    assert found.index(f"{WEEK_2}.md") < found.index(f"{WEEK_1}.md")


def test_analysts_sent_across_rivals_add_a_fact_and_a_move(team, model, web):
    team.archive(article(LAUNCH))
    later = {"price": article(PRICE), "till": article(TILLS, title="Fabrikam launches Counter")}
    web.answer = lambda query: [result(**found) for word, found in later.items() if word in query]
    together = threading.Barrier(2, timeout=30)

    def analyst(call):
        if LAUNCH not in call.question:
            together.wait()  # passes only if both are at work at once
        invented = [finding("Fabrikam is bankrupt, and has closed all of its shops.")] * (
            TILLS in call.question
        )
        return {"findings": scripted.analyst(call)["findings"] + invented}

    def editor(call):
        if not call.turn:
            searches = {"Northwind": "Breeze price", "Fabrikam": "new till", "Globex": "till"}
            return [("search_news", {"competitor": name, "query": query}) for name, query in searches.items()]
        if call.unsent:
            return tasks(call.unsent)
        price, counter = call.number("$29"), call.move("Counter")
        summary = [{"text": "Northwind launched Breeze at $29 a month.", "moves": [1]}]
        return {"additions": [{"move": 1, "facts": [price]}], "top": [counter, 1], "summary": summary}

    model.scripts |= {"analyst": analyst, "editor": editor}
    report = team.run()
    [launch], [counter] = of(report).events, of(report, "Fabrikam").events
    assert report.top == (counter.id, launch.id) and statuses(report) == ["news", "quiet", "news"]
    assert [fact.evidence.quote for fact in launch.facts] == [PRICE]
    assert report.summary[0].text == "Northwind launched Breeze at $29 a month."
    assert [item.what for item in report.withheld] == ["finding"] and "bankrupt" not in team.written()
    assert "Northwind Breeze price" in web.queries and not any("Globex" in query for query in web.queries)
    assert "company that we watch" in model.of("editor")[-1].results[2]
    assert not any(BODY in json.dumps(call.body) for call in model.of("editor"))
    assert report.usage.model_calls == len(model.calls)
    assert team.cli("verify", str(team.root / "reports" / WEEK_1)).exit_code == 0

    model.scripts |= {"analyst": scripted.analyst, "editor": scripted.editor}
    team.archive(article(LAUNCH), *later.values())
    assert not team.run(WEEK_2).events


def test_a_result_that_is_not_read_is_set_aside_and_a_failed_search_is_named(team, model, web):
    team.archive(article(LAUNCH))
    web.answer = lambda query: {
        "Northwind price": [result(**article(PRICE))],
        "Contoso price": failure(500),
    }.get(query, [])
    searches = [("search_news", {"competitor": name, "query": "price"}) for name in ("Northwind", "Contoso")]
    model.scripts["editor"] = lambda call: scripted.editor(call) if call.turn else searches
    report = team.run()
    assert [item.url for item in of(report).set_aside] == [article(PRICE)["url"]]
    assert any("follow-up search on Contoso" in warning for warning in report.warnings)


def test_a_search_lists_the_cited_articles_so_that_they_can_be_questioned(team, model, web):
    team.archive(article(LAUNCH))
    search = [("search_news", {"competitor": "Northwind", "query": "card reader"})]
    model.scripts["editor"] = lambda call: scripted.editor(call) if call.turn else search
    [event] = team.run().events
    [listing] = model.of("editor")[-1].texts("tool")
    assert f"to put a question to: /cited/{event.evidence[0].document}.md" in listing


def test_a_tier_that_the_team_keeps_fixed_is_not_searched_again(team, model, web):
    team.watch("Northwind,2", "Contoso,3")
    team.set(research__tier_order__3="fixed")
    team.archive(article(LAUNCH))
    search = [("search_news", {"competitor": "Contoso", "query": "price"})]
    model.scripts["editor"] = lambda call: scripted.editor(call) if call.turn else search
    team.run()
    assert sorted(web.queries) == ["Contoso news", "Northwind news"]


def test_code_keeps_one_place_and_says_so(team, model):
    names = ["Alder", "Birchway", "Cedarly", "Dunmore", "Elmsford", "Firlake", "Gorsely"]
    team.watch(*(f"{name}ix,2" for name in names))
    leads = [
        f"{name}ix has raised ${20 + place} million in a Series B round." for place, name in enumerate(names)
    ]
    team.archive(*(article(lead, title=lead.rstrip(".")) for lead in leads))
    model.scripts["analyst"] = lambda call: {
        "findings": [scripted.analyst(call)["findings"][0] | {"weight": 3}]
    }
    model.scripts["editor"] = lambda call: scripted.editor(call) | {"top": [7, 6, 5, 4, 3]}
    report = team.run()
    [call], headlines = model.of("editor"), {event.id: event.headline for event in report.events}
    assert [headlines[event_id] for event_id in report.top] == [
        call.moves[number] for number in (7, 6, 5, 4, 1)
    ]
    assert "Move 1 keeps a place" in call.question


@pytest.mark.parametrize(
    ("reply", "calls"), [("A fine week.", 2), (finish(top="first"), 2), ([("glob", {"pattern": "*"})], 3)]
)
def test_an_agent_without_a_result_leaves_codes_order_and_the_brief_says_so(team, model, reply, calls):
    team.archive(article(FUNDING))
    team.set(limits__agent_turns=3)
    model.scripts["editor"] = lambda call: reply
    report = team.run()
    assert [sentence.text for sentence in report.summary] == [FUNDING] and len(model.of("editor")) == calls
    assert "The order and the summary are code" in team.read("coverage.html")


def test_stories_that_an_agent_keeps_apart_are_not_merged(team, model):
    team.watch("Northwind,1")
    outages = [
        f"Northwind suffered an outage that took {part} offline for two hours."
        for part in ("Breeze", "its Breeze app")
    ]
    team.archive(article(outages[0], title="Northwind hit by outages", text=" ".join(outages)))
    model.scripts["analyst"] = lambda call: {
        "findings": [finding(quote, type="incident") | {"weight": 2} for quote in outages]
    }
    model.scripts["main"] = lambda call: (
        tasks(call.unsent) or finish(stories=[{"findings": [call.cite(quote)]} for quote in outages])
    )
    assert sorted(event.headline for event in team.run().events) == sorted(outages)


@pytest.mark.parametrize("weight", [1, 2])
def test_a_move_that_an_analyst_adds_is_muted_like_any_other(team, model, web, weight):
    team.archive(article(LAUNCH))
    team.set(company__mute=["executive appointments"])
    web.answer = lambda query: [result(**article(HIRE))] if "chief" in query else []
    search = [("search_news", {"competitor": "Fabrikam", "query": "new chief"})]
    model.scripts["editor"] = lambda call: (
        (tasks(call.unsent) or scripted.editor(call)) if call.turn else search
    )
    hired = {"findings": [finding(HIRE, type="leadership") | {"weight": weight}]}
    model.scripts["analyst"] = lambda call: hired if HIRE in call.question else scripted.analyst(call)
    report = team.run()
    if weight == 1:
        assert [event.competitor for event in report.events] == ["Northwind"]
        assert [move.event.headline for move in report.muted] == [HIRE]
    else:
        [hire] = of(report, "Fabrikam").events
        assert "ranks lower (you muted" in of(report, "Fabrikam").remarks[-1]
        assert hire.score < score(hire, of(report, "Fabrikam").tier) / 2
