"""Exports that were once misread in silence."""

from datetime import date

import pytest

from rivalbrief.domain.scope import Competitor

DAY = date(2026, 3, 9)
BRINDLO = Competitor(name="Brindlo", domain="brindlo.example")


@pytest.mark.parametrize(
    ("heading", "site"), [("Domain", "brindlo.example"), ("Website", "https://www.Brindlo.example/")]
)
def test_a_company_is_found_by_its_domain(market_of, heading, site):
    market = market_of(
        f"{heading},Date,Visits\n{site},2026-02-01,1104000\nnot-brindlo.example,2026-02-01,5\n"
    )
    assert [figure.value for figure in market.figures(BRINDLO)] == [1_104_000]


def test_accounts_and_listing_each_keep_their_currency(market_of):
    market = market_of(
        "symbol,longName,currency,financialCurrency,marketCap,totalRevenue,employees\n"
        "BRDL,Brindlo Ltd,USD,TWD,9100000000,88000000000,40\n"
    )
    currencies = {figure.metric.lower(): figure.currency for figure in market.figures(BRINDLO)}
    assert currencies == {"market cap": "USD", "total revenue": "TWD", "employees": None}


def test_a_ticker_that_is_another_companys_is_among_the_warnings(market_of):
    market = market_of("Company,Ticker,Period,Revenue (USD)\nAdvantage Health,ADVT,2025 Q4,99000000\n")
    assert not market.key_figures(Competitor(name="Vantage", ticker="ADVT"), DAY)
    (warning,) = market.warnings(DAY)
    assert warning.startswith("Vantage: ") and '"Advantage Health"' in warning


@pytest.mark.parametrize(
    ("setting", "other", "day"),
    [
        ('dates = "month-first"', "", "2025-01-02"),
        ("", "Contoso,01.13.2025,5\n", "2025-01-02"),
        ("", "", "2025-02-01"),
    ],
)
def test_dates_with_dots_are_day_first_unless_a_setting_or_the_file_says_otherwise(
    market_of, setting, other, day
):
    market = market_of(f"Company,Date,Users\nBrindlo,01.02.2025,7\n{other}", f'[market.files."*"]\n{setting}')
    assert [str(figure.period_end) for figure in market.figures(BRINDLO)] == [day]


def test_a_guessed_encoding_is_told_from_the_cache_too_until_it_is_named(market_of):
    export = {"a.csv": "Company,Period,Users\nŻabka Łódź,2025 Q4,7\n".encode("cp1250")}
    for _ in range(2):
        (warning,) = market_of(export).warnings(DAY)
        assert warning.startswith("a.csv is not UTF-8")
    market = market_of(export, '[encodings]\n"data/market/a.csv" = "cp1250"')
    assert market.figures(Competitor(name="Żabka Łódź")) and not market.warnings(DAY)


def test_a_linked_folder_that_is_gone_is_named(market_of, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/market").symlink_to(tmp_path / "unplugged")
    assert "has gone" in market_of().warnings(DAY)[0]
