"""The feature comparison: its cells, corrections, moves, pages and the agent's search."""

import csv
import json

import pytest

from rivalbrief.classify.product_features import FeatureMatcher, stance
from rivalbrief.research.features.cells import WE
from rivalbrief.text.names import COMPANY
from rivalbrief.workspace.folder import Workspace
from tests.support.model import ModelServer
from tests.support.news import item, rss
from tests.support.sites import Site
from tests.support.tavily import TavilyServer, result
from tests.support.team import FUNDING, WEEK_1, WEEK_2, Team, article, of

FEATURES = ["single sign-on", "audit log", "phone support", "webhooks", "mobile app", "HIPAA"]
PRO = ["Everything in Starter, plus:", "SAML", "Webhooks (coming soon)", "No phone support"]


def pricing(starter=("iOS and Android apps", "Email support", "Receipts"), pro=PRO):
    def card(name, price, lines):
        items = "".join(f"<li>{line}</li>" for line in lines)
        return f"<section><h2>{name}</h2><p>${price} per user per month</p><ul>{items}</ul></section>"

    opening = "<h1>Pricing</h1><p>Take payments at the stall, in the shop and on the road, all year.</p>"
    return f"<html><body><main>{opening}{card('Pro', 30, pro)}{card('Starter', 9, starter)}</main>"


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path)
    team.set(company__name="Waypost", company__features=FEATURES)
    team.write("competitors.csv", "name,tier,domain\nNorthwind,1,northwind.example\nContoso,2,\n")
    team.write("data/pages/northwind/pricing-2026-02-02.html", pricing())
    team.archive(article(FUNDING))
    return team


def cells(team, *arguments, company="Northwind"):
    ended = team.cli("compare", "--as-of", WEEK_2, "--json", *arguments)
    assert ended.exit_code == 0, ended.output
    return {cell["feature"]: cell for cell in json.loads(ended.stdout) if cell["competitor"] == company}


def verdicts(found):
    return [f"{cell['status']} {cell['plan']}".strip() for cell in found.values()]


def post(title, text, published="2026-03-11"):
    return article(text, published, title=title, url=f"https://northwind.example/blog/{len(title)}")


def published(team, path="comparisons/all/brief.md"):
    return (team.root / "reports" / path).read_text("utf-8")


@pytest.mark.parametrize("settings", [{}, {"embeddings__model": "none"}])
def test_plans_are_matched_by_meaning_and_a_promise_or_silence_is_unknown(team, settings):
    team.set(**settings)
    found = cells(team)
    assert verdicts(found) == ["yes Pro", "unknown", "no", "unknown", "yes Starter", "unknown"]
    cited = [found["single sign-on"][key] for key in ("quote", "url", "seen")]
    assert cited == ["SAML", "data/pages/northwind/pricing-2026-02-02.html", "2026-02-02"]
    assert "Nothing was found on Contoso" in published(team)
    assert "comparisons/all/brief.html" in published(team, "index.html")


def test_the_cheapest_plan_is_named_and_a_cheap_plans_lack_is_no_no(team):
    page = pricing(["SSO", "No audit log", "Receipts"])
    team.write("data/pages/northwind/pricing-2026-02-09.html", page)
    assert verdicts(cells(team))[:2] == ["yes Starter", "unknown"]


def test_posts_notes_and_our_profile_give_cells_but_tutorials_tips_and_others_news_do_not(team):
    team.set(company__profile="We offer webhooks. We have no mobile app.")
    team.archive(
        post("Product news", "Audit logs are now available on the Pro plan."),
        post("Why clinics need HIPAA", "Many vendors offer HIPAA compliance."),
        post("Around the industry this week", "Tailspin now supports webhooks."),
        post("Later", "Northwind now supports webhooks.", WEEK_2),
    )
    team.write("notes/contoso.md", "They have no SSO.\n\nDoes Contoso have webhooks?")
    team.write("notes/tips/a.txt", "From: Bo\n\nContoso has an audit log.")
    assert verdicts(cells(team)) == ["yes Pro", "yes Pro", "no", "unknown", "yes Starter", "unknown"]
    assert verdicts(cells(team, company="Contoso")) == ["no", *["unknown"] * 5]
    assert verdicts(cells(team, company="Waypost"))[3:5] == ["yes", "no"]


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ("We do not support single sign-on.", "no"),
        ("We now support webhooks, but not SSO.", "no"),
        ("We do not support SSO with Okta yet.", "unknown"),
        ("We do not offer SSO on monthly contracts.", "unknown"),
        ("We have added SSO to our roadmap.", "unknown"),
        ("Introducing SSO: sign up for the waitlist today.", "unknown"),
    ],
)
def test_a_limited_lack_and_a_promise_decide_nothing(sentence, status):
    text = WE.sub(COMPANY, sentence)
    assert stance(text, FeatureMatcher("single sign-on", None).find(text), is_line=False) == status


def test_they_in_a_note_on_a_buyer_is_not_the_rival(team):
    team.write("notes/call-with-fabrikam.md", "Fabrikam is trying Contoso. They have no SSO.")
    assert cells(team, company="Contoso")["single sign-on"]["status"] == "unknown"


