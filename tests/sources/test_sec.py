import json
from datetime import date

import pytest
from click.testing import CliRunner

from rivalbrief.cli import main
from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.registry import open_sources
from tests.support.news import WEEK, search, workspace
from tests.support.servers import Response
from tests.support.sites import CIK, CONTACT, Edgar

BRAXTEL = Competitor(name="Braxtel", ticker="NASDAQ:BRXT")
CUTS = "On September 15, 2025, Braxtel committed to a plan to reduce its workforce by approximately 12%."
PAY = "The board raised the salary of Dana Reyes to $400,000."
RESULTS = "Braxtel today reported revenue of $86 million for its second quarter."


@pytest.fixture
def edgar(tmp_path, monkeypatch):
    monkeypatch.setattr("rivalbrief.sources.sec.client.PAUSE", 0)
    with Edgar() as server:
        server.space = workspace(tmp_path, f'contact = "{CONTACT}"\nsec.base_url = "{server.url}"')
        yield server


def revenue(edgar, before):
    with open_sources(edgar.space, [BRAXTEL]) as sources:
        return sources.revenue(BRAXTEL, date.fromisoformat(before))


def test_each_item_of_an_8k_is_an_article_in_the_filings_own_words(edgar):
    edgar.file("2025-06-02", "<p>Item 8.01 Other Events</p><p>Something old.</p>")
    edgar.file("2025-09-16", "<p>Item 1. Business</p>", form="10-Q")
    folder = edgar.file(
        "2025-09-17",
        "<table><tr><td>Item 2.05</td><td>Costs Associated with Exit Activities.</td></tr></table>"
        f"<p>{CUTS}</p><p><b>Item 5.02. Departure of Directors or Certain Officers.</b> {PAY}</p>",
    )
    results, _ = search(edgar.space, "sec", BRAXTEL)
    assert [(document.url, document.title, document.text) for document in results.documents] == [
        (f"{edgar.url}{folder}report.htm", CUTS, CUTS),
        (f"{edgar.url}{folder}report.htm#item-5.02", PAY, PAY),
    ]
    assert {(document.owner, document.published.day) for document in results.documents} == {("Braxtel", 17)}
    assert all(request.headers["User-Agent"].startswith(CONTACT) for request in edgar.requests)


def test_an_item_that_points_to_the_press_release_gives_way_to_it(edgar):
    edgar.file(
        "2025-09-17",
        "<p>Item 2.02</p><p>Results of Operations</p><p>A press release is attached as Exhibit 99.1.</p>",
        exhibit=f"<p>EX-99.1 2 release.htm</p><p>Exhibit 99.1</p><h1>Braxtel Reports Record Quarter</h1>"
        f"<p>{RESULTS}</p><p>Forward-Looking Statements</p><p>We may go bankrupt.</p>",
    )
    (release,) = search(edgar.space, "sec", BRAXTEL)[0].documents
    assert (release.title, release.text) == ("Braxtel Reports Record Quarter", RESULTS)


def test_a_filing_that_cannot_be_fetched_is_a_gap(edgar):
    del edgar.pages[edgar.file("2025-09-17", "") + "report.htm"]
    assert "8-K of 2025-09-17 was not read" in search(edgar.space, "sec", BRAXTEL)[0].gaps[0]


@pytest.mark.parametrize("status", [403, 429])
def test_after_a_refusal_it_is_asked_no_more(edgar, status):
    edgar.pages[f"/submissions/CIK{CIK:010}.json"] = Response("Request Rate Threshold Exceeded", status)
    rows = [Competitor(name="Braxtel", cik=str(CIK)), Competitor(name="Contoso", cik="42")]
    with open_sources(edgar.space, rows) as sources:
        for row in rows:
            with pytest.raises(ServiceError, match=f"HTTP {status}.*sources.contact"):
                sources.news[0].search(row, "", WEEK)
    assert len(edgar.paths) == 1


@pytest.mark.parametrize(
    ("ticker", "warning"), [("BRXT", f"BRXT is BRAXTEL INC. there, with cik {CIK}"), ("NOPE", "has no NOPE")]
)
def test_a_strangers_filings_are_never_used(edgar, ticker, warning):
    edgar.file("2025-09-17", f"<p>Item 2.05</p><p>{CUTS}</p>")
    results, warnings = search(edgar.space, "sec", Competitor(name="Brixton Foods", ticker=ticker))
    assert not results.documents and results.unreached and warning in warnings[0]


