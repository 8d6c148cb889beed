"""What a number means: a result or an estimate, a sum or a ratio, and in which unit."""

import pytest

from rivalbrief.domain.scope import Competitor

ACME = Competitor(name="Acme", ticker="ACME")


def values(market, **filters):
    return {figure.metric: figure.value for figure in market.figures(ACME, **filters)}


def problems(market):
    return " ".join(problem for reading in market.readings for problem in reading.problems)


@pytest.mark.parametrize(
    ("heading", "result", "other"),
    [("Status", "Reported", "Estimate"), ("Kind", "Actual", "Plan"), ("Status", "", "Target"),
     ("Status", "Actual", "Upside"), ("Basis", "Quarter", "YTD"), ("Period type", "Q", "TTM"),
     ("Notes", "Strong quarter", "Analyst estimate")],
)  # fmt: skip
def test_one_cell_is_enough_to_mark_a_row_that_is_no_result(market_of, heading, result, other):
    rows = f"Company,Quarter,Revenue ($M),{heading}\nAcme,2025 Q3,1,{result}\nAcme,2025 Q4,2,{other}\n"
    assert values(market_of(rows)) == {"Revenue": 1e6, f"Revenue, {other}": 2e6}


def test_a_status_and_a_basis_are_both_read_and_neither_names_the_company(market_of):
    rows = (
        "Status,Basis,Quarter,Revenue ($M)\nReported,Q,2025 Q2,1\nReported,YTD,2025 Q3,2\nPlan,Q,2025 Q4,3\n"
    )
    assert values(market_of({"ACME.csv": rows})) == {
        "Revenue": 1e6,
        "Revenue, YTD": 2e6,
        "Revenue, Plan": 3e6,
    }


def test_a_price_class_or_a_name_is_no_scenario(market_of):
    market = market_of("Brand,Year,Positioning,Revenue ($M)\nAcme,2025,Budget,1\nTarget,2025,Premium,2\n")
    assert values(market) == {"Revenue": 1e6}
    assert [figure.value for figure in market.figures(Competitor(name="Target"))] == [2e6]


def test_ratios_are_not_scaled_as_money_and_what_may_be_one_is_not_guessed(market_of):
    ratios = ["Return on Equity", "EV/EBITDA", "Debt / Equity", "Total Debt to Equity",
              "Days sales outstanding", "Inventory turnover"]  # fmt: skip
    sums = [
        "Revenue",
        "Sales/Revenue",
        "Profit/Loss",
        "Dividends paid",
        "Net income attributable to equity holders",
    ]
    rows = "".join(f"{name},2,3\n" for name in (*sums, *ratios, "Dividend", "R&D / Sales"))
    market = market_of({"ACME.csv": f"In Millions of USD except Per Share,FY2025,FY2024\n{rows}"})
    assert values(market, period="FY2025") == dict.fromkeys(ratios, 2) | dict.fromkeys(sums, 2e6)
    assert '"Dividend" may or may not be in the scale' in problems(market)


@pytest.mark.parametrize(
    ("unit", "value", "currency"),
    [("100 million yen", 2e8, "JPY"), ("RMB 100 million", 2e8, "CNY"), ("100M JPY", 2e8, "JPY"),
     ("USD 10k", 2e4, "USD"), ("$MMs", 2e6, "USD"), ("miljoner kr", 2e6, "kr"), ("EUR 1,000", 2e3, "EUR"),
     ("USD 000s", 2e3, "USD"), ("Millions of U.S. Dollars", 2e6, "USD"),
     ("USD m (constant currency)", 2e6, "USD"), ("1000", 2e3, None), ("USD/year", 2, "USD")],
)  # fmt: skip
def test_a_unit_cell_is_read_whole(market_of, unit, value, currency):
    (figure,) = market_of(f'Company,Year,Revenue,Unit\nAcme,2025,2,"{unit}"\n').figures(ACME)
    assert (figure.value, figure.currency) == (value, currency)


@pytest.mark.parametrize("unit", ["hundred million yen", "tūkst. EUR", "USD 5k", "USD/mn", "10^6", "milj"])
def test_a_unit_that_is_not_wholly_understood_is_refused_until_it_is_spelt_out(market_of, unit):
    market = market_of(f"Company,Year,Metric,Value,Unit\nAcme,2025,Revenue,2,{unit}\n")
    assert values(market) == {}
    assert f'set columns = {{ "{unit}" = ' in problems(market)
    settings = f'[market.files."*"]\ncolumns = {{ "{unit}" = "EUR thousands" }}'
    assert values(market_of(None, settings)) == {"Revenue": 2000}


def test_a_unit_may_name_what_is_counted(market_of):
    rows = (
        "Company,Metric,Value,Unit\nAcme,Users,2,million users\nAcme,Fleet,3,lorries\nAcme,Sold,4,k units\n"
    )
    assert values(market_of(rows)) == {"Users": 2e6, "Fleet": 3, "Sold": 4e3}


def test_a_unit_column_beside_a_metric_speaks_of_that_metric_alone(market_of):
    market = market_of("Company,Year,Revenue,Revenue unit,Funding\nAcme,2025,120,EUR million,5000\n")
    assert (values(market), problems(market)) == ({"Revenue": 120e6, "Funding": 5000}, "")


@pytest.mark.parametrize("funding", ["Funding ($)", "Funding"])
def test_a_titles_scale_is_doubted_where_the_headings_state_their_own_units(market_of, funding):
    market = market_of(
        "Competitor revenue in billion U.S. dollars\n"
        f"Company,Year,Revenue,Net income (in $M),{funding}\nAcme,2025,2,30,25\n"
    )
    assert values(market) == {"Revenue": 2e9, "Net income": 30e6}
    assert '"Funding" may or may not be in the scale' in problems(market)


def test_a_titles_scale_holds_where_every_heading_gives_just_the_currency(market_of):
    market = market_of("In thousands\nCompany,Year,Revenue ($),Net income ($)\nAcme,2025,2,1\n")
    assert values(market) == {"Revenue": 2000, "Net income": 1000}


def test_a_sum_that_its_scale_makes_absurd_is_left_out(market_of):
    market = market_of("In USD billions\nCompany,Year,Revenue,Funding\nAcme,2025,2,25000000\n")
    assert values(market) == {"Revenue": 2e9}
    assert "25,000,000,000,000,000 if it is in billions, which is not credible" in problems(market)


def test_a_mark_inside_a_figure_or_a_period_does_not_change_the_role_of_its_column(market_of):
    figures = market_of("Company,Year,Revenue\nAcme,2025,120*\nAcme,2024,100 (est)\nAcme,2023,$90M\n")
    assert values(figures) == {"Revenue": 90e6}
    periods = market_of(
        "Company,Quarter,Revenue ($M)\nAcme,Q4 2025,1\nAcme,Q3 2025 YTD,2\nAcme,Q2 2025 YTD,3\n"
    )
    assert "is not a period" in problems(periods)
