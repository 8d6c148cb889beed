import json

import pytest
from click.testing import CliRunner

from rivalbrief.cli import main

EXPORT = "Ticker;Year;Quarter;Revenues ($M);Cost of Revenue ($M)\nACME;2024;1;1,5;1\nACME;2024;2;2,5;1\n"


@pytest.fixture
def market(tmp_path):
    (tmp_path / "data/market").mkdir(parents=True)
    (tmp_path / "data/market/export.csv").write_text(EXPORT)
    (tmp_path / "data/market/names.csv").write_text("ticker,name\nACME,Acme Robotics Inc\n")
    return lambda *arguments: CliRunner().invoke(main, ["market", "-w", str(tmp_path), *arguments])


@pytest.mark.parametrize("name", ["ACME", "acme", "Acme Robotics"])
def test_json_is_a_list_of_figures_newest_first_with_no_watchlist(market, name):
    result = market(name, "--metric", "revenue", "--json")
    assert result.exit_code == 0
    assert [
        (figure["period"], figure["value"], figure["currency"], figure["source"])
        for figure in json.loads(result.stdout)
    ] == [
        ("2024 Q2", 2_500_000, "USD", "export.csv, row 3"),
        ("2024 Q1", 1_500_000, "USD", "export.csv, row 2"),
    ]


def test_the_watchlist_gives_the_ticker_and_the_text_shows_how_the_file_was_read(market, tmp_path):
    (tmp_path / "competitors.csv").write_text("name,aliases,ticker\nRoadrunner,Acme Robotics,ACME\n")
    result = market("roadrunner", "--period", "second quarter 2024")
    for part in (
        "Roadrunner (ACME)",
        "2,500,000",
        "+66.7%",
        "semicolons, decimal commas",
        '"Revenues ($M)" in millions',
    ):
        assert part in result.stdout
    assert "export.csv is old" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["Robotics"], "Did you mean: Acme Robotics Inc"),
        (["ACME", "--metric", "profit"], "It has: Revenues; Cost of Revenue"),
        (["ACME", "--period", "2019"], "Its newest periods are: 2024 Q2, 2024 Q1"),
        (["ACME", "--as-of", "2024-01-01"], "no figures for it before 2024-01-01"),
    ],
)
def test_no_match_is_an_empty_list_with_the_reason(market, arguments, reason):
    result = market(*arguments, "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (2, [])
    assert reason in result.stderr


def test_no_export_says_where_to_put_one(tmp_path):
    result = CliRunner().invoke(main, ["market", "Acme", "-w", str(tmp_path)])
    assert result.exit_code == 2
    assert "There is no export in" in result.stderr
