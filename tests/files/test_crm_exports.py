"""Exports in the shapes that Salesforce, HubSpot and Pipedrive give them add up rightly."""

import io
from datetime import date, datetime

import pytest
import xlsxwriter

from rivalbrief.domain.figures import WinLoss
from rivalbrief.domain.scope import Competitor
from rivalbrief.files.crm import read_deals
from rivalbrief.store.deals import Deals, Export

WATCHLIST = [Competitor(name="Haulwise"), Competitor(name="Routelark")]
HEADER = "Opportunity Name,Account Name,Stage,Amount,Close Date,Competitor,Loss Reason\n"


def deals_in(*files, warn=lambda _: None):
    """Read exports, given oldest first."""
    exports = []
    for day, content in enumerate(files, 1):
        data = content.encode("cp1252") if isinstance(content, str) else content
        exports.append(Export("a", datetime(2026, 3, day), read_deals(data, "a", None, warn)))
    return Deals(exports, WATCHLIST, date(2026, 3, 31))


def total(*files):
    return WinLoss(deals=tuple(deals_in(*files).against_all()))


def sums(*files):
    record = total(*files)
    return record.won, record.won_value.sums, record.lost, record.lost_value.sums


def workbook(*rows):
    """Build an xlsx file, in which a pair is a number with its format."""
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        book.add_worksheet("About").write(0, 0, "Deals")
        sheet = book.add_worksheet("Report")
        for number, row in enumerate(rows, 2):
            for column, cell in enumerate(row, 1):
                value, code = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(number, column, value, book.add_format({"num_format": code}))
    return saved.getvalue()


def test_a_deal_with_a_row_for_each_rival_and_no_id_counts_once():
    export = (
        f"{HEADER}New,Alder,Closed Lost,120000.00,1/15/2026,Haulwise,\n"
        "New,Alder,Closed Lost,120000.00,1/15/2026,Routelark,\n"
        "New,Birch,Closed Lost,120000.00,1/15/2026,Haulwise,\n"
        '\n"Confidential Information - Do Not Distribute"\n'
    )
    assert sums(export) == (0, {}, 2, {"": 240_000})
    assert [deals_in(export).against(rival).lost for rival in WATCHLIST] == [2, 1]


def test_ids_that_excel_rounded_join_no_deals():
    header = "Record ID,Deal Name,Deal Stage,Amount,Close Date,Competitor\n"
    first = "1.82346E+11,A,Closed won,10000,1/15/2026 14:32,Haulwise\n"
    second = "1.82346E+11,B,Closed lost,30000,2/15/2026 14:32,Routelark\n"
    for files in (
        [first + second],
        [first, second],
        [first.replace("1.82346E+11", "182345678901"), first + second],
    ):
        assert sums(*(header + rows for rows in files)) == (1, {"": 10_000}, 1, {"": 30_000})


@pytest.mark.parametrize(("newer", "won"), [("17,Birch,Lost,30000", 1), ("17,Alder Ltd,Lost,10000", 0)])
def test_a_short_id_in_two_exports_is_one_deal_only_if_more_agrees(newer, won):
    export = "Deal ID,Deal,Status,Value,Close Date,Competitor\n{},2026-01-15,Haulwise\n".format
    record = total(export("17,Alder,Won,10000"), export(newer))
    assert (record.won, record.lost) == (won, 1)


@pytest.mark.parametrize(("day", "won"), [("2026-01-19", 1), ("2026-02-15", 2)])
def test_a_corrected_close_date_makes_no_second_deal(day, won):
    export = f"{HEADER}New,Alder,Won,10000,{{}},Haulwise,\n".format
    assert total(export("2026-01-15"), export(day)).won == won


@pytest.mark.parametrize(
    ("headings", "cells", "expected"),
    [
        ("Opportunity Currency;Amount (converted)", "JPY;80000", {"": 80_000}),
        ("Currency;Amount in company currency", "JPY;80000", {"": 80_000}),
        ("Amount (converted) Currency;Amount Currency;Amount", "USD;JPY;9000000", {"JPY": 9_000_000}),
        ("CurrencyIsoCode;Amount (converted) Currency;Amount (converted)", "JPY;USD;80000", {"USD": 80_000}),
        ("Betrag Währung;Betrag", "EUR;12500,00", {"EUR": 12_500}),
        ("Amount", "GBP 3.000,00 (EUR 3.450,00)", {"GBP": 3_000}),
        ("Montant", "1\xa0250\xa0000,00 €", {"EUR": 1_250_000}),
        ("Currency;Amount", "US Dollar (USD);500", {"USD": 500}),
        ("Currency;Amount", "Japanese Yen;500", {"Japanese Yen": 500}),
        ("Currency;Amount", "Swedish Krona;500", {"Swedish Krona": 500}),
        ("Currency;Amount", "EUR;0", {}),
    ],
)
def test_an_amount_is_in_its_own_currency(headings, cells, expected):
    export = f"Deal;Stage;Close Date;Competitor;{headings}\nA;Won;15.02.2026;Haulwise;{cells}\n"
    assert total(export).won_value.sums == expected


