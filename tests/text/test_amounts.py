import math
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rivalbrief.text.amounts import AmbiguousAmount, Unit, parse_amount, split_unit, stated_unit

NUMBERS = st.decimals(0, 10**12, places=2) | st.integers(0, 10**12).map(Decimal)
STYLES = st.sampled_from(
    [(",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("’", "."), ("", "."), ("", ",")]
)
SIGNS = st.sampled_from([("{}", 1), ("+{}", 1), ("-{}", -1), ("−{}", -1), ("({})", -1), ("{}-", -1)])
CURRENCIES = st.sampled_from(
    [("{}", None), ("${}", "$"), ("{} €", "EUR"), ("GBP {}", "GBP"), ("C${}", "CAD")]
)
SCALES = st.sampled_from([("", 0), ("k", 3), ("M", 6), (" million", 6), (" Mio.", 6), ("bn", 9), ("T", 12)])


def written(number, style):
    return f"{number:,}".translate({ord(","): style[0], ord("."): style[1]})


@given(NUMBERS, STYLES, SIGNS, CURRENCIES, SCALES)
def test_an_amount_comes_back_exactly(number, style, sign, currency, scale):
    amount = parse_amount(sign[0].format(currency[0].format(written(number, style) + scale[0])), style[1])
    assert amount.value == float(sign[1] * number.scaleb(scale[1]))
    assert amount.unit.currency == currency[1]


@given(NUMBERS, STYLES)
def test_without_a_known_decimal_mark_it_is_right_or_called_ambiguous(number, style):
    with suppress(AmbiguousAmount):
        assert parse_amount(written(number, style)).value == float(number)


@given(st.text(max_size=20) | st.text("0123456789.,-()$€ e%MB²", max_size=14))
def test_any_text_is_a_finite_amount_a_blank_or_a_value_error(text):
    with suppress(ValueError):
        amount = parse_amount(text)
        assert amount is None or math.isfinite(amount.value)


@pytest.mark.parametrize(
    ("text", "value"),
    [("$1,234", 1234), ("(56)", -56), ("1.2B", 1.2e9), ("$(1.5)M", -1.5e6), ("9.0753E+10", 90753e6),
     ("12.5%", 12.5), ("1,23,45,678", 12345678), ("₹5 crore", 5e7), ("3.5亿", 3.5e8),
     ("Rs. 500", 500), ('="42"', 42)],
)  # fmt: skip
def test_amounts(text, value):
    assert parse_amount(text, ".").value == value


@pytest.mark.parametrize(
    ("text", "value"),
    [("49,- €", 49), ("CHF 49.–", 49), ("299:-", 299), ("1.299,- €", 1299), ("-49,- €", -49), ("49-", -49)],
)
def test_a_dash_in_place_of_cents_is_no_minus(text, value):
    assert parse_amount(text).value == value


@pytest.mark.parametrize("text", ["None", "Unknown", "N/A", "–", "", "#N/A"])
def test_blanks_are_not_zero(text):
    assert parse_amount(text) is None


@pytest.mark.parametrize(
    "text", ["10-20", "~5M", ">100", "1,2,3", "12 apples", "B2", "inf", "#DIV/0!", "$5 €", "5x"]
)
def test_what_is_no_exact_amount_is_refused(text):
    with pytest.raises(ValueError, match="not a number"):
        parse_amount(text)


@pytest.mark.parametrize(
    ("heading", "name", "unit"),
    [
        ("Revenues ($M)", "Revenues", Unit(6, "$")),
        ("Revenue, EUR bn", "Revenue", Unit(9, "EUR")),
        ("revenue_usd_m", "revenue", Unit(6, "USD")),
        ("revenue_m", "revenue", Unit(6)),
        ("RevenueUSD", "Revenue", Unit(None, "USD")),
        ("Umsatz in TEUR", "Umsatz", Unit(3, "EUR")),
        ("Sales [£'000]", "Sales", Unit(3, "GBP")),
        ("Sales (MSEK, adjusted)", "Sales (adjusted)", Unit(6, "SEK")),
        ("Revenue (in billion U.S. dollars)", "Revenue", Unit(9, "USD")),
        ("Revenue (x1000)", "Revenue", Unit(3)),
        ("营业收入（亿元）", "营业收入", Unit(8, "CNY")),
        ("Margin %", "Margin", Unit(percent=True)),
        ("Series B", "Series B", Unit()),
        ("Series B ($M)", "Series B", Unit(6, "$")),
        ("Emissions (t)", "Emissions (t)", Unit()),
        ("Units", "Units", Unit()),
    ],
)
def test_units_in_headings(heading, name, unit):
    assert split_unit(heading) == (name, unit)


@pytest.mark.parametrize(
    ("sentence", "unit"),
    [
        ("(In millions of USD, except shares in thousands)", Unit(6, "USD")),
        ("All figures €000", Unit(3, "EUR")),
        ("Results 2024, $M", Unit(6, "$")),
        ("Firms worth over $1 billion", Unit(None, "$")),
        ("Rivals with ARR above $1M", Unit()),
        ("Thousands of companies to try", Unit()),
    ],
)
def test_units_in_titles(sentence, unit):
    assert stated_unit(sentence) == unit
