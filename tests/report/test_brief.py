"""What the weekly brief says, and what it must never say."""

import csv
from datetime import date
from urllib.parse import unquote, urlsplit

import pytest

from rivalbrief.domain.figures import QueryResult
from rivalbrief.domain.news import Analysis, Withheld
from rivalbrief.report.plain import summary
from tests.report.reports import both, event, page, published, report, revenue, rival, visible, week

LAST_MONDAY = date(2026, 3, 9)


def sections(folder):
    return page(folder / "brief.html").xpath("//section/@id")


def test_it_opens_with_the_window_and_the_coverage(tmp_path):
    brief = report(
        rival("Acme", event("Acme", "Acme ships Anvil 2")),
        rival("Brill"),
        rival("Corvo"),
        rival("Dunlin", status="failed", problems=("tavily: HTTP 500",)),
    )
    html, markdown = both(published(tmp_path, brief))
    assert "9–15 March 2026 1 with news 2 quiet 1 not checked Top moves" in html
    for text in (markdown, summary(brief)):
        assert "1 with news, 2 quiet, 1 not checked" in "\n".join(text.splitlines()[:3])
    for text in (html, markdown):
        assert "Dunlin:" in text and "tavily: HTTP 500" in text
        assert "shows that the source says it, not that it is true" in text


def test_a_quiet_week_is_short(tmp_path):
    folder = published(tmp_path, report(*(rival(f"Rival {number}") for number in range(300))))
    assert sections(folder) == []
    for text in both(folder):
        assert "nothing was new" in text
        assert len(text.split()) < 90


@pytest.mark.parametrize("status", ["partial", "failed"])
def test_a_competitor_with_a_gap_is_never_called_quiet(tmp_path, status):
    brief = report(rival("Acme", tier=1, status=status, problems=("HTTP 500",), figures=revenue(5e6)))
    folder = published(tmp_path, brief)
    pages = [visible(path) for path in tmp_path.rglob("*.html")]
    for text in (*pages, both(folder)[1], summary(brief)):
        assert not any(words in text.lower() for words in ("quiet", "no news", "nothing was new"))
        assert "checked" in text


def test_one_cause_is_said_once_and_everyone_is_named_in_the_coverage(tmp_path):
    failed = [
        rival(name, status="failed", problems=(f"The search for {name} got HTTP 500.",))
        for name in (f"Rival {number}" for number in range(300))
    ]
    folder = published(tmp_path, report(*failed))
    for text in (*both(folder), summary(report(*failed))):
        assert text.count("HTTP 500") == 1
        assert "Rival 4 and 295 more" in text
    gaps = visible(folder / "coverage.html", "gaps")
    assert gaps.count("HTTP 500") == 1 and gaps.count("Rival ") == 300


def test_unread_articles_with_one_cause_are_one_gap(tmp_path):
    partial = [
        rival(
            name, status="partial", problems=(f"An article was not read (HTTP 500): https://a.example/{n}",)
        )
        for n, name in enumerate(["Acme", "Brill"])
    ]
    folder = published(tmp_path, report(*partial))
    assert "Acme and Brill: An article was not read (HTTP 500)." in summary(report(*partial))
    assert "https://a.example/1" in visible(folder / "coverage.html", "warnings")


def test_a_flood_of_one_warning_hides_no_other(tmp_path):
    warnings = (
        *(f"news.jsonl, line {number}: not JSON." for number in range(500)),
        "Keywords alone were used.",
    )
    brief = report(rival("Acme"), warnings=warnings)
    assert "Keywords alone were used." in summary(brief)
    assert "line 0: not JSON. (and 499 like it)" in summary(brief)
    assert "Keywords alone were used." in visible(published(tmp_path, brief) / "coverage.html", "warnings")


def test_minor_events_never_lead(tmp_path):
    award = event("Acme", "Acme wins an award", type="other", score=9)
    folder = published(tmp_path, report(rival("Acme", award, event("Acme", "Acme ships Anvil 2", score=1))))
    assert "award" not in visible(folder / "brief.html", "top")
    assert "award" in visible(folder / "brief.html", "others")
    folder = published(tmp_path, report(rival("Acme", award, tier=1)))
    assert "top" not in sections(folder)
    assert visible(folder / "brief.html", "tier-1").endswith("Acme 1 minor move")