def test_round_thousands_among_decimals_are_not_thousandths():
    rows = (f"{amount},,Won,{amount},2026-01-15,Haulwise,\n" for amount in ("12500.00", "21.000", "833.333"))
    assert total(HEADER + "".join(rows)).won_value.sums == {"": 34_300}


def test_currencies_that_only_a_cells_format_shows_are_not_added():
    formats = ["[$€-407] #,##0.00", '"JPY"\\ #,##0;[Red]-#,##0', '_-"£"* #,##0_-', "#,##0.00\\ \\€", "#,##0"]
    rows = ([f"D{at}", "Won", (1000, code), "2026-01-15", "Haulwise"] for at, code in enumerate(formats))
    export = workbook(["Deal", "Stage", "Amount", "Close Date", "Competitor"], *rows)
    assert total(export).won_value.sums == {"EUR": 2000, "JPY": 1000, "GBP": 1000, "": 1000}


def test_a_grouped_report_gives_every_row_its_groups_and_counts_no_subtotal():
    export = workbook(
        ["Competitor  ↑", "Stage  ↑", "", "Opportunity Name", "Amount", "Close Date"],
        ["Haulwise", "Closed Won", "", "A", 10_000, "1/15/2026"],
        ["", "", "", "B", 20_000, "1/16/2026"],
        ["", "Subtotal", "Sum", "", 30_000],
        ["", "", "Count", 2],
        ["", "Closed Lost", "", "C", 40_000, "1/16/2026"],
        ["Total", "", "Sum", "", 70_000],
        ["Confidential Information - Do Not Distribute"],
    )
    assert sums(export) == (2, {"": 30_000}, 1, {"": 40_000})
    assert not deals_in(export).warnings


def test_pipedrives_times_of_winning_and_losing_date_a_deal():
    headings = ["Title", "Status", "Expected close date", "Won time", "Lost time", "Competitor"]
    export = (
        f"{','.join(f'Deal - {heading}' for heading in headings)}\n"
        "A,Won,2025-06-01,2025-12-15 10:00:00,,Haulwise\nB,Lost,2025-06-01,,2026-02-15 10:00:00,Haulwise\n"
    )
    assert {name: one.won for name, one in total(export).quarters.items()} == {"2025 Q4": 1, "2026 Q1": 0}


def test_an_export_without_close_dates_is_named():
    warnings = []
    deals_in("Deal,Stage,Competitor\nA,Won,Haulwise\n", warn=warnings.append)
    assert warnings == ['a has no column "Close Date", so its deals are in no recap. Add it to the export.']


@pytest.mark.parametrize("cell", ["No competitor", "--None--", "(No value)", "No Competition"])
def test_a_deal_without_a_rival_is_no_win_against_one(cell):
    assert total(f"{HEADER}A,,Won,1,2026-01-15,{cell},\n").won == 0


@pytest.mark.parametrize(
    ("reason", "printed"),
    [
        ("Bad reference from Birchway Couriers", "Bad reference from a customer"),
        ("parent birchway chose Haulwise", "parent a customer chose Haulwise"),
        ("Heard from Price Brothers about price", "Heard from a customer about price"),
        ("No SSO", "No SSO"),
        ("Ask jo@alder.example or +44 7700 900123", "Ask (contact) or (contact)"),
        ("Quoted 1 200 000 on 05/01/2026", "Quoted 1 200 000 on 05/01/2026"),
    ],
)
def test_a_reason_names_no_other_customer(reason, printed):
    others = ["New,Birchway Couriers", "New,Price Brothers", "SSO upsell,", "Haulwise takeout,"]
    rows = "".join(f"{other},Won,1,2026-01-15,,\n" for other in others)
    export = f"{HEADER}{rows}New,Cinder,Lost,1,2026-01-15,Haulwise,{reason}\n"
    assert total(export).loss_reasons == [(printed, 1)]
