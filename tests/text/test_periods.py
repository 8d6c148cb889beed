from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rivalbrief.text.periods import named_period, parse_period, split_period

YEARS = st.integers(1990, 2060)
QUARTER_FORMS = [
    "{y} Q{q}", "{y}-Q{q}", "{y}q{q}", "Q{q} {y}", "Q{q}/{y}", "Q{q}'{s}", "Q{q}-{s}", "{q}Q{s}",
    "{q}Q {y}", "FY{s} Q{q}", "Q{q} FY{y}", "FY{y}Q{q}", "quarter {q}, {y}", "{y}年第{q}季度",
    "Q{q}{y}",
]  # fmt: skip


@given(YEARS, st.integers(1, 4), st.sampled_from(QUARTER_FORMS))
def test_a_quarter_comes_back(year, quarter, form):
    text = form.format(y=year, s=f"{year % 100:02}", q=quarter)
    period = parse_period(text)
    assert (period.label, period.fiscal) == (f"{year} Q{quarter}", "FY" in form)
    assert split_period(f"Net sales {text} ($M)") == ("Net sales ($M)", period)


@given(YEARS, st.integers(1, 12), st.sampled_from(["%Y-%m", "%m/%Y", "%B %Y", "%b-%y", "%b_%Y", "%YM%m"]))
def test_a_month_comes_back(year, month, form):
    assert parse_period(date(year, month, 1).strftime(form)).label == f"{year}-{month:02}"


@given(st.sampled_from([("year", 1), ("half", 2), ("quarter", 3), ("month", 11)]), YEARS)
def test_a_label_reads_as_its_own_period(kind, year):
    period = named_period(kind[0], year, kind[1])
    assert parse_period(period.label) == period


@given(st.text(max_size=20) | st.text("0123456789QHFYM-/' .", max_size=12))
def test_any_text_is_a_period_or_a_value_error(text):
    with suppress(ValueError):
        assert parse_period(text).label


@pytest.mark.parametrize(
    ("text", "kind", "label"),
    [
        ("second quarter of 2024", "quarter", "2024 Q2"),
        ("Q3 FY2023-24", "quarter", "2024 Q3"),
        ("1H24", "half", "2024 H1"),
        ("fiscal 2023", "year", "FY2023"),
        ("2023/24", "year", "FY2024"),
        ("2024A", "year", "2024"),
        ("Three months ended June 30, 2022", "quarter", "2022-06-30"),
        ("year to 2012-12-31", "year", "2012-12-31"),
    ],
)
def test_periods(text, kind, label):
    assert (parse_period(text).kind, parse_period(text).label) == (kind, label)


@pytest.mark.parametrize("text", ["Q5 2024", "H3 2024", "Q2", "24", "2026E", "ttm", "Year 1", "2020-2024"])
def test_what_names_no_period_is_refused(text):
    with pytest.raises(ValueError, match="not a period"):
        parse_period(text)


def test_a_fiscal_period_has_no_invented_last_day():
    assert parse_period("FY24 Q2").known_end is None
    assert parse_period("2024 Q2").known_end == date(2024, 6, 30)
