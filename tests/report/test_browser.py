"""The brief in Chromium, opened from disk."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.report.reports import event, published, report, revenue, rival

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
QUOTE = "Brill cut the price of its Pro plan to $40 a seat."
WORDS_ON_SCREEN = """() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
    let words = 0;
    while (texts.nextNode()) {
        range.selectNode(texts.currentNode);
        if (range.getBoundingClientRect().top >= innerHeight) continue;
        words += texts.currentNode.data.match(/\\S+/g)?.length ?? 0;
    }
    return words;
}"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium or Chrome is on PATH")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    headline = (
        "Acme launches anvil number {}, which it says is the lightest that any maker has ever put on sale"
    )
    launches = [event("Acme", headline.format(number), score=2) for number in range(60)]
    cut = event(
        "Brill", "Brill cuts prices", quote=QUOTE, title="A long title " * 200, type="pricing", score=1
    )
    brief = report(
        rival("Acme", *launches, tier=1, figures=revenue(4e6, 3e6, 2e6, novelty="new")),
        rival("Brill", cut, event("Brill", "Brill launches a tool")),
        rival("Corvo", event("Corvo", "Corvo raises prices", type="pricing"), tier=3),
        rival("Dunlin", status="failed", problems=("https://feeds.example/" + "x" * 200,)),
    )
    return published(tmp_path_factory.mktemp("workspace"), brief)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def open_page(browser):
    """Opens a file, and fails the test if any page asks for more than a file or logs an error."""
    faults, pages = [], []

    def opened(path, **options):
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []


def test_a_reader_filters_the_moves_and_follows_a_citation_to_its_highlight(open_page, folder):
    page = open_page(folder / "brief.html")
    moves = page.locator("#moves > li:visible")
    page.locator("#others").get_by_role("link", name="more").click()
    expect(page.get_by_label("Type")).to_have_value("product")
    expect(moves).to_have_count(61)

    page.get_by_label("Type").select_option("Pricing")
    expect(moves).to_have_count(2)
    page.get_by_label("Tier").select_option("3")
    expect(moves).to_contain_text(["Corvo raises prices"])
    page.get_by_label("Tier").select_option("All")
    page.get_by_label("Competitor").select_option("Brill")
    expect(page.get_by_role("status")).to_have_text("1 of 63 shown")

    moves.get_by_role("link", name="news.example").click()
    expect(page.locator("mark:target")).to_have_text(QUOTE)
    expect(page.locator("mark:target")).to_be_in_viewport()
    page.go_back()
    expect(moves).to_have_count(1)


def test_with_scripts_off_the_whole_list_shows_and_citations_work(open_page, folder):
    page = open_page(folder / "events.html", java_script_enabled=False)
    expect(page.locator("#moves > li:visible")).to_have_count(63)
    expect(page.get_by_label("Type")).to_be_hidden()
    page.locator("[data-competitor=brill][data-type=pricing]").get_by_role(
        "link", name="news.example"
    ).click()
    expect(page.locator("mark:target")).to_have_text(QUOTE)


def test_the_first_screen_is_at_most_400_words(open_page, folder):
    page = open_page(folder / "brief.html", viewport={"width": 1920, "height": 1080})
    assert 100 < page.evaluate(WORDS_ON_SCREEN) <= 400


def test_no_page_scrolls_sideways_on_a_phone(open_page, folder):
    page = open_page(folder / "brief.html", viewport={"width": 340, "height": 700})
    for path in (*folder.glob("*.html"), folder / "dossiers/acme.html", folder.parent / "index.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path
