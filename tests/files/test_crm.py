"""Wins and losses are counted rightly, or named as not counted."""

import os
from datetime import date

import pytest

from rivalbrief.domain.scope import Competitor
from rivalbrief.store.notes import Notes
from tests.files.documents import zipped
from tests.support.news import search, workspace

DAY = date(2026, 3, 16)
HAULWISE = Competitor(name="Haulwise")
HEADER = "Opportunity,Close Date,Stage,Competitor\n"


@pytest.fixture
def read(tmp_path):
    def read(files, watchlist="Haulwise\nRoutelark\n"):
        space = workspace(tmp_path)
        for name, content in ({"competitors.csv": f"name\n{watchlist}"} | files).items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Notes(space, "internal", DAY)

    return read


def score(notes, competitor=HAULWISE):
    record = notes.deals(competitor)
    return record.won, record.lost


def test_only_whole_stages_count_and_the_others_are_named(read):
    unclear = ["Win-back", "Won't Proceed", "Verbal Win", "Closed - Not Won", "Competitor Won"]
    unclear += ["Likely to win", "Won (by competitor)", "Closed - No Decision", "Almost lost"]
    stages = [*unclear, "Closed Lost", "closedwon", "6 - Closed Won (100%)", "Negotiation/Review"]
    rows = "".join(f"D{number},2026-01-10,{stage},Haulwise\n" for number, stage in enumerate(stages))
    notes = read({"notes/deals.csv": HEADER + rows})
    assert (score(notes), len(notes.deals(HAULWISE).deals)) == ((2, 1), 4)
    (warning,) = notes.warnings
    assert all(f'"{stage}" (1)' in warning for stage in unclear)


@pytest.mark.parametrize("path", ["notes/a.csv", "notes/a.txt", "data/market/a.csv", "data/news/a.csv"])
def test_the_crms_own_ticks_say_who_won(read, path):
    export = (
        "Name,AccountName,CloseDate,IsClosed,IsWon,Amount,Competitor__c,ContactEmail\n"
        "Renewal,Alder,2026-01-09,true,true,21000,Haulwise,jo@alder.example\n"
        "New,Dunmore,2026-02-03,true,false,31000,Haulwise,sam@dunmore.example\n"
        "Next,Gorse,2026-02-24,false,false,132000,Haulwise,lee@gorse.example\n"
    )
    notes = read({path: export})
    (note,) = notes.about(HAULWISE)
    assert note.text == (
        "Deals against Haulwise: won 1, lost 1, 1 open (too few for a win rate). "
        "By value: won 21K; lost 31K; open 132K."
    )
    assert not notes.warnings


def test_a_deal_that_is_not_won_may_be_open(read):
    notes = read({"notes/a.csv": "Name,IsWon,Competitor\nA,true,Haulwise\nB,false,Haulwise\n"})
    assert score(notes) == (0, 0) and 'no column "IsClosed"' in notes.warnings[0]


FEBRUARY = "006A,Alder,2026-01-09,Closed Won,Haulwise\n006B,Dunmore,2026-02-03,Closed Lost,Haulwise\n"


@pytest.mark.parametrize(
    ("march", "expected"),
    [
        ("006A,Alder,2026-01-12,Closed Won,Haulwise\n006B,Renamed,2026-03-03,Closed Won,Haulwise\n", (2, 0)),
        ("006B,Dunmore,2026-02-03,Closed Lost,\n", (1, 0)),
        ("006B,Dunmore,2026-05-01,Negotiation,Haulwise\n", (1, 0)),
        ("006C,Gorse,2026-03-01,Lost,Routelark\n006C,Gorse,2026-03-01,Lost,Haulwise\n", (1, 2)),
    ],
)
def test_the_newest_export_of_an_id_wins(read, tmp_path, march, expected):
    header = f"Opportunity ID,{HEADER}"
    read({"notes/z-old.csv": header + FEBRUARY})
    os.utime(tmp_path / "notes/z-old.csv", (1e9, 1e9))
    assert score(read({"notes/new.csv": header + march})) == expected


def test_of_exports_copied_on_one_day_the_one_with_later_deals_is_newer(read):
    header = f"Opportunity ID,{HEADER}"
    march = f"{header}006B,Dunmore,2026-03-03,Closed Won,Haulwise\n"
    assert score(read({"notes/mar.csv": march, "notes/feb.csv": header + FEBRUARY})) == (2, 0)


def test_deals_of_one_name_with_different_accounts_are_different(read):
    def export(*accounts):
        rows = (f"{n},{name},Renewal,2026-01-31,Lost,Haulwise\n" for n, name in enumerate(accounts, 1))
        return f"ID,Account Name,{HEADER}{''.join(rows)}"

    notes = read({"notes/uk.csv": export("Birch", "Cinder"), "notes/us.csv": export("Alder", "Birch")})
    assert score(notes) == (0, 3)


@pytest.mark.parametrize(
    ("cell", "rivals", "unwatched"),
    [
        ("Haulwise and Routelark", ["Haulwise", "Routelark"], ""),
        ("Haulwise\nRoutelark", ["Haulwise", "Routelark"], ""),
        ("Haulwise, Inc. / routelark", ["Haulwise", "Routelark"], ""),
        ("Haulwise (incumbent)", ["Haulwise"], ""),
        ("Haulwise Pro; Haulwise", ["Haulwise"], ""),
        ("Smith & Sons + Haulwise", ["Haulwise", "Smith & Sons"], ""),
        ("Haulwise & Quillbase, Inc.", ["Haulwise"], "Quillbase, Inc."),
        ("Relay Robotics", [], "Relay Robotics"),
        ("not Haulwise", [], "not Haulwise"),
    ],
)
def test_a_deal_counts_for_each_rival_in_its_cell(read, cell, rivals, unwatched):
    watched = ["Haulwise", "Routelark", "Smith & Sons", "Relay"]
    notes = read({"notes/a.csv": f'{HEADER}A,2026-01-10,Lost,"{cell}"\n'}, "\n".join(watched))
    assert [name for name in watched if score(notes, Competitor(name=name)) == (0, 1)] == rivals
    assert [f'"{unwatched}" (1)' in warning for warning in notes.warnings] == ([True] if unwatched else [])


