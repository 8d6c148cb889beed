from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rivalbrief.text.quantities import digit_readings, find_quantities


def read(text):
    return [(quantity.value, quantity.unit) for quantity in find_quantities(text)]


@pytest.mark.parametrize(
    ("wordings", "expected"),
    [
        (
            ["$50M", "$50 million", "US$50mn", "USD 50,000,000", "fifty million dollars", "$0.05bn"],
            [(5e7, "USD")],
        ),
        (["€1.5B", "EUR 1.5 billion", "1,5 billion euros"], [(1.5e9, "EUR")]),
        (["€2.500.000", "2.500.000,00 €", "€2,500,000", "€25,00,000", "€2.500 million"], [(2.5e6, "EUR")]),
        (["CHF 1'299", "CHF 1’299.00", "CHF 1,299", "1\u202f299,00 CHF", "CHF 1.299,00"], [(1299, "CHF")]),
        (["0,125%", "0.125%"], [(Decimal("0.125"), "%")]),
        (["C$5 million", "$5 million CAD"], [(5e6, "CAD")]),
        (["half a million", "500k", "five hundred thousand"], [(5e5, "")]),
        (["12%", "12 percent", "twelve per cent", "1,200 basis points"], [(12, "%")]),
        (["-3%", "(−3%)"], [(-3, "%")]),
        (["$0.13", "13 cents"], [(Decimal("0.13"), "USD")]),
        (
            ["Q3 2025", "third quarter of 2025", "3Q25", "Q3'25", "third-quarter FY25", "Q3 FY2025"],
            [(3, "Q"), (2025, "")],
        ),
        (["H1", "first half"], [(1, "H")]),
        (["March 9, 2026", "9 March 2026", "Mar. 9th, 2026", "2026-03-09"], [(309, ""), (2026, "")]),
        (["$5-6 million", "$5 to $6 million", "$5M and $6M"], [(5e6, "USD"), (6e6, "USD")]),
        (["10-12%", "10% - 12%", "10 to 12 percent"], [(10, "%"), (12, "%")]),
        (["from $900,000 to $1.2 million"], [(9e5, "USD"), (1.2e6, "USD")]),
        (["2025-26", "2025 and 2026"], [(2025, ""), (2026, "")]),
        (["twenty-five", "25", "25th"], [(25, "")]),
        (["they may march on", "SGX942", "a tenant"], []),
    ],
)
def test_wordings_of_one_quantity_read_the_same(wordings, expected):
    assert {wording: read(wording) for wording in wordings} == dict.fromkeys(wordings, expected)


@pytest.mark.parametrize(
    ("digits", "readings"),
    [
        ("2.500.000", {",": "2500000"}),
        ("1’299.50", {".": "1299.5"}),
        ("1.299", {".": "1.299", ",": "1299"}),
        ("0.125", {".": "0.125"}),
        ("1.299,-", {",": "1299"}),
        ("1,2,3", {}),
    ],
)
def test_digits_are_read_under_every_decimal_mark_that_fits(digits, readings):
    assert digit_readings(digits) == {mark: Decimal(value) for mark, value in readings.items()}


@given(st.text("0019.,'’\u00a0", max_size=14))
def test_any_digits_and_separators_in_prose_can_be_read(text):
    assert all(quantity.value >= 0 for quantity in find_quantities(text))


def test_a_day_includes_its_month_but_not_the_reverse():
    day, month = find_quantities("on March 9, or in March")
    assert day.includes(month) and not month.includes(day)


@given(
    st.lists(
        st.sampled_from(["$", "1", ",", ".", " ", "-", "Q", "FY", "May", "mİllion", "ſix", "٣", "%", "th"])
    )
)
def test_offsets_point_into_any_text(pieces):
    text = "".join(pieces)
    assert all(0 <= quantity.start < quantity.end <= len(text) for quantity in find_quantities(text))


@pytest.mark.parametrize(
    "text",
    [
        "2000 Millionen Euro",
        "2 milliards d'euros",
        "2 mil millones de euros",
        "2 miliardi di euro",
        "2 Mrd €",
    ],
)
def test_a_sum_is_the_same_in_another_language(text):
    (found,) = find_quantities(text)
    assert (found.value, found.unit) == (2_000_000_000, "EUR")
