"""Exports as people have them: each gives the right figures, or a message that names the cause."""

import gzip
import io
import zipfile

import duckdb
import openpyxl
import pytest

from rivalbrief.domain.scope import Competitor

ACME = Competitor(name="Acme", ticker="ACME")
CLEAN = "company,period,revenue,currency\nAcme,2024 Q1,1200000,USD\nAcme,2024 Q2,1500000,USD\n"
RIGHT = ["2024 Q2 1500000 USD", "2024 Q1 1200000 USD"]


def revenue(market):
    return [
        f"{figure.period} {figure.value} {figure.currency}"
        for figure in market.figures(ACME, metric="revenue")
    ]


def values(market):
    return {
        figure.metric: (figure.value, figure.currency) for figure in market.figures(ACME, period="latest")
    }


def problems(market):
    """All but the doubt about scale, which the tiny figures of these tests always raise."""
    found = (problem for reading in market.readings for problem in reading.problems)
    return " ".join(problem for problem in found if "states no scale" not in problem)


SAME = {
    "clean.csv": CLEAN,
    "two-columns.csv": "Symbol;Year;Qtr;Total Revenue (USD)\nACME;2024;1;1200000\nACME;2024;2;1500000\n",
    "wide.csv": "Company,Revenue Q1 2024 ($M),Revenue Q2 2024 ($M)\nAcme Inc.,1.2,1.5\n",
    "pairs.csv": "company,quarter,metric,value,unit\n"
    "Acme,1Q24,Revenues,1.2,USD millions\nAcme,2Q24,Revenues,1500,USD k\n",
    "ACME_income_statement.csv": "(USD in thousands),Q2 2024,Q1 2024,TTM\n"
    'Net sales,"1,500","1,200",9\nCost of sales,1,2,3\n',
    "acme/financials.tsv": "Quarter\tRevenue\n2024-Q1\t$1.2M\n2024-Q2\t$1.5M\n",
    "revenue_usd_m.csv": "Company,2024 Q1,2024 Q2\nAcme,1.2,1.5\nGlobex,3,4\n",
    "quarterly revenue by company.csv": "Quarter,Acme,Globex\nQ1 2024,$1.2M,$3M\nQ2 2024,$1.5M,$4M\n",
    "german.csv": "Firma;Jahr;Quartal;Umsatz in Mio. USD\nAcme;2024;Q1;1,2\nAcme;2024;Q2;1,5\n",
    "titled.csv": "Peer results,,\nExported 2025-01-05,,\n,,\n"
    "company,period,revenue\nAcme,2024 Q1,1.2\n\nAcme,2024 Q2,1.5\n"
    "Total,,2.7\nAll figures in USD millions,,\n",
    "two-row-header.csv": "USD millions\n,,2024,\nCompany,Metric,Q1,Q2\nAcme,Revenue,1.2,1.5\n",
    "metric-over-periods.csv": ",Revenue ($M),,Net income ($M),\n"
    "Company,Q1 2024,Q2 2024,Q1 2024,Q2 2024\nAcme,1.2,1.5,0.1,0.2\n",
    "starts.csv": "company,date,revenue (USD)\nAcme,2024-01-01,1200000\nAcme,2024-04-01,1500000\n",
    "repeated.csv": CLEAN + CLEAN,
    "results 2024.csv": 'Brand,Quarter,Revenue\nAcme,Q1,"$1,200,000"\nAcme,Q2,"$1,500,000"\n',
    "segments.csv": "company,period,region,revenue ($)\nAcme,2024 Q1,EMEA,5\nAcme,2024 Q1,Total,1200000\n"
    "Acme,2024 Q2,EMEA,6\nAcme,2024 Q2,Total,1500000\n",
    "scenarios.csv": "company,period,type,revenue ($)\n"
    "Acme,2024 Q1,Actual,1200000\nAcme,2024 Q2,Actual,1500000\n"
    "Acme,2024 Q3,Forecast,9\n",
    "estimates.csv": "company,metric,Q1 2024,Q2 2024,Q3 2024 E,Q4 2024 (est.)\n"
    "Acme,Revenue ($M),1.2,1.5,8,9\n",
    "corner.csv": "Revenue ($M),Q1 2024,Q2 2024\nAcme,1.2,1.5\n",
    "unit-row.csv": "company,period,revenue,staff\n,,$M,people\nAcme,2024 Q1,1.2,5\nAcme,2024 Q2,1.5,6\n",
    "10-Q.csv": 'Acme Inc.\n"INCOME - USD ($) shares in Thousands, $ in Millions",Q2 2024,Q1 2024\n'
    "Net sales,1.5,1.2\n",
    "acme_income_stmt.csv": "Fiscal Quarter,Q2 2024,Q1 2024\nPeriod Ending,2023-07-30,2023-04-30\n"
    "totalRevenue,$1.5M,$1.2M\n",
    "serials.csv": "company,metric,45292,45383\nAcme,Revenue ($M),1.2,1.5\n",
    "download.csv": 'Acme Quarterly Revenue (Millions of US $),\n2024 Q2,"$1.5"\n2024 Q1,"$1.2"\n',
    "pivot.csv": "Company,Quarter,Revenue ($M)\nAcme,2024 Q1,1.2\n,2024 Q2,1.5\n"
    "Globex,2024 Q1,3\n,2024 Q2,4\n",
    "company-sections.csv": "USD millions,Q1 2024,Q2 2024\nGlobex,,\nRevenue,3,4\nAcme,,\nRevenue,1.2,1.5\n",
    "metric-sections.csv": "Company,Q1 2024,Q2 2024\nEmployees,,\nAcme,8,9\nRevenue ($M),,\nAcme,1.2,1.5\n",
    "period-sections.csv": "Company,Revenue ($M)\nQ1 2024,\nAcme,1.2\nQ2 2024,\nAcme,1.5\n",
    "own-currency.csv": "company,period,Revenue,Revenue Currency,Funding,Funding Currency\n"
    "Acme,2024 Q1,1200000,USD,5,EUR\nAcme,2024 Q2,1500000,USD,5,EUR\n",
    "flagged.csv": "company,period,revenue_usd_m,is_estimate\n"
    "Acme,2024 Q1,1.2,false\nAcme,2024 Q2,1.5,false\nAcme,2024 Q3,9,true\n",
    "acme forecast row.csv": "Acme Inc.\n$M,Q1 2024,Q2 2024,Q3 2024\n"
    ",Actual,Actual,Forecast\nRevenue,1.2,1.5,9\n",
    "listing.csv": "Acme Inc. (NasdaqGS:ACME) > Financials\nIn millions,Q1 2024,Restated Q2 2024\n"
    "Currency,USD,USD\nTotal Revenue (GAAP),1.2,1.5\n",
    "pasted.csv": CLEAN.replace("Acme,2024 Q1", "<b>Acme</b>&nbsp;,2024 Q1").replace(
        "USD", "\uff35\uff33\uff24"
    ),
    "acme_revenue.csv": "period,value\n2024 Q1,$1.2M\n2024 Q2,$1.5M\n",
}


