"""Which figures are news, and how their periods and changes are put to readers."""

from datetime import date

from click.testing import CliRunner

from rivalbrief.cli import main
from rivalbrief.domain.scope import Competitor
from rivalbrief.report.charts import describe_change
from rivalbrief.stories.novelty import mark_news, unrecorded

ACME = Competitor(name="Acme", ticker="ACME")
SPRING = date(2026, 3, 16)
ANNUAL = {"ACME_annual.csv": "name,12/31/2025,12/31/2024\nRevenue,400000000,350000000\n"}
QUARTERLY = {"ACME_quarterly.csv": "name,12/31/2025,09/30/2025,06/30/2025\nRevenue,110000000,9e7,8e7\n"}


def test_a_quarter_does_not_restate_the_year_that_ends_with_it(market_of):
    known = unrecorded(market_of(ANNUAL).key_figures(ACME, SPRING), ())
    newest, *_ = mark_news(market_of(QUARTERLY).key_figures(ACME, SPRING), known)
    assert (newest.period, newest.period_kind, newest.novelty) == ("2025-12-31", "quarter", "new")
    assert not any(
        figure.novelty for figure in mark_news(market_of().key_figures(ACME, SPRING), [*known, newest])
    )


def test_the_command_says_which_is_the_year_and_takes_that_name_back(market_of, tmp_path):
    market = market_of(ANNUAL | QUARTERLY)
    shown = CliRunner().invoke(main, ["market", "ACME", "-w", str(tmp_path)]).stdout
    assert "year to 2025-12-31" in shown and "quarter to 2025-12-31" in shown
    assert [figure.value for figure in market.figures(ACME, period="year to 2025-12-31")] == [400_000_000]


def test_a_refreshed_snapshot_has_changed_and_is_not_restated(market_of):
    known = market_of("Company,Valuation\nAcme,$2B\n").figures(ACME)
    (figure,) = mark_news(market_of("Company,Valuation\nAcme,$3B\n").figures(ACME), known)
    assert describe_change(figure) == "changed from $2B"
