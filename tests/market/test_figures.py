"""Which company, which metric, which period; and what is computed from them."""

from datetime import date

import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor

ACME = Competitor(name="Acme", ticker="ACME")
AUTUMN = date(2024, 9, 2)
FISCAL = """\
Ticker,Currency,Fiscal Year,Fiscal Period,Report Date,Publish Date,Cost of Revenue,Total Revenue,Net Income
ACME,USD,2023,Q3,2023-06-30,2023-08-01,40,80,-4
ACME,USD,2024,Q1,2023-12-31,2024-02-01,45,90,1
ACME,USD,2024,Q2,2024-03-31,2024-05-02,50,100,0
ACME,USD,2024,Q3,2024-06-30,2024-08-01,60,120,2
ACMEX,USD,2024,Q3,2024-06-30,2024-08-01,1,2,3
"""


def values(market, competitor=ACME, metric="revenue", **filters):
    return [figure.value for figure in market.figures(competitor, metric=metric, **filters)]


def test_a_figure_carries_its_period_currency_row_and_changes(market_of):
    newest, _, after_gap, _ = market_of(FISCAL).figures(ACME, metric="revenue", before=AUTUMN)
    assert (newest.period, newest.period_end, newest.currency) == ("2024 Q3", date(2024, 6, 30), "USD")
    assert (newest.source, newest.stale) == ("export.csv, row 5", False)
    assert [(change.basis, change.period, change.percent) for change in newest.changes] == [
        ("qoq", "2024 Q2", 20),
        ("yoy", "2023 Q3", 50),
    ]
    assert after_gap.changes == ()


def test_cost_of_revenue_is_never_revenue(market_of):
    market = market_of("company,year,Cost of Revenue,Deferred Revenue,Revenue growth\nAcme,2024,1,2,3\n")
    assert values(market) == []
    assert values(market, metric="cogs") == [1]


def test_two_columns_for_revenue_stay_apart(market_of):
    market = market_of("company,year,Operating Revenue,Total Revenue\nAcme,2024,1,2\n")
    assert (values(market), values(market, metric="operating revenue")) == ([2], [1])


@pytest.mark.parametrize(
    ("period", "found"),
    [("2024 Q2", [100]), ("2q24", [100]), ("Q2 FY2024", [100]), ("2024-03-31", [100]), ("March 2024", [100]),
     ("2024", [120, 100, 90]), ("latest", [120]), ("2022 Q1", [])],
)  # fmt: skip
def test_a_period_may_be_written_in_many_ways(market_of, period, found):
    assert values(market_of(FISCAL), period=period) == found


def test_a_bare_date_belongs_to_the_calendar_quarter_that_it_ends(market_of):
    market = market_of("company,date,revenue\nAcme,2022-01-01,1\nAcme,2022-04-02,2\nAcme,2022-07-02,3\n")
    assert values(market, period="Q1 2022") == [2]
    assert values(market, period="FY22 Q1") == []
    with pytest.raises(InputError, match="not a period"):
        values(market, period="spring")


def test_nothing_is_compared_across_currencies_or_kinds_of_period(market_of):
    market = market_of(
        "company,period,currency,revenue\nAcme,2023,USD,9\n"
        "Acme,2024 Q3,EUR,4\nAcme,2024 Q4,USD,5\nAcme,2024 Q4,EUR,6\n"
    )
    changes = {figure.value: [change.value for change in figure.changes] for figure in market.figures(ACME)}
    assert changes == {9: [], 4: [], 5: [], 6: [4]}
    assert {figure.currency for figure in market.key_figures(ACME, date(2025, 1, 6))} == {"EUR"}


def test_rows_that_disagree_are_reported_and_not_averaged(market_of):
    market = market_of(
        "company,period,revenue\nAcme,2024 Q1,5\nAcme,2024 Q2,10\nAcme,2024 Q2,20\nAcme,2024 Q1,5\n"
    )
    disputed, repeated = market.figures(ACME)
    assert (disputed.value, disputed.conflicts, disputed.changes) == (10, ("export.csv, row 4 gives 20",), ())
    assert repeated.conflicts == ()
    assert "first in rows 3 and 4" in market.warnings(AUTUMN)[-1]


