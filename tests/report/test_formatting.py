"""How numbers, dates and long text are written."""

from datetime import date

import pytest

from rivalbrief.domain.report import Usage
from rivalbrief.domain.scope import Window
from rivalbrief.report.formatting import amount, clip, cost, span
from tests.report.reports import report


@pytest.mark.parametrize(
    ("value", "currency", "written"),
    [
        (90_753_000_000, "USD", "$90.8B"),
        (999_600_000, "EUR", "€1B"),
        (-4_100_000, "GBP", "−£4.1M"),
        (12_500, "JPY", "JPY\u00a012.5K"),
        (4_500, None, "4,500"),
        (1.5, "USD", "$1.50"),
        (0.004, None, "0.004"),
        (0, "USD", "$0"),
    ],
)
def test_amounts(value, currency, written):
    assert amount(value, currency) == written


def test_a_window_across_a_month_or_a_year():
    assert span(Window(start=date(2025, 9, 29), end=date(2025, 10, 5))) == "29 September – 5 October 2025"
    assert span(Window(start=date(2025, 12, 29), end=date(2026, 1, 4))) == "29 December 2025 – 4 January 2026"


def test_a_cut_shows_even_in_text_without_spaces():
    assert clip("one two, three", 2) == "one two…"
    assert clip("one\ntwo", 2) == "one two"
    assert clip("字" * 500, 2) == "字" * 20 + "…"


def test_an_unknown_price_is_not_called_free():
    assert "price unknown" in cost(report(usage=Usage(model_calls=3)))
    assert "under $0.01" in cost(report(usage=Usage(model_calls=3, cost=0.002)))
