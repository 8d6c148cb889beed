"""The published pages as their readers use them: their words, links and counts."""

from datetime import date

import pytest

from rivalbrief.domain.figures import Price, PriceChange
from rivalbrief.domain.news import PageChange
from rivalbrief.domain.report import GDELT_CREDIT, Arc, Recap, Usage
from rivalbrief.report.charts import recent_activity
from rivalbrief.report.gaps import without_remedy
from rivalbrief.report.plain import summary
from tests.report.reports import DOCUMENTS, both, event, page, published, report, rival, visible, week


def test_words_for_the_operator_reach_the_terminal_and_no_reader(tmp_path):
    move = event("Acme", "Acme ships Anvil 2", edited=True, edits=("pinned", "retyped"))
    acme = rival(
        "Acme", move, status="partial", problems=("A feed failed. Set FEED_KEY.",), remarks=("No tool call.",)
    )
    made = {
        "warnings": ("news.jsonl is empty.", GDELT_CREDIT),
        "usage": Usage(searches=15, search_credits=15),
    }
    operators_words = (
        *("FEED_KEY", "No tool call", "news.jsonl", "15 searches", "local analyst", "chat model", "pinned"),
        *("cik", "notes/", "rivalbrief ", "trace"),
    )
    for kind in ("weekly", "on-demand", "recap", "battlecard"):
        folder = published(tmp_path, report(acme, kind=kind, **made))
        assert all("A feed failed." in text for text in both(folder))
    for path in (*tmp_path.rglob("reports/**/*.html"), *tmp_path.rglob("reports/**/*.md")):
        if path.suffix == ".md":
            text = path.read_text("utf-8")
        else:
            text = " ".join(page(path).body.xpath(".//text()[not(ancestor::script or ancestor::details)]"))
        assert [words for words in operators_words if words in text] == [], path

    weekly = tmp_path / "reports/2026-03-16"
    assert all("GDELT Project" in text for text in both(weekly))
    assert all(words in visible(weekly / "coverage.html", "warnings") for words in operators_words[:3])
    terminal = summary(report(acme, **made))
    assert all(words in terminal for words in ("FEED_KEY", "news.jsonl", "15 searches", "local analyst"))
    assert "give its cik" in summary(report(acme, kind="battlecard"))


def test_a_reworded_headline_says_so(tmp_path):
    move = event("Acme", "Our own words", edited=True, edits=("pinned", "reworded"))
    for text in both(published(tmp_path, report(rival("Acme", move)))):
        assert "reworded by the team" in text.lower()


def test_coverage_explains_each_result_once_and_then_lists_the_companies(tmp_path):
    uncovered = [rival(f"Rival {number}", uncovered=True) for number in range(6)]
    failed = [rival(f"Other {number}", status="failed", problems=("HTTP 500",)) for number in range(6)]
    folder = published(tmp_path, report(rival("Acme"), *uncovered, *failed))
    text = visible(folder / "coverage.html")
    assert "1 quiet. Every source answered, and nothing was new." in text
    assert text.count("silence tells nothing") == text.count("HTTP 500") == 1
    assert text.index("Acme") < text.index("HTTP 500")
    bar = page(folder / "brief.html").xpath("//*[@class='shares']/i/@class")
    assert bar == ["quiet", "uncovered", "failed"]


def test_a_dossier_and_a_battlecard_link_to_each_other(tmp_path):
    folder = published(tmp_path, report(rival("Acme", tier=1), rival("Brill")))
    card = published(tmp_path, report(rival("Acme"), kind="battlecard"))
    assert page(card / "brief.html").xpath("//a[.='Dossier']/@href") == [
        "../../2026-03-16/dossiers/acme.html"
    ]
    [link] = page(folder / "dossiers/acme.html").xpath("//a[.='Battlecard']/@href")
    assert (folder / "dossiers" / link).resolve() == card / "brief.html"
    assert "Battlecard" not in visible(folder / "dossiers/brill.html")