@pytest.mark.parametrize(
    ("headings", "cells", "money"),
    [
        ("Amount", '"$21,000"', (21_000, "$")),
        ("Amount", '"21.000,50 €"', (21_000.5, "EUR")),
        ("Amount,CurrencyIsoCode", "$21000.50,CAD", (21_000.5, "CAD")),
        ("Amount (GBP k)", "21", (21_000, "GBP")),
        ("Amount", "ask Jo", (None, "")),
    ],
)
def test_a_deal_keeps_its_value_currency_and_day(read, headings, cells, money):
    notes = read({"notes/a.csv": f"{headings},{HEADER}{cells},A,2026-01-10,Won,Haulwise\n"})
    (deal,) = notes.deals(HAULWISE).deals
    assert ((deal.value, deal.currency), deal.closed) == (money, date(2026, 1, 10))


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.csv", "Who,Against,Mail\nAlder,Haulwise,jo@alder.example\n"),
        ("a.json", '{"records": [{"Competitor__c": "Haulwise", "Email": "jo@alder.example"}]}'),
        ("a.txt", "Account\tAmount\tStage\tVersus\nAlder\t5\tSigned\tHaulwise\n"),
    ],
)
def test_a_table_that_is_not_understood_is_named_and_not_shown(read, name, table):
    notes = read({f"notes/{name}": table})
    assert not notes.about(HAULWISE) and not notes.files(HAULWISE)
    assert notes.warnings[0].startswith(f"notes/{name} was not read")


@pytest.mark.parametrize("path", ["notes/a.csv", "data/market/a.csv", "data/market/a.zip"])
def test_an_export_past_the_limit_is_named(read, path):
    export = HEADER + f"{'A' * 1_000},2026-01-10,Won,Haulwise\n" * 21_000
    (warning,) = read({path: zipped({"a.csv": export}) if path.endswith("zip") else export}).warnings
    assert path in warning and "limit of 20 MB" in warning


def test_an_opendocument_export_among_the_news_is_counted_without_a_warning(read, tmp_path):
    def row(line):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, line.strip().split(',')))}</table:table-row>"

    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="Deals">'
        f"{row(HEADER)}{row('A,2026-01-10,Won,Haulwise')}"
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<m/>"}
    notes = read({"data/news/deals.ods": zipped(parts | {"content.xml": content})})
    assert (score(notes), notes.warnings) == ((1, 0), [])
    results, warnings = search(workspace(tmp_path), "archive")
    assert (results.gaps, warnings) == ([], [])


MONEY = "Opportunity,Close Date,Stage,Amount,Competitor,Loss Reason\n"


def test_money_is_added_up_by_currency_quarter_and_reason(read):
    rows = [
        "A1,2025-11-03,Won,$303000,Haulwise,",
        "A2,2025-12-31,Lost,$500000,Haulwise,Price",
        "A3,2026-01-01,Lost,$60123,Haulwise,price",
        "A4,2026-02-01,Lost,€20000,Haulwise,Reporting",
        "A5,2026-02-02,Lost,,Haulwise,Reporting",
        "A6,,Won,ask Jo,Haulwise,",
    ]
    record = read({"notes/a.csv": MONEY + "\n".join(rows)}).deals(HAULWISE)
    assert record.summary("Haulwise") == (
        "Deals against Haulwise: won 2, lost 4 (win rate 33%). "
        "By value: won $303K (1 with no amount); lost €20K and $560K (1 with no amount). "
        "By quarter: 2025 Q4 won 1 · $303K, lost 1 · $500K; "
        "2026 Q1 won 0, lost 3 · €20K and $60.1K (1 with no amount); 1 with no close date. "
        "Loss reasons: Reporting (2), price (2)."
    )
    assert record.lost_by_reason["price"].text == "$560K"
    assert "60123" not in record.model_dump_json()


def test_dollars_of_no_stated_country_are_not_added_to_us_dollars(read):
    rows = "A1,2026-01-05,Won,$10000,Haulwise,\nA2,2026-01-05,Won,USD 20000,Haulwise,\n"
    record = read({"notes/a.csv": f"{MONEY}{rows}A3,2026-01-05,Won,40000,Haulwise,"}).deals(HAULWISE)
    assert record.won_value.text == "US$20K and $10K and 40K in no stated currency"


@pytest.mark.parametrize(
    ("name", "reason", "printed"),
    [
        ("Dunmore Bakeries", "DUNMORE BAKERIES chose on price", "the customer chose on price"),
        ("Dunmore Bakeries - renewal", "Dunmore's board said no", "the customer's board said no"),
        ("Price Brothers", "Price", "Price"),
        ("Haulwise takeout", "Haulwise was cheaper", "Haulwise was cheaper"),
    ],
)
def test_a_reason_does_not_name_the_customer(read, name, reason, printed):
    notes = read({"notes/a.csv": f"{MONEY}{name},2026-01-05,Lost,1,Haulwise,{reason}"})
    assert notes.deals(HAULWISE).loss_reasons == [(printed, 1)]
