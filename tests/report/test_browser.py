"""The brief in Chromium, opened from disk."""

import shutil
from datetime import date, timedelta

import pypdfium2
import pytest
from playwright.sync_api import expect, sync_playwright

from rivalbrief.domain.news import Analysis, Fact
from rivalbrief.domain.report import Sentence
from rivalbrief.domain.scope import Window
from tests.report.reports import event, files, published, report, revenue, rival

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
    page.get_by_role("searchbox").fill("nobody")
    expect(page.get_by_role("status")).to_have_text("No move matches.")
    page.get_by_role("searchbox").fill("DÚN")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Dunlin")


def test_the_index_finds_past_moves_by_their_words_and_aliases_and_survives_back(open_page, tmp_path):
    earlier = date(2026, 3, 9)
    deal = event("Acme", "Acme makes a purchase", quote="It buys Vólt</script><b>harbor for $45 million.")
    published(tmp_path, report(rival("Acme", deal), as_of=earlier))
    (tmp_path / "reports/2026-03-09/moves.js").unlink()  # as an earlier release left it
    correction = event("Acme Labs", "The price was $54 million", follows=deal, novelty="correction")
    renamed = rival("Acme Labs", correction, aliases=("Acme", "Roadrunner"))
    published(tmp_path, report(renamed, rival("Brill")))
    published(tmp_path, report(renamed, kind="battlecard"))
    page = open_page(tmp_path / "reports/index.html")
    box, found = page.get_by_role("searchbox"), page.locator("#found li")

    box.fill("roadrunner")
    expect(found.locator("h3")).to_have_text([correction.headline, deal.headline])
    expect(page.locator("#companies li:visible")).to_have_text(["Acme Labs 1 move · Battlecard"])
    expect(page.locator("section.list:visible h2")).to_have_text(["Battlecards"])

    box.fill("volt millions")
    expect(found.locator("blockquote")).to_have_text(deal.evidence[0].quote)
    expect(found.locator(".flag")).to_have_text("Corrected later")
    found.get_by_role("link").click()
    assert "2026-03-09/dossiers/acme.html" in page.url
    expect(page.locator("li:target h3")).to_have_text(deal.headline)
    page.go_back()
    expect(box).to_have_value("volt millions")
    expect(found).to_have_count(1)
    expect(page.locator("#companies")).to_be_hidden()
    box.fill("")
    expect(page.locator("#companies li:visible")).to_have_count(2)


def test_the_search_marks_a_draft_forgets_a_dropped_move_and_keeps_to_its_audience(open_page, tmp_path):
    kept, dropped = event("Acme", "Acme ships an anvil"), event("Acme", "Acme recalls an anvil")
    published(tmp_path, report(rival("Acme", kept, dropped), draft=True))
    published(tmp_path, report(rival("Acme", aliases=("Falcon",)), audience="external"))
    page = open_page(tmp_path / "reports/index.html")
    page.get_by_role("searchbox").fill("anvil")
    expect(page.locator("#found .flag")).to_have_text(["Unsent draft"] * 2)

    published(tmp_path, report(rival("Acme", kept)))
    page.reload()
    expect(page.locator("#found h3")).to_have_text([kept.headline])
    expect(page.locator("#found .flag")).to_have_count(0)

    outside = open_page(tmp_path / "reports/external/index.html")
    outside.get_by_role("searchbox").fill("anvil")
    expect(outside.get_by_role("status")).to_have_text("No move matches.")
    assert not any(b"Falcon" in content for content in files(tmp_path / "reports/external").values())


def test_the_search_shows_many_moves_in_parts_and_counts_a_brief_that_it_cannot_read(open_page, tmp_path):
    damaged = published(tmp_path, report(rival("Acme"), as_of=date(2026, 3, 9)))
    (damaged / "moves.js").unlink()
    (damaged / "report.json").write_text("{")
    published(tmp_path, report(rival("Acme", *(event("Acme", f"Anvil {number}") for number in range(60)))))
    page = open_page(tmp_path / "reports/index.html")
    page.get_by_role("searchbox").fill("anvil")
    expect(page.get_by_role("status")).to_have_text(
        "60 moves, newest brief first. 1 brief could not be searched."
    )
    expect(page.locator("#found li")).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#found li")).to_have_count(60)


def test_on_a_phone_a_tap_on_a_top_headline_opens_the_move(open_page, folder):
    page = open_page(folder / "brief.html", viewport={"width": 390, "height": 720}, has_touch=True)
    move = page.locator("#top .story").first
    expect(move.locator(".cite").first).to_be_hidden()
    headline = move.locator("h3").bounding_box()
    page.touchscreen.tap(headline["x"] + 20, headline["y"] + 10)
    expect(move.locator(".cite").first).to_be_visible()
    page.locator("#top .story").nth(1).get_by_role("link").first.tap()
    page.wait_for_url("**/dossiers/*")


def test_on_a_phone_a_recap_shows_every_week_of_a_quarter(open_page, tmp_path):
    quarter = Window(start=date(2026, 1, 1), end=date(2026, 3, 31))
    moves = [event("Acme", "A launch", day=quarter.start + timedelta(7 * week)) for week in range(13)]
    folder = published(tmp_path, report(rival("Acme", *moves), kind="recap", window=quarter))
    page = open_page(folder / "brief.html", viewport={"width": 340, "height": 700})
    page.locator(".heat").scroll_into_view_if_needed()
    expect(page.locator(".heat td")).to_have_text(["1"] * 13 + ["13"])
    expect(page.locator(".heat td").last).to_be_in_viewport(ratio=0.9)
    page.locator(".heat").get_by_role("link", name="Acme").click()
    expect(page.locator("#rival-acme h3")).to_be_in_viewport()