def test_a_watched_page_is_fetched_and_one_that_fails_is_a_gap(team):
    with Site() as site:
        site.pages["/pricing"] = pricing()
        team.write("competitors.csv", f"name,pages\nContoso,{site.url}/pricing\nTailspin,{site.url}/gone\n")
        team.set(sources__seconds_between_requests=0)
        assert cells(team, "Contoso", company="Contoso")["single sign-on"]["url"] == f"{site.url}/pricing"
        ended = team.cli("compare", "--as-of", WEEK_2)
    assert ended.exit_code == 3
    assert "**Gap:** Tailspin" in published(team)
    assert "Tailspin" not in published(team, "comparisons/vs-contoso/brief.md")


def test_a_correction_reaches_the_published_pages_and_outlasts_runs_and_a_rename(team):
    team.run()
    correction = ["--set", "Single Sign-On", "yes", "--plan", "Max", "--why", "=Seen in their demo"]
    assert team.cli("compare", "northwind", *correction).exit_code == 0
    assert "Yes, Max" in published(team)
    assert "Yes, Max" in published(team, "battlecards/northwind/brief.md")
    rows = list(
        csv.DictReader(published(team, "comparisons/all/comparison.csv").lstrip("\ufeff").splitlines())
    )
    assert "'=Seen in their demo" in [row["quote"] for row in rows]

    team.write("competitors.csv", "name,aliases,tier\nNorthgale,Northwind,1\n")
    team.run(WEEK_2)
    assert "Yes, Max" in published(team)
    assert team.cli("compare", "Northgale", "--unset", "single sign-on").exit_code == 0
    assert "Yes, Pro" in published(team)
    assert "Yes, Max" not in published(team)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Northwind", "--set", "audit logg", "yes"], "Did you mean audit log?"),
        (["Northwind", "--set", "audit log", "maybe"], "yes, no or unknown"),
        (["us", "--set", "audit log", "no", "--plan", "Pro"], "Only a yes has a plan"),
        (["us", "--set", "audit log", "no", "--url", "javascript:alert(1)"], "web address"),
        (["Northwind", "--unset", "audit log"], "was not corrected"),
        (["--set", "audit log", "yes"], "Name the one competitor"),
        (["Nortwind"], "Northwind"),
    ],
)
def test_bad_input_is_refused_with_its_remedy(team, arguments, message):
    ended = team.cli("compare", *arguments)
    assert (ended.exit_code, message in ended.output) == (2, True), ended.output


def test_a_cell_that_a_post_changes_is_one_move_once_and_a_drop_takes_it_back(team):
    text = "We fixed a typo in the footer. You can now enable audit logs from your settings."
    with Site() as site:
        site.pages["/feed"] = rss(
            "Blog", item("Small fixes in March", "https://northwind.example/m", text, "2026-03-04")
        )
        team.write("competitors.csv", f"name,domain,feeds\nNorthwind,northwind.example,{site.url}/feed\n")
        team.set(sources__seconds_between_requests=0, sources__follow_links=False)
        [move] = [event for event in of(team.run()).events if "northwind.example" in event.evidence[0].url]
        assert (move.type, "audit logs" in team.read()) == ("product", True)
        assert "audit logs" in published(team)
        assert not of(team.run(WEEK_2)).events
        assert team.cli("edit", WEEK_1, "drop", move.id).exit_code == 0
        assert "audit logs" not in published(team)
        assert cells(team)["audit log"]["status"] == "unknown"


@pytest.mark.parametrize(
    ("line", "kind"),
    [("Audit trail", "product"), ("Audit trail (coming soon)", "other"), ("Stickers", "other")],
)
def test_a_pricing_pages_new_feature_is_the_page_watchs_one_move(team, line, kind):
    team.write("data/pages/northwind/pricing-2026-03-05.html", pricing(pro=[*PRO, line]))
    assert [event.type for event in of(team.run()).events if event.type != "funding"] == [kind]


def test_without_features_those_that_pages_share_are_proposed_and_not_saved(team):
    team.set(company__features=[])
    team.write(
        "data/pages/contoso/pricing-2026-02-02.html", pricing(["Mobile app", "Fax"], ["SSO", "Stickers"])
    )
    assert set(cells(team)) in (
        {sso, app} for sso in ("SAML", "SSO") for app in ("Mobile app", "iOS and Android apps")
    )
    assert "features = [" in team.cli("compare", "--as-of", WEEK_2).output
    assert not Workspace.open(team.root).settings.company.features


def test_the_agent_searches_for_unknown_cells_and_what_passes_the_checks_is_kept(team):
    kept = "Northwind keeps an audit log of every change that an administrator makes."
    promised = "Northwind plans to add an audit log for HIPAA next year."

    def comparer(call):
        if call.turn == 0:
            return [("search_news", {"query": "audit log"})]
        answers = [("audit log", call.number(kept)), ("HIPAA", call.number(promised)), ("webhooks", 77)]
        return {"cells": [{"feature": name, "passage": number, "status": "yes"} for name, number in answers]}

    with ModelServer(comparer=comparer) as model, TavilyServer() as tavily:
        tavily.answer = [
            result("https://news.example/log", "Inside Northwind's audit log", kept, "2026-03-04"),
            result("https://news.example/plans", "Northwind's audit plans", promised, "2026-03-04"),
        ]
        team.use_model(model)
        team.use_tavily(tavily)
        found = cells(team, "Northwind")
        assert "single sign-on" not in model.of("comparer")[0].question
        assert "audit log" in repr([request.body for request in tavily.requests])
    assert verdicts(found) == ["yes Pro", "yes", "no", "unknown", "yes Starter", "unknown"]
    team.write(".env", "")
    assert cells(team)["audit log"]["quote"] == kept