def test_files_that_disagree_are_reported_whatever_they_call_the_metric_and_period(market_of):
    market = market_of({"a.csv": FISCAL, "ACME quarterly.csv": ",2024-06-29,2024-03-30\nSales,121,100\n"})
    newest, agreed, *_ = market.figures(ACME, metric="revenue")
    assert (newest.value, newest.conflicts) == (120, ("ACME quarterly.csv, row 2 gives 121",))
    assert (agreed.value, agreed.conflicts) == (100, ())


def test_a_figure_is_invisible_until_the_day_after_it_is_published(market_of):
    market = market_of(FISCAL)
    assert values(market, before=date(2024, 8, 1))[0] == 100
    assert values(market, before=date(2024, 8, 2))[0] == 120


def test_an_old_export_is_called_old_and_its_figures_keep_their_date(market_of):
    market, later = market_of(FISCAL, '[market.files."*"]\nscale = "units"'), date(2025, 9, 22)
    assert market.warnings(AUTUMN) == []
    assert (
        "export.csv is old: its newest figures are for the period to 2024-06-30" in market.warnings(later)[0]
    )
    figures = market.key_figures(ACME, later)
    assert figures[0].period == "2024 Q3"
    assert all(figure.stale for figure in figures)
    assert market.page(ACME, before=later, offset=0, size=1).splitlines()[2].endswith("|old")


def test_with_no_export_no_figure_comes_from_last_weeks_notes(market_of, tmp_path):
    market_of(FISCAL)
    (tmp_path / "data/market/export.csv").unlink()
    (tmp_path / "notes/acme").mkdir(parents=True)
    (tmp_path / "notes/acme/2024-08-26.md").write_text("Revenue, 2024 Q3: 120 USD")
    market = market_of()
    assert (market.files, market.key_figures(ACME, AUTUMN)) == ([], [])
    assert market.page(ACME, before=AUTUMN, offset=0, size=5) == "No figures for Acme."


def test_key_figures_are_the_headline_metrics_or_the_chosen_ones(market_of):
    assert {figure.metric for figure in market_of(FISCAL).key_figures(ACME, AUTUMN)} == {
        "Total Revenue",
        "Net Income",
    }
    chosen = market_of(FISCAL, '[market]\nkey_metrics = ["cost of sales"]')
    assert {figure.metric for figure in chosen.key_figures(ACME, AUTUMN)} == {"Cost of Revenue"}


def test_a_page_has_the_header_the_total_and_the_next_offset(market_of):
    market = market_of(FISCAL)
    assert market.page(ACME, before=AUTUMN, offset=0, size=2).splitlines() == [
        "Rows 1-2 of 12, next offset 2. export.csv",
        "metric|period|value|currency|qoq|yoy|row",
        "Total Revenue|2024 Q3|120|USD|+20.0%|+50.0%|5",
        "Net Income|2024 Q3|2|USD||+150.0%|5",
        "Also: Cost of Revenue",
    ]
    assert market.page(ACME, before=AUTUMN, offset=2, size=9, metric="sales").startswith("Rows 3-4 of 4, end")
    assert market.page(ACME, before=AUTUMN, offset=99, size=9) == "No rows at offset 99: there are 12."
    assert "There are: Cost of Revenue" in market.page(ACME, before=AUTUMN, offset=0, size=9, metric="arr")


LISTED = """company,ticker,year,revenue
"Relay Therapeutics, Inc.",RLAY,2024,1
Northwind Fleet Holdings,NWFT,2024,2
Globex Corp,GBX.TO,2024,3
Bolt,BLT,2024,4
Bolt,BOLT,2024,5
"""


