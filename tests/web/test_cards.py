"""The team's text for a battlecard, edited in the web app."""

import lxml.html
import pypdfium2
import pytest

from rivalbrief.workspace.folder import Workspace
from tests.support.quillon import AS_OF, pricing_page, stock
from tests.support.sites import Site, web_page
from tests.support.webapp import signed_in_client

ADDRESS, PATH = "/rivals/named/quillon/card", "notes/battlecards/quillon.md"
CARD = "reports/battlecards/quillon/brief.html"
TEXT = "## Why we lose\n- Their Pro plan is $30.\n\n## Why we win\n- Support."


@pytest.fixture
def quillon(team):
    stock(team).write(PATH, TEXT)
    team.run(AS_OF)
    return team


def form_on(page):
    return dict(lxml.html.fromstring(page.text).xpath("//main//form")[0].form_values())


def save(client, form, old, new):
    return client.post(ADDRESS, data=form | {"text": form["text"].replace(old, new).replace("\n", "\r\n")})


def test_the_reviewer_is_told_and_saving_refreshes_the_card(client, quillon):
    review = client.get(f"/review/{AS_OF}").text
    assert "now says $40" in review and ADDRESS in review
    page = client.get(ADDRESS)
    assert "now says $40" in page.text and "company.pricing_page" in page.text
    assert "Out of date" not in save(client, form_on(page), "$30", "$40 <today>").text
    card = (quillon.root / CARD).read_text("utf-8")
    assert "$40 &lt;today&gt;" in card and "Out of date" not in card and "Stenwick" in card
    assert "out of date" not in client.get(f"/review/{AS_OF}").text


def test_two_people_lose_nothing(client, quillon):
    form = form_on(client.get(ADDRESS))
    save(client, form, "$30", "$40")
    save(client, form, "Support.", "Support.\n- Set-up.")
    merged = TEXT.replace("$30", "$40") + "\n- Set-up.\n"
    assert (quillon.root / PATH).read_text() == merged
    refused = save(client, form, "$30", "$41")
    assert refused.status_code == 400 and "$41" in refused.text and "Set-up." in refused.text
    assert (quillon.root / PATH).read_text() == merged
    assert client.post(ADDRESS, data=form_on(refused)).status_code == 200
    assert (quillon.root / PATH).read_text() == merged.replace("$40", "$41")


def test_a_key_that_the_page_hides_stays_in_the_file(client, quillon):
    quillon.write(PATH, f"{TEXT}\n\nSee https://wiki.example/a?token=abcdef123456")
    page = client.get(ADDRESS)
    save(client, form_on(page), "$30", "$40")
    assert "abcdef123456" in (quillon.root / PATH).read_text()
    assert "abcdef123456" not in page.text + quillon.written("reports/battlecards")


@pytest.mark.parametrize("points", [3, 35])
def test_a_card_fits_one_printed_page_and_a_phone(browser, team, points):
    lines = [
        f"- Point {number}: we set a whole team up in a day, and a person answers the phone."
        for number in range(points)
    ]
    wide = "|" + " Responsiveness |" * 6 + "\n" + "|---" * 6 + "|\n" + "| Yes " * 6 + "|"
    stock(team).write(PATH, "\n".join([TEXT, *lines, "", wide]))
    team.run(AS_OF)
    with browser.new_page(viewport={"width": 360, "height": 700}) as page:
        page.goto((team.root / CARD).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert [len(pypdfium2.PdfDocument(page.pdf(format=paper))) for paper in ("A4", "Letter")] == [1, 1]


def test_the_first_run_proposes_our_pricing_page_and_settings_change_it(serve, tmp_path):
    home = web_page("Waypost", '<a href="/pricing">Pricing</a>')
    pages = {"/": home, "/pricing": pricing_page("$25"), "/plans": pricing_page("$26")}
    with Site(pages) as site, signed_in_client(serve(tmp_path)) as client:
        found = client.post("/start", data={"name": "Waypost", "site": site.url, "text": "Quillon"})
        client.post("/start/confirm", data=form_on(found))
        assert Workspace.open(tmp_path).settings.company.pricing_page == f"{site.url}/pricing"
        assert "Pro at $26" in client.post("/settings/prices", data={"page": f"{site.url}/plans"}).text
        assert client.post("/settings/prices", data={"page": f"{site.url}/gone"}).status_code == 400
        assert Workspace.open(tmp_path).settings.company.pricing_page == f"{site.url}/plans"
