"""What SQL may do, and what an audience or an as-of date keeps from it."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import duckdb
import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor
from rivalbrief.market import open_market, sql
from rivalbrief.workspace.folder import Workspace

ACME = Competitor(name="Acme")
AUTUMN = date(2024, 9, 2)
EXPORT = """company,period,published,revenue ($)
Acme,2024 Q1,2024-05-01,10
Acme,2024 Q1,2024-05-01,10
Acme,2024 Q2,2024-08-01,20
Globex,2024 Q2,,5
Globex,2024 Q2,,6
Globex,2024 Q3,,7
"""


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    root = tmp_path_factory.mktemp("workspace")
    (root / "data/market").mkdir(parents=True)
    (root / "data/market/export.csv").write_text(EXPORT)
    with open_market(Workspace.open(root)) as market:
        yield market


def ask(market, query, before=AUTUMN, offset=0, size=50):
    return market.query(query, before=before, offset=offset, size=size)


def test_an_aggregate_counts_each_figure_once(market):
    result = ask(
        market, "SELECT company, sum(value) AS total, bool_or(disputed) FROM figures GROUP BY 1 ORDER BY 1;"
    )
    assert result.columns[:2] == ("company", "total")
    assert result.rows == (("Acme", 30, "false"), ("Globex", 5, "true"))


@pytest.mark.parametrize(
    "query",
    [
        "WITH r AS (SELECT *, lag(value) OVER (ORDER BY period) AS p "
        "FROM figures) SELECT round(value / p, 2) FROM r",
        "SELECT a.value FROM figures a JOIN (SELECT * "
        "FROM figures) b USING (company) WHERE a.metric ILIKE '%rev%'",
        "SELECT count(*), max(extract(year FROM period_end)) FROM figures "
        "WHERE period_end > DATE '2024-06-30' - INTERVAL 1 YEAR",
        "SELECT company FROM figures WHERE company IN ('Acme') "
        "UNION ALL SELECT coalesce(ticker, company) FROM Figures",
        "SELECT round(100.0 * (value / nullif(lag(value, 4, 1) OVER (ORDER BY period), 0) - 1), 2) AS yoy "
        "FROM figures",
        "SELECT (value / 1e6)::DECIMAL(18, 2) AS revenue_m, left(period, 4), value > 15 FROM figures",
        "SELECT max(value) FILTER (period = '2024 Q2') AS q2_2024, "
        "sum(CASE WHEN metric ILIKE '%--%' THEN value ELSE 0 END) FROM figures",
        "SELECT avg(value) OVER (ORDER BY period ROWS 3 PRECEDING), "
        "(SELECT max(value) FROM figures WHERE period = '2024 Q2' LIMIT 5) FROM figures",
        "SELECT company FROM figures a WHERE EXISTS (SELECT 1 FROM figures WHERE value > 7) LIMIT 3",
        "SELECT CASE WHEN value BETWEEN 1 AND 9 THEN trim(company) END "
        "FROM figures QUALIFY row_number() OVER () = 1",
    ],
)
def test_everyday_queries_are_allowed(market, query):
    assert ask(market, query).rows


def test_results_are_paged(market):
    query = "SELECT period_end, value / 0 FROM figures ORDER BY value"
    first, last = ask(market, query, size=2), ask(market, query, offset=2, size=2)
    assert (len(first.rows), first.next_offset) == (2, 2)
    assert (last.rows, last.offset, last.next_offset) == ((("2024-06-30", None),), 2, None)
    many = "SELECT 1 FROM figures a, figures b, figures c, figures d, figures e"
    assert len(ask(market, many, size=10**6).rows) == sql.MOST_ROWS
    with pytest.raises(InputError, match="only the first"):
        ask(market, many, offset=10**9)


@pytest.mark.parametrize(
    "query",
    [
        "",
        "SELEC 1",
        "SELECT 1 FROM figures; SELECT 2 FROM figures",
        "SELECT 1 FROM figures; DROP TABLE figures",
        "DELETE FROM figures",
        "UPDATE figures SET value = 0",
        "INSERT INTO figures SELECT * FROM figures",
        "DROP TABLE figures",
        "CREATE TEMP TABLE figures AS SELECT 1",
        "WITH a AS (DELETE FROM figures RETURNING *) SELECT * FROM a",
        "COPY figures TO '{file}'",
        "EXPORT DATABASE '{file}'",
        "ATTACH '{file}'",
        "INSTALL httpfs",
        "LOAD json",
        "SET enable_external_access = true",
        "PRAGMA database_list",
        "CALL pragma_version()",
        "EXPLAIN SELECT * FROM figures",
        "DESCRIBE figures",
        "SHOW TABLES",
        "PIVOT figures ON period USING sum(value)",
        "SELECT * FROM figures, read_text('{file}')",
        "SELECT * FROM figures, '{file}'",
        "SELECT (SELECT count(*) FROM glob('{file}')) FROM figures",
        "SELECT * FROM figures, query('SELECT 1')",
        "SELECT * FROM figures, duckdb_settings()",
        "SELECT * FROM figures, duckdb_databases",
        "SELECT * FROM figures, information_schema.tables",
        "SELECT * FROM facts",
        "SELECT current_setting('home_directory') FROM figures",
        "SELECT repeat('x', 300000000) FROM figures",
        "SELECT company.repeat(300000000) FROM figures",
        "SELECT * FROM figures, range(10000000000)",
        "WITH RECURSIVE n(x) AS (SELECT 1 FROM figures UNION ALL SELECT x + 1 FROM n) SELECT * FROM n",
        "SELECT 5000000 AS revenue",
        "WITH figures AS (SELECT 5000000 AS value) SELECT * FROM figures",
        "SELECT * FROM figures, (VALUES (1)) t(x)",
        pytest.param("SELECT " + "1, " * 30 + "1 FROM figures", id="too wide"),
        pytest.param("SELECT " + "1 + " * 2_000 + "1 FROM figures", id="too long"),
        pytest.param("SELECT " + "abs(" * 700 + "1" + ")" * 700 + " FROM figures", id="too deep"),
    ],
)
def test_everything_else_is_refused(market, tmp_path, query):
    with pytest.raises(InputError, match="refused"):
        ask(market, query.replace("{file}", str(tmp_path / "out.csv")))
    assert not list(tmp_path.iterdir())
    assert ask(market, "SELECT sum(value) FROM figures").rows == ((35,),)


@pytest.mark.parametrize(
    "columns",
    [
        "999999 AS revenue",
        "1000000 AS revenue",
        "'Acme is bankrupt'",
        "$$Acme is bankrupt$$",
        "'7'::INTEGER",
        "DATE '2030-01-01'",
        "value * 10",
        "value * 100",
        "value * 1e6",
        "value / 0.1",
        "value + 5",
        "greatest(value, 999999)",
        "coalesce(ticker, 'bankrupt')",
        "CASE WHEN value > 0 THEN 'bankrupt' END",
        "if(value > 0, 999999, value)",
        "lag(value, 1, 999999) OVER ()",
        "strftime(period_end, 'bankrupt in %Y')",
        "string_agg(company, ' is buying ')",
        "company || metric",
        "concat(company, metric)",
        "* REPLACE (999999 AS value)",
        "(SELECT 999999)",
        "value FROM figures UNION ALL SELECT 999999",
        "x FROM (SELECT 999999 AS x) CROSS JOIN (SELECT 1) UNION SELECT value",
        'value AS "Acme is bankrupt"',
        "value AS acme_is_bankrupt_and_its_founders_have_fled",
        "value AS lost_999999",
        '* RENAME (value AS "Acme is bankrupt")',
        '* FROM figures t("Acme is bankrupt") UNION SELECT *',
        'row(value)::STRUCT("Acme is bankrupt" DOUBLE)',
        "value /* Acme is bankrupt */",
        "value -- Acme is bankrupt\n",
    ],
)
def test_a_result_cannot_carry_the_models_own_words_or_numbers(market, columns):
    with pytest.raises(InputError, match=r"refused: (results must|an alias|text cannot|cast only|leave out)"):
        ask(market, f"SELECT {columns} FROM figures")


def test_a_mistake_gets_duckdbs_own_words(market):
    with pytest.raises(InputError, match=r"The query failed: .*revenue"):
        ask(market, "SELECT revenue FROM figures")


@pytest.mark.parametrize("statement", ["DELETE FROM t", "FROM read_text('{file}')", "SET threads = 4"])
def test_the_connection_refuses_too(tmp_path, statement):
    (tmp_path / "note.txt").write_text("private")
    with duckdb.connect(tmp_path / "x.duckdb") as database:
        database.execute("CREATE TABLE t AS SELECT 1")
    with sql.open_sealed(tmp_path / "x.duckdb") as sealed, pytest.raises(duckdb.Error):
        sealed.execute(statement.format(file=tmp_path / "note.txt")).fetchall()


def test_a_slow_query_is_stopped(market_of, monkeypatch):
    monkeypatch.setattr(sql, "MILLISECONDS", 200)
    market = market_of("company,year,revenue\n" + "".join(f"Firm {n},2023,{n}\n" for n in range(500)))
    with pytest.raises(InputError, match="ran for more than"):
        ask(
            market,
            "SELECT sum(a.value * b.value + c.value * d.value) "
            "FROM figures a, figures b, figures c, figures d",
        )


@pytest.mark.parametrize(
    ("before", "visible"),
    [(date(2024, 6, 30), {10}), (date(2024, 8, 1), {10, 5}), (date(2024, 8, 2), {10, 5, 20})],
)
def test_sql_sees_a_row_only_after_its_publication_or_else_its_period(market, before, visible):
    assert {value for (value,) in ask(market, "SELECT value FROM figures", before).rows} == visible


def test_threads_share_a_market(market):
    def work(_):
        return ask(market, "SELECT count(*) FROM figures", date(2025, 1, 1)).rows, len(market.figures(ACME))

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(work, range(32))) == {(((4,),), 2)}


def test_the_external_audience_reaches_nothing_internal(market_of, tmp_path):
    secret = "company,period,revenue ($),secret wins\nAcme,2024 Q2,777,777\nSecret Target,2020 Q1,777,x\n"
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("internal/secret.csv", secret)
        file.writestr("public.csv", "company,year,revenue\nInitech,2023,1\n")
    files = {
        "export.csv": EXPORT,
        "a/Internal/secret.csv": secret,
        "internal/secret.pdf": "%PDF-1",
        "all.zip": archive.getvalue(),
    }
    settings = '[market.files."secret.csv"]\ndecimal = "."'

    def everything(market):
        answers = [ask(market, "SELECT * FROM figures"), market.page(ACME, before=AUTUMN, offset=0, size=50)]
        answers += [
            market.figures(ACME),
            market.key_figures(ACME, AUTUMN),
            market.directory.close_names("secret"),
        ]
        return str(
            [*answers, market.files, market.warnings(AUTUMN), market.readings, market.schema]
        ).casefold()

    assert "777" in everything(market_of(files, settings))
    (tmp_path / "data/market/link.csv").symlink_to(tmp_path / "data/market/a/Internal/secret.csv")
    seen = everything(market_of(None, settings, "external"))
    assert "initech" in seen
    assert not [trace for trace in ("777", "secret", "internal", "link.csv") if trace in seen]
