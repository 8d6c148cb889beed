import pytest
from hypothesis import given
from hypothesis import strategies as st

from rivalbrief.verify.premise import locate

SOURCE = "Intro. “Café Nord’s ﬁrst round” – $500M,\nled by Con\u00adtoso – is not closed. It grew 5.5%."


@pytest.mark.parametrize(
    ("quote", "copied"),
    [
        ('"Cafe\u0301 Nord\'s first round"', "“Café Nord’s ﬁrst round”"),
        ("$500M, led  by contoso - is not closed.", "$500M,\nled by Con\u00adtoso – is not closed."),
        ("“…is not closed...”", "is not closed"),
        ("led by Contoso.", "led by Con\u00adtoso"),
    ],
)
def test_the_sources_own_span_is_found(quote, copied):
    assert SOURCE[slice(*locate(quote, SOURCE))] == copied


@pytest.mark.parametrize(
    "quote",
    [
        "led by Contoso – is closed",
        "first round ... is not closed",
        "round” – $50",
        "round” – €500M",
        "It grew 5",
        "5%",
        "is no tclosed",
        "",
        " ... ",
    ],
)
def test_an_altered_spliced_or_clipped_quote_is_not(quote):
    assert locate(quote, SOURCE) is None


@given(st.text(), st.text())
def test_offsets_hold_whatever_surrounds_the_quote(before, after):
    content = f"{before} Northwind raised $5M {after}"
    assert content[slice(*locate("northwind  raised $5M", content))] == "Northwind raised $5M"