@pytest.mark.parametrize("name", SAME)
def test_every_layout_gives_the_same_figures(market_of, name):
    market = market_of({name: SAME[name]})
    assert (revenue(market), problems(market)) == (RIGHT, "")


def packed(name, folder):
    """The clean export in the format that the name says."""
    buffer, path = io.BytesIO(), folder / name
    (folder / "clean.csv").write_text(CLEAN)
    if name.endswith(".gz"):
        return gzip.compress(CLEAN.encode("utf-16"))
    if name.endswith(".zip"):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("README.txt", "About this export")
            archive.writestr("data/export.csv", CLEAN)
    elif name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in (
            ["Peers"],
            ["company", "period", "revenue ($M)"],
            ["Acme", "2024 Q1", 1.2],
            ["Acme", "2024 Q2", 1.5],
        ):
            book.active.append(row)
        book.create_sheet("Scratch").append(["to do", "ask Kim"])
        book.save(buffer)
    else:
        with duckdb.connect(path if name.endswith(".duckdb") else ":memory:") as database:
            table = database.read_csv(str(folder / "clean.csv"))
            table.create("results") if name.endswith(".duckdb") else table.write_parquet(str(path))
        return path.read_bytes()
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["x.csv.gz", "x.zip", "x.xlsx", "x.parquet", "x.duckdb"])
def test_every_format_gives_the_same_figures(market_of, tmp_path, name):
    market = market_of({name: packed(name, tmp_path)})
    assert (revenue(market), problems(market), market.files) == (RIGHT, "", [name])


