import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rivalbrief.text.markup import plain_text, plain_title, without_footers


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("<p>One &amp; <b>two</b></p><p>Three</p>", "One & two\n\nThree"),
        ("<p>Seen</p><script>var a = '<p>';</script><!-- no --><style>p {}</style>", "Seen"),
        ('<p><a href="/x" title="a > b">Link</a></p>', "Link"),
        ("<table><tr><td>Pro</td><td>$20</td></tr></table>", "Pro $20"),
        ("<p>Use &lt;script&gt; tags</p>", "Use <script> tags"),
        ("If a < b and c > d, use List<T>.", "If a < b and c > d, use List<T>."),
        ("R&D at ?a=1&copy=2 &notes; AT&amp;amp;T", "R&D at ?a=1&copy=2 &notes; AT&T"),
        ("See [the plan](https://a.example/x_(y)) and [![logo](/l.png)](/).", "See the plan and logo."),
        ("Revenue [1](unaudited) rose", "Revenue [1](unaudited) rose"),
        (
            "# Title\nIt is **bold** and *new*: 2 * 3 * 4, a_b_c",
            "Title\n\nIt is bold and new: 2 * 3 * 4, a_b_c",
        ),
        ("Highlights:\n* First\n* Second\n\n---\n1. Third", "Highlights:\n\nFirst\n\nSecond\n\n1. Third"),
        ("Northwind has raised\nmoney from\nContoso.", "Northwind has raised money from Contoso."),
        ("About Northwind\nNorthwind sells tea.", "About Northwind\n\nNorthwind sells tea."),
        ("-5% on the\u00a0year\u200b\r\n\r\nNext", "-5% on the year\n\nNext"),
        ("\x1b[32mGreen\x1b[0m text", "Green text"),
        ("北风公司今天宣布，\n完成融资。", "北风公司今天宣布，完成融资。"),
    ],
)
def test_plain_text(marked, plain):
    assert plain_text(marked) == plain


def test_line_breaks_that_became_spaces_are_restored():
    sentence = "Northwind sells tea to offices across the whole of the north and the west."
    assert plain_text("  ".join([sentence] * 10)) == "\n\n".join([sentence] * 10)


@pytest.mark.parametrize("title", ["<script>alert(1)</script>", "a < b", "[x](javascript:1)", "{{ 7*7 }}"])
def test_a_title_stays_text(title):
    assert plain_title(title) == title


def test_a_title_loses_styling_and_codes():
    assert plain_title(" <em>Tea</em>\n&amp; cake&#8217;s ") == "Tea & cake’s"


@given(st.text("abcXY12é北 \n*_#-.,>`|[]"))
def test_every_letter_and_digit_is_kept_in_order(text):
    assert re.sub(r"[\W_]", "", plain_text(text)) == re.sub(r"[\W_]", "", text)


@pytest.mark.parametrize("piece", ["[", "[a](", "<a ", '<a b="', "<!--", "<script ", "*a", "&amp;", "<b>"])
def test_unclosed_markup_does_not_stall(piece):
    assert plain_text("<p>Start</p>](" + piece * 50_000).startswith("Start")


@pytest.mark.parametrize(
    "footer",
    [
        " The post Orvane 2.0 is here. Really! appeared first on Orvane Blog .",
        '</p><p>The post <a href="/2">Orvane 2</a> first appeared on <a href="/">orvane.example</a>.</p>',
        " This article was originally published on Freight Weekly.",
        " Read more",
        " [Read more...]",
        " Continue reading “Orvane 2 is here” →",
        " Read the full story at Freight Weekly",
        " Read More » The post Orvane 2 appeared first on Orvane.",
    ],
)
def test_a_feeds_footer_is_removed(footer):
    assert without_footers(plain_text(f"<p>Orvane 2 is out.{footer}")) == "Orvane 2 is out."


@pytest.mark.parametrize(
    "text",
    [
        "Scanners can now read more",
        "Read more formats with the new parser.",
        "The post office appeared first on the list. It has since signed with Orvane.",
    ],
)
def test_prose_that_resembles_a_footer_stays(text):
    assert without_footers(text) == text
