from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rivalbrief.text.dates import AmbiguousDate, date_order, parse_date, spreadsheet_date

DAYS = st.dates(date(1970, 1, 1), date(2024, 12, 31))
PLAIN_FORMS = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%d-%b-%y",
    "%Y-%m-%dT23:30:00-05:00", "%Y-%m-%dT00:00:00.000Z", "%a, %d %b %Y 17:00:00 GMT",
    "%a, %d %b %Y 17:00:00 +0200",
    "%Y年%m月%d日", "%B %d, %Y at 9:05 PM EST", "%a %b %d 10:00:00 UTC %Y", "%Y%m%dT101500Z",
]  # fmt: skip


@given(DAYS, st.sampled_from(PLAIN_FORMS))
def test_an_unambiguous_date_comes_back(day, form):
    assert parse_date(day.strftime(form)) == day


@given(DAYS, st.sampled_from([("%d/%m/%Y", "day-first"), ("%m/%d/%Y", "month-first")]))
def test_a_slashed_date_is_right_or_called_ambiguous(day, style):
    text = day.strftime(style[0])
    assert parse_date(text, style[1]) == day
    if day.day <= 12 and day.day != day.month:
        with pytest.raises(AmbiguousDate, match="could be"):
            parse_date(text)
    else:
        assert parse_date(text) == day


@given(st.text(max_size=30) | st.text("0123456789-/.:T +²٣", max_size=24))
def test_any_text_is_a_date_a_blank_or_a_value_error(text):
    with suppress(ValueError):
        assert isinstance(parse_date(text), date | None)


@pytest.mark.parametrize(
    "text", ["Sept. 3rd, 2025", "3. September 2025", "3 de septiembre de 2025", "1756900000"]
)
def test_other_spellings(text):
    assert parse_date(text) == date(2025, 9, 3)


@pytest.mark.parametrize(
    "text", ["2025", "September 2025", "Sep 3", "yesterday", "2025-02-30", "12", "Monday"]
)
def test_part_of_a_date_is_never_completed_from_today(text):
    with pytest.raises(ValueError, match="is not a date"):
        parse_date(text)


@pytest.mark.parametrize("text", ["", " ", "n/a", "None"])
def test_a_blank_is_no_date(text):
    assert parse_date(text) is None


def test_one_date_settles_the_order_for_a_file():
    assert date_order(["03/04/2024", "06/30/2024", "2024-01-02"]) == "month-first"
    assert date_order(["03/04/2024", "30/06/2024"]) == "day-first"
    assert date_order(["03/04/2024", "05/06/2024"]) is None
    assert date_order(["30/06/2024", "06/30/2024"]) is None
    with pytest.raises(ValueError, match="is not day-first"):
        parse_date("06/30/2024", "day-first")


def test_a_spreadsheet_serial_number():
    assert spreadsheet_date("45382") == date(2024, 3, 31)