def test_a_deal_between_two_rivals_is_printed_once(tmp_path):
    deal = event("Acme", "Acme teams up with Brill", quote="So.")
    brief = report(
        rival("Acme", deal), rival("Brill", deal.model_copy(update={"competitor": "Brill", "id": "2"}))
    )
    folder = published(tmp_path, brief)
    for text in (*both(folder), summary(brief)):
        assert text.count("teams up") == 1
    assert visible(folder / "events.html").count("teams up") == 2


def test_a_reading_is_labelled_and_without_one_there_is_no_filler(tmp_path):
    reading = Analysis(so_what="Our starter plan now costs more.", action="Review the price.")
    for text in both(published(tmp_path, report(rival("Acme", event("Acme", "A cut", analysis=reading))))):
        assert (
            text.index("a model’s reading") < text.index("Our starter plan") < text.index("Review the price")
        )
    for text in both(published(tmp_path, report(rival("Acme", event("Acme", "A cut"))))):
        assert "So what" not in text


def test_rumours_and_late_events_say_so(tmp_path):
    brief = report(rival("Acme", event("Acme", "Acme eyes Brill", stage="rumoured", late=True)))
    for text in (*both(published(tmp_path, brief)), summary(brief)):
        assert "rumoured" in text.lower() and "found late" in text.lower()


def test_an_update_points_to_last_weeks_stored_source_and_every_link_resolves(tmp_path):
    agreed = event(
        "Acme", "Acme agrees to buy Brill", type="acquisition", day=date(2026, 3, 3), brief=LAST_MONDAY
    )
    published(tmp_path, report(rival("Acme", agreed, window=week(LAST_MONDAY)), as_of=LAST_MONDAY))
    done = event("Acme", "Acme completes the purchase", type="acquisition", stage="completed", follows=agreed)
    acme = rival("Acme", done, history=(agreed,), tier=1, figures=revenue(2e6, 1e6, novelty="new"))
    published(tmp_path, report(acme, kind="on-demand"))
    published(tmp_path, report(acme, kind="battlecard"))
    published(tmp_path, report(rival("Acme", agreed, done), rival("Brill", tier=1), kind="recap"))
    folder = published(tmp_path, report(acme, rival("Café 100%", event("Café 100%", "A launch"))))

    assert "Before Acme agrees to buy Brill 3 Mar" in visible(folder / "brief.html", "top")
    links = page(folder / "brief.html").xpath("//p[@class='before']//a/@href")
    assert links[0] == f"dossiers/acme.html#move-{agreed.id}"
    assert links[1].startswith(f"../2026-03-09/sources/{agreed.id}.html#")
    assert "watch" not in sections(folder)
    for path in tmp_path.rglob("*.html"):
        for link in map(urlsplit, page(path).xpath("//a/@href[not(starts-with(., 'http'))]")):
            target = path.parent / unquote(link.path) if link.path else path
            assert target.is_file(), (path, link)
            if link.fragment and "=" not in link.fragment:
                assert page(target).get_element_by_id(link.fragment) is not None


def test_every_tier_one_rival_has_a_row(tmp_path):
    rivals = [rival(f"Rival {number}", tier=1) for number in range(40)]
    folder = published(tmp_path, report(*rivals, rival("Small fry", tier=3)))
    assert page(folder / "brief.html").xpath("//*[@id='tier-1']//tbody//th//text()") == [
        r.name for r in rivals
    ]


def test_only_new_and_restated_figures_moved_and_a_stale_one_is_never_current(tmp_path):
    brief = report(
        rival("Acme", figures=revenue(90_753_000_000, 80e9, novelty="new")),
        rival("Brill", figures=revenue(5e6, novelty="restated", restated_from=6e6)),
        rival("Corvo", figures=revenue(7e6, 6e6)),
        rival("Dunlin", tier=1, figures=revenue(3e6, 2e6, novelty="new", stale=True)),
    )
    folder = published(tmp_path, brief)
    for text in both(folder):
        for expected in ("$90.8B", "+13.4% on 2025 Q3", "export.csv, row 2", "restated from $6M"):
            assert expected in text
        assert "$7M" not in text and "$3M" not in text
    assert "Revenue, 2025 Q4 Out of date $3M" in visible(folder / "dossiers/dunlin.html", "figures")