@pytest.mark.parametrize("name", ["x.csv.gz", "x.zip", "x.xlsx", "x.parquet", "x.duckdb"])
def test_a_file_cut_short_is_named_and_the_others_are_read(market_of, tmp_path, name):
    data = packed(name, tmp_path)
    market = market_of({name: data[: len(data) // 3], "good.csv": CLEAN})
    assert (revenue(market), market.files) == (RIGHT, ["good.csv"])
    assert problems(market).startswith(name)


def test_an_apple_numbers_file_says_how_to_export_it(market_of):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("Index/Document.iwa", "x")
    assert "Numbers and choose File > Export To" in problems(market_of({"x.csv": buffer.getvalue()}))


def test_a_tables_scale_and_currency_apply_to_money_alone(market_of):
    text = (
        "In EUR millions\ncompany,year,Revenue,EPS,Employees,Gross margin,Funding,Trucks\n"
        "Acme,2024,12.5,1.25,310,41%,$2B,70\n"
    )
    market = market_of(text)
    assert values(market) == {
        "Revenue": (12_500_000, "EUR"),
        "EPS": (1.25, "EUR"),
        "Employees": (310, None),
        "Gross margin (%)": (41, None),
        "Funding": (2_000_000_000, "USD"),
    }
    assert '"Trucks" = "Trucks (units)"' in problems(market)
    settled = market_of(text, '[market.files."export.csv"]\ncolumns = { "Trucks" = "Trucks (units)" }')
    assert (values(settled)["Trucks"], problems(settled)) == ((70, None), "")


def test_a_count_is_scaled_where_the_title_is_about_it_and_otherwise_not_guessed(market_of):
    alone = market_of("Active users (millions)\ncompany,2023,2024\nAcme,1.5,2\n")
    assert values(alone) == {"Active users": (2_000_000, None)}
    mixed = market_of("In thousands\ncompany,year,revenue,subscribers\nAcme,2024,5,7\n")
    assert values(mixed) == {"Revenue": (5_000, None)}
    assert '"Subscribers" may or may not' in problems(mixed)


def test_revenue_that_looks_scaled_is_kept_as_written_under_a_warning(market_of):
    market = market_of("company,year,revenue\nAcme,2024,394328\n")
    assert revenue(market) == ["2024 394328 None"]
    assert 'states no scale, and its largest "Revenue" is only 394,328' in market.readings[0].problems[0]
    assert market_of(None, '[market.files."*"]\nscale = "units"').readings[0].problems == []


def test_a_dollar_sign_follows_the_currency_column(market_of):
    assert revenue(market_of("company,year,currency,revenue\nAcme,2024,CAD,$5\n")) == ["2024 5 CAD"]


def test_a_unit_beside_a_date_in_a_heading_is_kept(market_of):
    market = market_of('company,"Revenue Sep 30, 2024 ($M)"\nAcme,2\n')
    assert revenue(market) == ["2024-09-30 2000000 USD"]


@pytest.mark.parametrize(
    "head",
    [
        '$M,Nine Months Ended,\n,"June 29, 2024","July 1, 2023"',
        "$M,FY 2025 Est,FY 2024 Est\n12 Months Ending,2025-09-30,2024-09-30",
        "$M,LTM 12 months Jun-29-2024,9M 2024",
    ],
)
def test_part_years_and_estimates_never_pass_for_the_plain_metric(market_of, head):
    market = market_of({"Acme.csv": f"{head}\nRevenue,5,6\n"})
    metrics = {figure.metric for figure in market.figures(ACME)}
    assert metrics
    assert "Revenue" not in metrics


def test_a_twelve_month_sum_answers_only_where_there_is_nothing_plainer(market_of):
    (figure,) = market_of("company,Revenue [LTM] ($M)\nAcme,5\n").figures(ACME, metric="revenue")
    assert (figure.metric, figure.value) == ("Revenue (LTM)", 5_000_000)
    both = market_of("company,Revenue [LTM] ($M),Sales ($M)\nAcme,5,4\n")
    assert revenue(both) == ["undated 4000000 USD"]


def test_a_repeated_line_of_a_statement_is_named_after_its_section(market_of):
    text = "$M,2024\nRevenue,9\nNet income,2\nRevenue by line:,\nCloud,4\nCost of sales:,\nCloud,1\n"
    assert values(market_of({"Acme.csv": text})) == {
        "Revenue": (9_000_000, "USD"),
        "Net income": (2_000_000, "USD"),
        "Revenue by line, Cloud": (4_000_000, "USD"),
        "Cost of sales, Cloud": (1_000_000, "USD"),
    }


def test_under_a_named_company_row_labels_are_its_segments(market_of):
    text = "$M,2024\nRevenue:,\nCloud,4\nTotal,9\nCost of sales:,\nCloud,1\nTotal,2\n"
    assert revenue(market_of(text, '[market.files."*"]\ncompany = "Acme"')) == ["2024 9000000 USD"]


def test_a_name_is_not_carried_down_to_a_row_of_sums(market_of):
    market = market_of("company,year,revenue\nGlobex,2024,1\nAcme,2024,5\n,2024,6\n")
    assert revenue(market) == ["2024 5 None"]
    assert "row 4: it names no company" in problems(market)


def test_a_bare_number_among_scaled_ones_is_not_taken_at_its_word(market_of):
    market = market_of("company,year,revenue\nAcme,2022,$1.2M\nAcme,2023,1.5\nAcme,2024,$2M\n")
    assert revenue(market) == ["2024 2000000 USD", "2022 1200000 USD"]
    assert 'row 3: "1.5" states no scale' in market.readings[0].problems[0]


def test_a_database_that_numbers_its_companies_is_read_through_a_chosen_view(market_of, tmp_path):
    with duckdb.connect(tmp_path / "acme.duckdb") as database:
        database.execute("""
            CREATE TABLE results AS SELECT 7 AS company_id, 2024 AS "year", 5 AS revenue;
            CREATE VIEW named AS SELECT 'Acme' AS company, "year", revenue FROM results""")
    market = market_of({"acme.duckdb": (tmp_path / "acme.duckdb").read_bytes()})
    assert revenue(market) == []
    assert 'only by "company_id"' in problems(market)
    assert revenue(market_of(None, '[market.files."*"]\nsheets = ["named"]')) == ["2024 5 None"]


def test_a_late_decimal_is_not_rounded(market_of):
    rows = "".join(f"Firm {number},2024,{number}\n" for number in range(4_000))
    assert revenue(market_of(f"company,year,revenue\n{rows}Acme,2024,12.7\n")) == ["2024 12.7 None"]


def test_filings_are_dated_by_their_own_span(market_of):
    market = market_of(
        "ticker,fy,fp,start,end,tag,val,unit\n"
        "ACME,2024,FY,2023-01-01,2023-12-31,Revenues,40,USD\n"
        "ACME,2024,FY,2024-01-01,2024-12-31,Revenues,50,USD\n"
        "ACME,2024,Q3,2024-01-01,2024-09-30,Revenues,36,USD\n"
    )
    assert revenue(market) == ["2024-12-31 50 USD", "2023-12-31 40 USD"]
    assert "row 4: 2024-01-01 to 2024-09-30 is not a month" in problems(market)


def test_a_snapshot_takes_its_date_from_its_name_and_never_from_today(market_of):
    text = (
        "Company,Valuation,Date Joined,Year Founded\n"
        "Acme,$2B,2021-03-04,2012\nGlobex,Unknown,2020-01-02,2010\n"
    )
    assert [figure.period for figure in market_of(text).figures(ACME)] == ["undated"]
    assert market_of({"unicorns_2024-05-01.csv": text}).figures(ACME)[0].period == "2024-05-01"


@pytest.mark.parametrize(
    ("text", "message", "setting", "right"),
    [
        (
            "company;year;revenue\nAcme;2024;1.234\n",
            "could be 1.234 or 1234",
            'decimal = ","',
            "2024 1234 None",
        ),
        (
            "company,date,revenue\nAcme,03/04/2024,5\n",
            "could be 2024-03-04",
            'dates = "day-first"',
            "2024-04-03 5 None",
        ),
        (
            "Metric,03/04/2024\nRevenue,5\n",
            "could be 2024-03-04",
            'dates = "day-first"\ncompany = "Acme"',
            "2024-04-03 5 None",
        ),
        ("company,2023,2024\nAcme,,5\n", "what its numbers are", 'metric = "Revenue (€k)"', "2024 5000 EUR"),
        (
            "year,revenue\n2024,5\n",
            "no column names the company",
            'company = "ACME"\ncurrency = "CHF"',
            "2024 5 CHF",
        ),
        (
            "company,year,period,revenue\nAcme,2024,2,5\n",
            "a quarter or a month",
            'columns = { period = "quarter" }',
            "2024 Q2 5 None",
        ),
        (
            "company,period,revenue\nAcme,spring,5\n",
            '"spring" under "period"',
            'columns = { period = "ignore" }\nperiod = "H1 2024"',
            "2024 H1 5 None",
        ),
        (
            "company,year,currency,Revenue ($M)\nAcme,2024,EUR,5\n",
            '"Revenue ($M)" = "Revenue (USD millions)"',
            'columns = { "Revenue ($M)" = "Revenue (USD millions)" }',
            "2024 5000000 USD",
        ),
        (
            "In millions\ncompany,year,revenue\nAcme,2024,5\nin thousands\n",
            "more than one scale",
            'scale = "millions"',
            "2024 5000000 None",
        ),
    ],
)
def test_real_ambiguity_names_the_setting_that_resolves_it(market_of, text, message, setting, right):
    market = market_of(text)
    assert revenue(market) == []
    assert message in problems(market)
    assert setting.split()[0] in problems(market)
    settled = market_of(text, f'[market.files."exp*.csv"]\n{setting}')
    assert (revenue(settled), problems(settled)) == ([right], "")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Acme,2024 Q3,about 5,USD", 'row 4: "about 5" is not a number'),
        ("Acme,soon,5,USD", 'row 4: the period "soon"'),
        ("Acme,2024 Q3,1,700,USD", "row 4: it has 5 cells"),
        ("Acme,2024 Q3,€5,USD", 'row 4: "€5" is not in USD'),
        (",2024 Q3,5,USD", "row 4: it names no company"),
        ("\ncompany,period,costs,currency\nAcme,2024 Q3,5,USD", "row 5: a second table starts here"),
    ],
)
def test_a_bad_row_is_named_and_the_others_are_used(market_of, row, message):
    market = market_of(f"{CLEAN}{row}\n")
    assert revenue(market) == RIGHT
    assert message in problems(market)


def test_a_second_wide_table_is_not_read_under_the_first_ones_years(market_of):
    market = market_of({"Acme.csv": ",2022,2023\nRevenue,5,6\nBudget,2024,2025\nRevenue,7,8\n"})
    assert revenue(market) == ["2023 6 None", "2022 5 None"]
    assert "second table" in problems(market)