@pytest.mark.parametrize("ticker", ["TSX:BRXT", "BRXT.TO"])
def test_a_ticker_of_another_exchange_is_not_looked_up(edgar, ticker):
    assert not search(edgar.space, "sec", Competitor(name="Braxtel", ticker=ticker))[0].documents
    assert not edgar.requests


def test_nothing_is_asked_without_a_contact(tmp_path):
    with open_sources(workspace(tmp_path), [Competitor(name="Braxtel", cik="42")]) as sources:
        assert not sources.news and "sources.contact" in sources.warnings[0]
    with pytest.raises(InputError, match="email address"):
        workspace(tmp_path, 'contact = "Waypost"')


def test_revenue_is_by_quarter_as_last_filed_and_the_fourth_is_derived(edgar):
    edgar.revenue(("2017-02-01", "2017-04-30", 5, "2017-06-01"), tag="SalesRevenueNet")
    edgar.revenue(
        ("2023-08-01", "2023-10-31", 20, "2023-12-01"),
        ("2023-08-01", "2023-10-31", 25, "2024-12-01"),
        ("2024-08-01", "2024-10-31", 30, "2024-12-01"),
        ("2024-02-01", "2024-10-31", 84, "2024-12-01"),
        ("2024-02-01", "2025-01-31", 120, "2025-03-20"),
    )
    fourth, third, _ = figures = revenue(edgar, "2025-03-21")
    assert [(figure.period, figure.value, figure.derived) for figure in figures] == [
        ("2025-01-31", 36, True),
        ("2024-10-31", 30, False),
        ("2023-10-31", 25, False),
    ]
    assert [(change.basis, change.percent) for change in (*fourth.changes, *third.changes)] == [
        ("qoq", 20),
        ("yoy", 20),
    ]
    assert revenue(edgar, "2025-03-20")[0].value == 30
    assert not fourth.stale and revenue(edgar, "2026-01-01")[0].stale


def test_a_company_that_files_only_years_has_those_and_one_without_accounts_has_none(edgar):
    assert revenue(edgar, "2025-06-01") == ()
    edgar.revenue(("2024-01-01", "2024-12-31", 40, "2025-04-02"))
    assert [(figure.period_kind, figure.value) for figure in revenue(edgar, "2025-06-01")] == [("year", 40)]


def test_the_market_command_shows_it_where_there_is_no_export(edgar):
    def market(*options):
        return CliRunner().invoke(main, ["market", "Braxtel", "-w", str(edgar.space.root), *options])

    (edgar.space.root / "competitors.csv").write_text("name,ticker\nBraxtel,BRXT\n")
    edgar.revenue(
        ("2024-02-01", "2024-10-31", 84, "2024-12-01"), ("2024-02-01", "2025-01-31", 120, "2025-03-20")
    )
    (figure,) = json.loads(market("--metric", "sales", "--period", "2025-01-31", "--json").stdout)
    assert (figure["value"], figure["derived"]) == (36, True)
    assert "derived" in market().stdout
    assert "newest periods are: quarter to 2025-01-31" in market("--period", "2020 Q1").stderr


def test_no_quarter_is_derived_across_a_recast(edgar):
    edgar.revenue(
        ("2025-07-01", "2025-09-30", 100, "2025-11-01"),
        ("2025-01-01", "2025-09-30", 300, "2025-11-01"),
        ("2024-10-01", "2024-12-31", 95, "2025-02-20"),
        ("2025-01-01", "2025-12-31", 320, "2026-03-10"),
        ("2024-01-01", "2024-12-31", 304, "2026-03-10"),
        ("2024-01-01", "2024-12-31", 380, "2025-02-20"),
    )
    latest, earlier = revenue(edgar, "2026-03-16")
    assert (latest.period_kind, latest.value, latest.derived, earlier.value) == ("year", 320, False, 304)
    assert [(change.basis, change.percent) for change in latest.changes] == [("yoy", 5.26)]
