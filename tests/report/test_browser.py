"""The brief in Chromium, opened from disk."""

import shutil

import pypdfium2
import pytest
from playwright.sync_api import expect, sync_playwright

from rivalbrief.domain.news import Analysis, Fact
from rivalbrief.domain.report import Sentence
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


@pytest.mark.parametrize("size", [(1280, 800), (390, 720)], ids=["desktop", "phone"])
@pytest.mark.parametrize("with_model", [True, False])
def test_the_first_screen_holds_the_summary_and_three_headlines(open_page, tmp_path, size, with_model):
    words = (
        "agrees to buy the largest maker of anvils in Europe for $1.2 billion, in a deal due to close in May"
    )
    reading = Analysis(so_what=words * 2, action=words)
    moves = [
        event(name, f"{name} {words}", analysis=reading) for name in ("Acme", "Brill", "Corvo", "Dunlin")
    ]
    facts = (Fact(headline=words, evidence=moves[0].evidence[0]),) * 3
    moves = [move.model_copy(update={"facts": facts, "stage": "rumoured"}) for move in moves]
    summary = [
        Sentence(text=f"It is said that {move.headline}." if with_model else move.headline, events=(move.id,))
        for move in moves[:3]
    ]
    brief = report(
        *(rival(move.competitor, move) for move in moves),
        rival("Egret", status="failed", problems=("HTTP 500",)),
        top=tuple(move.id for move in moves),
        summary=tuple(summary),
        warnings=("The export is old.",),
        company="Waypost",
    )
    page = open_page(
        published(tmp_path, brief) / "brief.html", viewport={"width": size[0], "height": size[1]}
    )
    for headline in page.locator("#top h3").all()[:3]:
        expect(headline).to_be_in_viewport(ratio=1)
    expect(page.locator("#summary")).to_have_count(int(with_model))
    if with_model:
        expect(page.locator("#summary p")).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_text("The export is old.")).not_to_be_in_viewport()
    if page.locator("#top label").first.is_visible():
        page.locator("#top label").first.click()
    expect(page.locator("#top blockquote").first).to_be_visible()


def on_paper(page):
    pages = pypdfium2.PdfDocument(page.pdf())
    return " ".join(" ".join(sheet.get_textpage().get_text_range() for sheet in pages).split())


def test_filters_apply_to_the_whole_page_say_when_nothing_matches_and_show_on_paper(open_page, folder):
    page = open_page(folder / "events.html")
    page.get_by_label("Tier").select_option("1")
    expect(page.locator("#numbers")).to_be_visible()
    page.get_by_label("Competitor").select_option("Corvo")
    expect(page.locator("#numbers")).to_be_hidden()
    assert "No moves match. Competitor: Corvo, Tier: 1." in on_paper(page)


def test_paper_has_the_sources_addresses_and_the_figure_tables(open_page, folder):
    brief = open_page(folder / "brief.html")
    expect(brief.locator("#addresses")).to_be_hidden()
    assert "Acme, 11 Mar: https://news.example/" in on_paper(brief)
    dossier = on_paper(open_page(folder / "dossiers/acme.html"))
    assert "2,000,000 USD export.csv, row 4" in dossier and "https://news.example/" in dossier


def test_the_index_finds_a_company_and_opens_its_dossier(open_page, folder):
    page = open_page(folder.parent / "index.html")
    page.get_by_label("Find a company").fill("nobody")
    expect(page.get_by_role("status")).to_have_text("No company matches.")
    page.get_by_label("Find a company").fill("DÚN")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Dunlin")
