import pytest
from hypothesis import given
from hypothesis import strategies as st

from rivalbrief.text.sentences import headline_of, sentence_spans, story_end, without_tickers


@pytest.mark.parametrize(
    "pieces",
    [
        ["Dr. Ada P. Byrne joined Acme Inc. on Sept. 3. ", "She earns $1.5 million."],
        ["It bought Contoso Corp. ", "The price was not given."],
        ["Acme said it has acquired Contoso Inc. ", "Fabrikam denied any interest."],
        ["Acme bought Contoso Ltd. ", "Northwind Fleet has not commented."],
        ["Analysts said Contoso Corp. Chief Executive Ann Lee resigned."],
        ["Sources said Contoso Inc. Tuesday agreed to sell."],
        ["Contoso Inc. Europe opened a depot."],
        ["Acme Corp. Chairman Lee left the U.S. Army. ", "“Why?” he asked."],
        [
            "Harwick Industries said it agreed to sell the\nOhio plant to Delmar.\n    ",
            "Terms were not given.",
        ],
        ["Our Results\n", "Sales rose.\n", "- Europe grew\n", "- Asia fell"],
        ["売上が伸びた。", "利益も増えた。"],
    ],
)
def test_sentences(pieces):
    text = "".join(pieces)
    assert [text[start:end] for start, end in sentence_spans(text)] == [piece.strip() for piece in pieces]


@given(st.text(alphabet="aB .!\n“”", max_size=60))
def test_nothing_but_white_space_is_lost(text):
    kept = "".join(text[start:end] for start, end in sentence_spans(text))
    assert "".join(kept.split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("paragraph", "ends"),
    [
        ("About Acme Corp.", True),
        ("About the Company", True),
        ("About 45Drives: it makes servers.", True),
        ("Forward-Looking Statements", True),
        ("About 300 jobs will go.", False),
        ("About 300 Acme Workers", False),
        ("About half of them are in Ohio.", False),
        ("Read more: Contoso opens a mill", False),
    ],
)
def test_where_the_story_ends(paragraph, ends):
    story = "Acme is closing a plant. " * 10 + "It opened in 1990."
    text = f"{story}\n\n{paragraph}\n\nMore follows."
    assert story_end(text) == len(story if ends else text)


@pytest.mark.parametrize(
    ("title", "headline"),
    [
        ("RPT-UPDATE 1-Acme buys Contoso", "Acme buys Contoso"),
        ("Exclusive: Acme buys Contoso in cash | The Ledger", "Acme buys Contoso in cash"),
        ("DailyStockBriefs – Acme Corp. (TSX.V: AC) (FSE: 1A3) Drills", "Acme Corp. Drills"),
        ("ACME <AC> SETS PAYOUT", "ACME SETS PAYOUT"),
        ("Acme to buy Contoso next month - Sources", "Acme to buy Contoso next month - Sources"),
        ("Acme launches Convoy (beta)", "Acme launches Convoy (beta)"),
        ("NorthWind - Payments for everyone", "NorthWind - Payments for everyone"),
    ],
)
def test_headlines(title, headline):
    assert without_tickers(headline_of(title)) == headline


def test_a_publisher_in_lower_case_is_known_by_its_address():
    title = "Acme starts making trams in Leeds - rail weekly Europe"
    assert headline_of(title, "https://www.rail-weekly.com/a") == "Acme starts making trams in Leeds"
    assert headline_of(title, "https://www.trams.com/a") == title


def test_a_lettered_round_ends_a_sentence_and_an_initial_does_not():
    text = "Acme raised $9M in its Series B. Rival Contoso hired John B. Smith."
    assert [text[a:b] for a, b in sentence_spans(text)] == [
        "Acme raised $9M in its Series B.",
        "Rival Contoso hired John B. Smith.",
    ]


def test_a_name_with_a_stop_inside_is_not_two_sentences():
    text = "Today, Fleet.Chat and Ombra became partners. Fleet.Chat users gain maps."
    assert [text[start:end] for start, end in sentence_spans(text)] == [
        "Today, Fleet.Chat and Ombra became partners.",
        "Fleet.Chat users gain maps.",
    ]


def test_a_blogs_name_is_no_part_of_the_headline():
    assert (
        headline_of("Static addresses for your fleet | Northwind blog") == "Static addresses for your fleet"
    )
