"""How far an event has come, by its wording."""

import pytest

from rivalbrief.classify.stage import checked_stage, is_pending, stage_of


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


@pytest.mark.parametrize(
    ("statement", "stage"),
    [
        ("Brisco has reported a 30% fall in half-year revenue.", "announced"),
        ("Chinese module maker Brisco has reported shipments of 31 GW.", "announced"),
        ("Brisco Inc. Reports $4.1 Million in May Sales", "announced"),
        ("Brisco today reported more assays from its Andes project.", "announced"),
        ("Brisco has reportedly lost a third of its revenue.", "rumoured"),
        ("Brisco is reported to have hired bankers.", "rumoured"),
    ],
)
def test_a_companys_own_report_is_no_rumour(statement, stage):
    assert stage_of(statement) == stage


@pytest.mark.parametrize(
    ("statement", "pending"),
    [
        ("Acme to acquire Brill", True),
        ("Acme agrees to buy Brill", True),
        ("Acme to be acquired by Brill", True),
        ("Acme launches tender offer for Brill", True),
        ("Acme signs letter of intent to purchase Brill", True),
        ("Acme today announced that it will acquire Brill, a maker of anvils.", True),
        ("Acme acquires Brill", False),
        ("Acme has bought Brill to add anvils to its range.", False),
        ("Acme completes its acquisition of Brill", False),
    ],
)
def test_a_deal_is_pending_until_it_is_done(statement, pending):
    assert is_pending(statement) == pending
