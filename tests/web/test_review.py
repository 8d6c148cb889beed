"""Reviewing a brief: each action, its undo, and two people at once."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from rivalbrief.domain.scope import digest
from rivalbrief.pipeline.run_corrections import corrected_brief
from rivalbrief.workspace.folder import Workspace
from tests.support.servers import Response, Server
from tests.support.team import DEAL, FUNDING, HIRE, LAUNCH, TITLES, WEEK_1, WEEK_2, Team, article
from tests.support.webapp import PHONE, running_app, signed_in_client, signed_in_page

REVIEW = f"/review/{WEEK_1}"
ADVICE = "Five tips from Northwind for a tidier market stall"
MARKUP = "<img src=x onerror=alert(1)> & </textarea><b>bold</b>"


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    team = Team(tmp_path_factory.mktemp("drafted"))
    team.set(output__formats=["md"])
    advice = article("Northwind has five tips for keeping a market stall tidy in winter.", title=ADVICE)
    team.archive(*map(article, (FUNDING, LAUNCH, DEAL, HIRE)), advice)
    team.run(draft=True)
    return team.root


@pytest.fixture
def team(drafted, tmp_path):
    team = Team(tmp_path)
    shutil.copytree(drafted, tmp_path, dirs_exist_ok=True)
    return team


@pytest.fixture(autouse=True)
def no_publishing(request, monkeypatch):
    """Spares the tests that are not about publishing its processes."""
    if "publish" not in request.node.name:
        monkeypatch.setattr("rivalbrief.web.publisher.unpublished_dates", lambda workspace: [])


def report(team):
    return corrected_brief(Workspace.open(team.root), date.fromisoformat(WEEK_1)).report


def event(team, lead):
    return next((event for event in report(team).events if event.evidence[0].title == TITLES[lead]), None)


def move(page, lead):
    return page.locator("li.move", has_text=lead)


def done(page, message):
    expect(page.get_by_role("status")).to_contain_text(message)


def test_every_action_works_and_undoes_without_javascript_on_a_phone(team, app, browser):
    before = report(team)
    with signed_in_page(browser, app, java_script_enabled=False, viewport=PHONE) as page:
        launch = move(page, LAUNCH)
        launch.get_by_text("Comment", exact=True).click()
        launch.get_by_label("What does this mean").fill("Ours ships in May.")
        launch.get_by_role("button", name="Save").click()
        done(page, "Saved the comment")
        launch.get_by_text("Change type").click()
        launch.get_by_role("button", name="Pricing").click()
        done(page, "under Pricing")
        launch.get_by_role("button", name="Pin to top").click()
        done(page, "Pinned")
        launch.get_by_role("button", name="Move down").click()
        done(page, "is number 2")
        changed = event(team, LAUNCH)
        assert (changed.comment, changed.type, report(team).top[1]) == (
            "Ours ships in May.",
            "pricing",
            changed.id,
        )

        launch.get_by_role("button", name="Drop").click()
        done(page, "Dropped")
        assert event(team, LAUNCH) is None
        page.get_by_role("button", name="Restore").click()
        done(page, "Undone")
        assert event(team, LAUNCH) == changed

        launch.get_by_role("link", name="Merge").click()
        page.locator("li", has_text=TITLES[FUNDING]).get_by_role("button").click()
        done(page, "Merged")
        assert LAUNCH in [fact.evidence.quote for fact in event(team, FUNDING).facts]
        for left in (4, 3, 2, 1, 0):
            page.locator("#changes button").first.click()
            expect(page.locator("#changes li")).to_have_count(left)
    assert report(team) == before


def test_keys_act_in_order_and_keep_the_focus_and_unsaved_words(team, page):
    first, second, third, *_ = page.locator("li.move").evaluate_all("moves => moves.map(move => move.id)")
    page.keyboard.type("iA busy week, and unfinished")
    page.keyboard.press("Escape")
    page.keyboard.type("jdd")
    expect(page.locator("#dropped li")).to_have_count(2)
    expect(page.locator(f"#{third}")).to_be_focused()
    page.keyboard.type("u")
    expect(page.locator(f"#{second}")).to_be_focused()
    page.keyboard.type("cdrop and pin are only words here")
    page.keyboard.press("Control+Enter")
    done(page, "Saved the comment")
    expect(page.locator(f"#{second}")).to_be_focused()
    comments = {f"move-{event.id}": event.comment for event in report(team).events}
    assert first not in comments and third in comments
    assert comments[second] == "drop and pin are only words here"
    page.keyboard.type("i")
    page.keyboard.press("Control+Enter")
    done(page, "Saved the introduction")
    assert report(team).intro == "A busy week, and unfinished"


def test_u_takes_back_my_actions_in_turn_and_leaves_a_colleagues(team, page, client):
    before = report(team)
    page.keyboard.type("jdjp")
    done(page, "Pinned")
    page.get_by_role("button", name="Close this message").click()
    client.post(f"{REVIEW}/intro", data={"text": "Theirs", "seen": digest("")}).raise_for_status()
    page.keyboard.type("uu")
    expect(page.locator("#dropped")).to_have_count(0)
    page.get_by_role("button", name="Take that back").click()
    done(page, "Done again")
    expect(page.locator("#dropped li")).to_have_count(1)
    page.keyboard.type("uu")
    done(page, "Nothing that you did")
    assert report(team) == before.model_copy(update={"intro": "Theirs"})


def test_a_stale_comment_is_kept_and_replaces_nothing_until_it_is_saved_again(team, page, client):
    deal, path = move(page, DEAL), f"{REVIEW}/moves/{event(team, DEAL).id}/note"
    deal.get_by_text("Comment", exact=True).click()
    page.keyboard.type("Mine")
    client.post(path, data={"text": "Theirs", "seen": digest("")}).raise_for_status()
    move(page, HIRE).get_by_role("button", name="Drop").click()  # the page is renewed under the open form
    done(page, "Dropped")
    deal.get_by_role("button", name="Save").click()
    expect(deal.get_by_role("alert")).to_contain_text("somebody else changed this comment to “Theirs”")
    expect(deal.get_by_label("What does this mean")).to_have_value("Mine")
    assert event(team, DEAL).comment == "Theirs"
    deal.get_by_role("button", name="Save").click()
    done(page, "Saved the comment")
    assert event(team, DEAL).comment == "Mine"


def test_of_many_changes_at_once_each_is_recorded_or_refused(team, client):
    ids = [event.id for event in report(team).events]
    forms = [(f"moves/{move_id}/note", f"On {move_id}") for move_id in ids] + [("intro", "A"), ("intro", "B")]

    def save(form):
        fields = {"text": form[1], "seen": digest("")}
        return client.post(f"{REVIEW}/{form[0]}", data=fields, follow_redirects=False).status_code

    with ThreadPoolExecutor(len(forms)) as pool:
        *notes, intro_a, intro_b = pool.map(save, forms)
    assert set(notes) == {303} and sorted([intro_a, intro_b]) == [303, 400]
    assert [event.comment for event in report(team).events] == [f"On {move_id}" for move_id in ids]
    assert report(team).intro == ("A" if intro_a == 303 else "B")


def test_words_for_a_move_that_was_just_dropped_are_handed_back(team, client):
    hire = event(team, HIRE)
    client.post(f"{REVIEW}/moves/{hire.id}/drop")
    response = client.post(f"{REVIEW}/moves/{hire.id}/reword", data={"text": "A new CFO"})
    problem = re.search(r'<p class="problem"[^>]*>(.*?)</p>', response.text)[1]
    assert "A new CFO" in problem and hire.id not in problem and "rivalbrief" not in problem


def test_peoples_words_stay_text(team, page, client):
    deal = event(team, DEAL)
    for action, seen in [
        ("intro", ""),
        (f"moves/{deal.id}/note", ""),
        (f"moves/{deal.id}/reword", deal.headline),
    ]:
        client.post(f"{REVIEW}/{action}", data={"text": MARKUP, "seen": digest(seen)}).raise_for_status()
    for ending in ("", f"/moves/{deal.id}/merge", "/email", f"/mutes?kind={quote(MARKUP)}"):
        page.goto(REVIEW + ending)
        assert MARKUP in page.locator("body").inner_text()
        assert page.locator("img").count() == 0


def test_a_tip_joins_the_draft_and_can_be_told_apart_once_dropped(team, page, client):
    client.post("/tips", data={"sender": "Ann", "text": "Contoso is closing in Leeds."}).raise_for_status()
    page.reload()
    expect(page.locator("#field")).to_contain_text("Ann Unconfirmed")
    page.locator("#field").get_by_role("button", name="Drop").click()
    page.locator("#dropped li", has_text="Leeds").get_by_role("button", name="Restore").click()
    expect(page.locator("#field")).to_contain_text("Leeds")


def test_a_set_aside_article_is_promoted_and_shown(team, page):
    page.get_by_role("link", name="Set aside").click()
    page.locator(".asides li", has_text=ADVICE).get_by_role("button").click()
    done(page, "Added")
    expect(page.locator("li.move:target")).to_contain_text("tips")
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    done(page, "Undone")
    assert len(report(team).events) == 4


def test_an_article_is_added_by_address_and_a_bad_address_is_kept(team, client):
    lead = "Fabrikam today launched Compass, a route planner for couriers in harbour towns."
    html = (
        '<html><head><title>Fabrikam launches Compass</title><meta property="article:published_time" '
        f'content="2026-03-05"></head><body><article><p>{lead}</p>{"<p>It is sold by the month.</p>" * 9}'
    )
    refused = client.post(f"{REVIEW}/articles", data={"rival": "Fabrikam", "address": "compass launch"})
    assert refused.status_code == 400 and 'value="compass launch"' in refused.text
    cited = client.post(f"{REVIEW}/articles", data={"rival": "Fabrikam", "address": article(HIRE)["url"]})
    assert "which is in the brief" in cited.text
    with Server(lambda request: Response(html, headers={"Content-Type": "text/html"})) as site:
        added = client.post(
            f"{REVIEW}/articles", data={"rival": "Fabrikam", "address": f"{site.url}/compass"}
        )
    assert added.url.path == REVIEW and "Compass" in added.text
    assert len(report(team).events) == 5


def test_a_mute_is_tried_first_and_can_be_lifted(team, page):
    webinar = "Join Northwind's webinar on card payments for market stalls"
    text = "Northwind will host a webinar on card payments for market stalls on 20 March."
    team.archive(article(text, title=webinar), name="more.jsonl")
    assert team.cli("edit", WEEK_1, "add", "Northwind", article(text, title=webinar)["url"]).exit_code == 0
    team.write("rivalbrief.toml", "# Ours\n" + (team.root / "rivalbrief.toml").read_text())
    page.goto(f"{REVIEW}/mutes")
    page.get_by_label("The kind of story").fill("webinars")
    page.keyboard.press("Enter")
    expect(page.locator("#trial h2")).to_contain_text("would have hidden 1 of 5 moves")
    assert Workspace.open(team.root).settings.company.mute == ()
    page.get_by_label("Drop from this draft").check()
    page.get_by_role("button", name="Mute “webinars”").click()
    done(page, "Dropped 1 move from this one. Restore to this brief")
    assert Workspace.open(team.root).settings.company.mute == ("webinars",) and len(report(team).events) == 4
    page.get_by_role("button", name="Unmute").click()
    done(page, "Unmuted")
    assert Workspace.open(team.root).settings.company.mute == ()
    assert (team.root / "rivalbrief.toml").read_text().startswith("# Ours\n")


def test_a_failure_to_publish_is_shown_and_can_be_made_good(team, page):
    broken = team.write("templates/brief.html.j2", "{{ no_such_thing }}")
    move(page, HIRE).get_by_role("button", name="Drop").click()
    expect(page.locator("#publishing")).to_contain_text("no_such_thing", timeout=90_000)
    assert event(team, HIRE) is None and "Dana Reyes" in team.read()
    broken.unlink()
    page.get_by_role("button", name="Try again").click()
    done(page, "Trying again")
    while page.request.get("/publishing").json()["busy"]:
        page.wait_for_timeout(200)
    expect(page.locator("#publishing")).to_be_hidden()
    assert "Dana Reyes" not in team.read()


def test_a_change_is_published_before_the_server_stops(team):
    with running_app(team.root) as server, signed_in_client(server) as client:
        client.post(f"{REVIEW}/intro", data={"text": "A busy week.", "seen": digest("")})
    assert "A busy week." in team.read()


def test_earlier_briefs_are_reached_from_the_newest(team, page):
    team.run(WEEK_2, draft=True)
    page.goto("/")
    expect(page.locator("main")).to_contain_text("This brief has no moves")
    page.get_by_text("Other briefs").click()
    page.get_by_role("link", name="9 Mar 2026").click()
    expect(move(page, DEAL)).to_be_visible()
    assert page.goto("/review/2026-03-10").status == 404
