"""From an empty folder to the first draft, in a browser, with no file edited."""

import re
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime

import pytest

from rivalbrief.workspace.folder import Workspace
from tests.support.news import item, rss
from tests.support.sites import Site, web_page
from tests.support.team import DEAL, FUNDING, HIRE, TITLES
from tests.support.webapp import PHONE, signed_in_client, signed_in_page

FEED_LINK = '<link rel="alternate" type="application/rss+xml" href="/news.rss">'


@pytest.fixture
def sites():
    published = format_datetime(datetime.now(UTC) - timedelta(2))
    with ExitStack() as stack:
        servers = []
        for news in (FUNDING, DEAL, HIRE):
            name = news.split()[0]
            head = f'{FEED_LINK}<meta property="og:site_name" content="{name}">'
            feed = rss(f"{name} news", item(TITLES[news], "/news/1", news, published))
            servers.append(stack.enter_context(Site({"/": web_page(name, "Hello", head), "/news.rss": feed})))
        yield servers


@pytest.mark.parametrize("scripts", [True, False], ids=["with JavaScript", "without"])
def test_three_addresses_lead_to_a_draft_though_the_tab_closes_and_a_feed_fails(
    browser, serve, tmp_path, sites, scripts
):
    root = tmp_path / "new"
    with signed_in_page(browser, serve(root), viewport=PHONE, java_script_enabled=scripts) as page:
        page.get_by_label("Our company").fill("Waypost")
        page.get_by_label("web addresses").fill("\n".join(site.url for site in sites))
        page.get_by_role("button", name="Look at their sites").click()
        assert page.get_by_label("Watch Fabrikam").is_checked()
        assert not (root / "reports").exists()
        del sites[2].pages["/news.rss"]
        page.get_by_role("button", name="Write the first brief").click()
        page.get_by_text("You can close this tab").wait_for()
        page.close()
        page = page.context.new_page()
        page.goto("/")
        page.wait_for_url(re.compile(str(date.today())), timeout=120_000)
        assert "$50" in page.inner_text("main")
        page.goto("/rivals?show=trouble")
        assert page.get_by_role("rowheader").all_inner_texts() == ["Fabrikam"]
    workspace = Workspace.open(root)
    assert (workspace.settings.company.name, workspace.settings.sources.search_feed) == ("Waypost", "")
    assert workspace.settings.delivery.hold
    assert [(rival.name, rival.tier) for rival in workspace.watchlist().competitors] == [
        ("Northwind", 1),
        ("Contoso", 1),
        ("Fabrikam", 1),
    ]
    assert (workspace.state / "briefs" / str(date.today()) / "draft").exists()


def test_briefs_are_held_even_if_the_profile_was_saved_first(serve, tmp_path):
    with signed_in_client(serve(tmp_path / "new")) as client:
        client.post("/settings/company", data={"name": "Waypost"})
        found = client.post("/start", data={"name": "Waypost", "text": "Orvane Labs"}).text
        assert "Orvane Labs</textarea>" in client.get(re.search(r'href="(/start\?.*?)"', found)[1]).text
    assert Workspace.open(tmp_path / "new").settings.delivery.hold