@pytest.mark.parametrize(
    ("competitor", "found", "remark"),
    [
        (Competitor(name="Relay"), [], None),
        (Competitor(name="relay therapeutics"), [1], None),
        (Competitor(name="RT", aliases=("Relay Therapeutics",)), [1], None),
        (Competitor(name="NWFT"), [], None),
        (Competitor(name="Northwind", ticker="NASDAQ:NWFT"), [2], None),
        (Competitor(name="Globex", ticker="TSX:GBX"), [3], None),
        (
            Competitor(name="New Fortune Mining", ticker="NWFT"),
            [],
            'gives that ticker to "Northwind Fleet Holdings"',
        ),
        (Competitor(name="Bolt"), [], "lists that name as BLT and BOLT"),
        (Competitor(name="Bolt", ticker="BOLT"), [5], None),
    ],
)
def test_a_company_matches_by_ticker_or_whole_name(market_of, competitor, found, remark):
    market = market_of(LISTED)
    assert values(market, competitor) == found
    assert [remark in text for text in market.remarks(competitor)] == [True] * bool(remark)


def test_a_list_of_companies_gives_names_to_tickers(market_of):
    namesake = Competitor(name="Arctic Metals", ticker="ACME")
    market = market_of(FISCAL)
    assert values(market, Competitor(name="Acme")) == []
    assert values(market, Competitor(name="Arctic Metals", ticker="TSXV:ACME")) == []
    assert "by the ticker ACME alone" in market.remarks(namesake)[0]
    market = market_of({"companies.csv": "Ticker;Company Name;CIK\nACME;ACME ROBOTICS INC;123\n"})
    assert values(market, Competitor(name="Acme Robotics")) == [120, 100, 90, 80]
    assert values(market, namesake) == []


@pytest.mark.parametrize("ticker", ["Private", "ACME"])
def test_companies_that_share_a_ticker_cell_keep_their_own_figures(market_of, ticker):
    market = market_of(f"Company,Ticker,Year,Revenue\nAcme Cloud,{ticker},2025,900\nAcme,{ticker},2025,5\n")
    for competitor in (ACME, Competitor(name="Acme")):
        assert [(figure.value, figure.conflicts) for figure in market.figures(competitor)] == [(5, ())]
    assert ('"Acme Cloud" are not shown' in " ".join(market.remarks(ACME))) == (ticker == "ACME")


@pytest.mark.parametrize(
    ("name", "listed", "is_remarked"),
    [
        ("First National Corp", "First National Bank of Alaska", True),
        ("First National Trust", "First National Bank of Alaska", True),
        ("First National", "First National Holdings Inc", False),
        ("Zorvex", "Zorvex Orbital Inc", False),
    ],
)
def test_a_ticker_under_a_name_that_is_merely_similar_gets_a_remark(market_of, name, listed, is_remarked):
    market = market_of(f"Company,Ticker,Year,Revenue\n{listed},FNB,2025,9\n")
    competitor = Competitor(name=name, ticker="FNB")
    assert (values(market, competitor), listed in " ".join(market.remarks(competitor))) == ([9], is_remarked)


def test_fiscal_periods_that_are_hidden_for_want_of_dates_are_named(market_of):
    rows = "Acme,2025,Q4,1e7\nAcme,2026,Q1,2e7\nAcme,2026,Q2,3e7\n"
    (warning,) = market_of(f"Company,Fiscal Year,Fiscal Quarter,Revenue\n{rows}").warnings(date(2026, 3, 16))
    assert "leaves out 2026 Q1 to 2026 Q2" in warning and "Period end" in warning
    assert market_of(f"Company,Year,Quarter,Revenue\n{rows}").warnings(date(2026, 3, 16)) == []


def test_each_company_has_the_kind_of_period_that_its_own_dates_show(market_of):
    dates = {
        "Acme": ["2024-12-31", "2025-03-31", "2025-06-30", "2025-09-30", "2025-12-31"],
        "Globex": ["2023-12-31", "2024-12-31", "2025-12-31"],
        "Initech": ["2024-12-31", "2025-12-31"],
        "Hooli": ["2025-12-31"],
    }
    rows = "".join(f"{name},{day},1e7\n" for name, days in dates.items() for day in days)
    market = market_of(f"Company,Date,Revenue\n{rows}")
    kinds = [{figure.period_kind for figure in market.figures(Competitor(name=name))} for name in dates]
    assert kinds == [{"quarter"}, {"year"}, {"day"}, {"day"}]
    assert "Globex as years, Initech as bare dates" in market.readings[0].problems[0]
