"""The fitted checks on a chat model's type and stage."""

import pytest

from rivalbrief.classify.event_type import checked_stage, checked_type


@pytest.mark.parametrize(
    ("quote", "claimed", "stage"),
    [
        (
            "Brisco said it filed suit against Corvane seeking to void its takeover defence.",
            "completed",
            "completed",
        ),
        (
            "The merger of Corvane and Tellmark, which became final Tuesday, will create a stronger airline.",
            "completed",
            "completed",
        ),
        ("Brisco agreed to purchase Corvane, and expects to close in May.", "completed", "announced"),
        ("Brisco is said to be weighing a bid for Corvane.", "announced", "rumoured"),
        ("Brisco denied that it wants to buy Corvane.", "rumoured", "denied"),
    ],
)
def test_the_analysts_stage_stands_unless_the_wording_says_otherwise(quote, claimed, stage):
    assert checked_stage(claimed, quote) == stage


def test_a_type_needs_some_sign_in_the_text():
    quote = "Acme raised the price of its Starter plan to $19 a month."
    assert [checked_type(kind, quote) for kind in ("pricing", "leadership")] == ["pricing", "other"]


def test_a_type_in_another_language_is_not_doubted():
    assert (
        checked_type("legal", "Acme muss wegen irreführender Werbung zahlen, entschied das Gericht.")
        == "legal"
    )


def test_a_type_that_the_weights_do_not_know_is_accepted():
    assert checked_type("certification", "Acme earned its ISO 27001 certificate.") == "certification"