def test_a_pattern_rests_on_three_cited_events_and_repeats_no_headline(tmp_path):
    cut = event("Acme", "Acme cuts prices", type="pricing")
    old_cut = event("Brill", "Brill cuts prices", type="pricing", day=date(2026, 3, 3), brief=LAST_MONDAY)
    rumour = event("Corvo", "Corvo may cut prices", type="pricing", stage="rumoured")
    brill, corvo = rival("Brill", history=(old_cut,)), rival("Corvo", rumour)
    dunlin = rival("Dunlin", event("Dunlin", "Dunlin raises prices", type="pricing"))
    folder = published(tmp_path, report(rival("Acme", cut), brill, corvo, dunlin))
    patterns = visible(folder / "brief.html", "patterns")
    assert (
        "Pricing moves at 3 of 4 rivals since 3 Mar In this brief: Acme, 11 Mar · Dunlin, 11 Mar" in patterns
    )
    assert "Brill cuts prices 3 Mar" in patterns and "may cut" not in patterns
    for text in both(folder):
        assert text.count("Acme cuts prices") == 2  # the headline and its quote, under "Top moves"

    for nothing_new in (
        report(rival("Acme", cut), brill, corvo),
        report(rival("Acme", cut.model_copy(update={"weight": 1.0})), brill, dunlin),
        report(rival("Acme", cut), rival("Corvo", rumour)),
        report(rival("Acme", event("Acme", "The cut stands", type="pricing", follows=cut), history=(cut,))),
        report(rival("Acme", history=(cut,)), rival("Brill", history=(old_cut,))),
    ):
        assert "pricing moves" not in both(published(tmp_path, nothing_new))[1].lower()


def test_a_query_is_shown_with_its_result(tmp_path):
    result = QueryResult(
        sql="SELECT year, total FROM t WHERE a < 2", columns=("year", "total"), rows=((2025, 1234567),)
    )
    folder = published(tmp_path, report(rival("Acme", queries=(result,))))
    assert "WHERE a < 2 year total 2025 1,234,567" in both(folder)[0]
    assert "WHERE a &lt; 2\n\n| year | total |\n|---|---|\n| 2025 | 1,234,567 |" in both(folder)[1]
    for path in ("events.html", "dossiers/acme.html"):
        text = visible(folder / path, "queries")
        assert result.sql in text and "2025 1,234,567" in text


def test_withheld_claims_are_counted_by_reason(tmp_path):
    withheld = (Withheld(competitor="Acme", what="finding", reason="the quote is not in the source"),) * 3
    for text in both(published(tmp_path, report(rival("Acme"), withheld=withheld))):
        assert "3 claims: the quote is not in the source" in text


def test_the_spreadsheet_has_every_event_by_rank(tmp_path):
    events = [event("Acme", f"Launch “{number}”, with a comma", score=number) for number in range(200)]
    folder = published(tmp_path, report(rival("Acme", *events)))
    with (folder / "events.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["headline"] for row in rows] == [move.headline for move in reversed(events)]
    assert (rows[0]["rank"], rows[0]["quote"]) == ("1", events[-1].evidence[0].quote)


def test_markdown_links_to_the_shared_address_when_there_is_one(tmp_path):
    (tmp_path / "rivalbrief.toml").write_text('[output]\nurl = "https://wiki.example/our briefs/"\n')
    events = [event("Acme", f"Launch {number}") for number in range(200)]
    markdown = both(published(tmp_path, report(rival("Acme", *events))))[1]
    assert "(https://wiki.example/our%20briefs/2026-03-16/events.html#type=product)" in markdown


@pytest.mark.parametrize(("tier", "section"), [(1, "tier-1"), (2, "others")])
def test_a_busy_rivals_small_updates_are_one_line_that_opens_their_list(tmp_path, tier, section):
    small = [event("Acme", f"Acme tweaks setting {number}", weight=1.2, score=1) for number in range(16)]
    launch = event("Acme", "Acme ships Anvil 2", weight=2.5, score=9)
    other = event("Brill", "Brill adds a filter", weight=1.2, score=1)
    brief = report(rival("Acme", launch, *small, tier=tier), rival("Brill", other), top=(launch.id,))
    folder = published(tmp_path, brief)
    assert "16 smaller updates" in visible(folder / "brief.html", section)
    for text in both(folder):
        assert "16 smaller updates" in text and "tweaks" not in text and "Brill adds a filter" in text
    address = "events.html#competitor=acme&size=small"
    assert page(folder / "brief.html").xpath("//a[.='16 smaller updates']/@href") == [address]
    assert f"({address})" in (folder / "brief.md").read_text("utf-8")
    assert len(page(folder / "events.html").xpath("//li[@data-competitor='acme'][@data-size='small']")) == 16