def test_a_price_move_links_to_the_stored_before_and_after(tmp_path):
    url, quote = "https://acme.example/pricing", "Before: $27. After: $19."
    seen = event("Acme", "Pro fell to $19", quote=quote, url=url, type="pricing")
    change = PageChange(type="pricing", headline=seen.headline, quote=quote)
    DOCUMENTS[seen.id] = DOCUMENTS[seen.id].model_copy(update={"change": change})
    told = event("Acme", "Acme cuts prices", url="https://acme.example/news", type="pricing")
    acme = rival("Acme", told.model_copy(update={"evidence": (*told.evidence, *seen.evidence)}))
    price = Price(competitor="Acme", plan="Pro", written="$19", amount=19, url=url, seen=seen.date)
    repriced = PriceChange(competitor="Acme", plan="Pro", day=seen.date, url=url, before=None, after=price)
    recap = Recap(period="2026-03", price_changes=(repriced,))
    for brief in (report(acme), report(acme, kind="recap", recap=recap)):
        folder = published(tmp_path, brief)
        [link] = page(folder / "brief.html").xpath("//a[.='acme.example, before and after']/@href")
        assert quote in visible(folder / link.partition("#")[0])


def test_a_recap_counts_a_rivals_moves_as_the_index_does_and_links_its_name(tmp_path):
    launch = event("Acme", "A launch")
    acme = rival("Acme", launch, event("Acme", "An award", type="other"), tier=1)
    published(tmp_path, report(acme))
    recap = Recap(period="2026-03", arcs=(Arc(lead=launch.id, events=(launch.id,)),))
    recap_page = published(tmp_path, report(acme, kind="recap", recap=recap)) / "brief.html"
    companies = visible(tmp_path / "reports/index.html", "companies")
    assert "9–15 March 2026 alone, minor ones included. Acme 2 moves" in companies
    assert "2 moves: product, minor" in visible(recap_page) and "not counted here" in visible(recap_page)
    assert page(recap_page).xpath("//a[.='Acme']/@href") == ["brief.html#rival-acme"] * 3


def test_a_tier_one_row_has_the_rivals_biggest_move_even_if_it_is_a_top_move(tmp_path):
    biggest, leftover = event("Acme", "Acme buys Brill", score=9), event("Acme", "Acme adds a filter")
    folder = published(tmp_path, report(rival("Acme", biggest, leftover, tier=1), top=(biggest.id,)))
    assert visible(folder / "brief.html", "tier-1").endswith(
        "Acme buys Brill 11 Mar · news.example 1 more move"
    )
    assert "adds a filter" in visible(folder / "brief.html", "others")


def test_many_rivals_launching_something_is_no_pattern(tmp_path):
    rivals = [rival(f"Rival {number}", event(f"Rival {number}", "A launch")) for number in range(6)]
    assert "Product moves at" not in both(published(tmp_path, report(*rivals)))[0]


def test_a_first_briefs_chart_has_one_week():
    late = event("Acme", "An earlier launch", day=date(2026, 3, 7), late=True)
    chart = recent_activity([rival("Acme", late, event("Acme", "A launch"))], week().end)
    assert (chart.weeks, chart.rows) == ([week().start], [("Acme", [2], True)])


def test_the_terminal_counts_a_story_of_two_rivals_once():
    buys, sold = event("Acme", "Acme buys Brill", story="deal"), event("Brill", "Brill is sold", story="deal")
    assert "more move" not in summary(report(rival("Acme", buys), rival("Brill", sold), top=(buys.id,)))
    lead = event("Corvo", "A launch")
    brief = report(rival("Acme", buys), rival("Brill", sold), rival("Corvo", lead), top=(lead.id,))
    assert "1 more move in the brief." in summary(brief)


@pytest.mark.parametrize(
    ("problem", "shown"),
    [
        (
            "Ended early: stopped at the cap limits.run.dollars = 0.5",
            "Ended early: stopped at the cap on dollars",
        ),
        (
            "Not read (m: the window is under model.context_tokens; lower that): https://a.example",
            "Not read.",
        ),
        (
            "Not read (m: the credit is used up; add credit. Nothing more was asked.)",
            "Not read (m: the credit is used up).",
        ),
        ("research.example: HTTP 503", "research.example: HTTP 503"),
    ],
)
def test_a_gap_names_no_setting_and_no_remedy_to_readers(problem, shown):
    assert without_remedy(problem) == shown
