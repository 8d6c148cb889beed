"""What newer facts contradict in the team's text for a battlecard, and what they must leave alone."""

from datetime import date

import pytest

from rivalbrief.domain.comparison import Cell
from rivalbrief.domain.figures import EarlierPrice, Offer, Price, PriceChange
from rivalbrief.domain.scope import Competitor
from rivalbrief.report.kinds.card_text import statements
from rivalbrief.verify.outdated import CardChecker, Side
from tests.report.reports import event

DAY = date(2026, 3, 10)


def terms(plan, amount, **more):
    usual = {"currency": "USD", "period": "month", "unit": "vehicle", "written": f"${amount}"}
    return {"plan": plan, "amount": amount, **usual, **more}


def price(plan, amount, was=None, **more):
    earlier = [EarlierPrice(**terms(plan, was, **more), until=DAY)] if was else []
    return Price(
        **terms(plan, amount, **more), competitor="", seen=DAY, url="https://a.example", earlier=earlier
    )


def cell(feature, status, origin="page"):
    return Cell(competitor="Haulwise", feature=feature, status=status, origin=origin, seen=DAY)


THEIRS = Side(
    Competitor(name="Haulwise"),
    [
        price("Starter", 12),
        price("Pro", 19, was=27),
        price("Pro Max", 49.99),
        price("Team", 60, billing="annually"),
    ],
    [PriceChange(competitor="", plan="Lite", day=DAY, before=Offer(**terms("Lite", 5)), after=None, url="")],
    [cell("single sign-on", "yes"), cell("phone support", "no"), cell("audit log", "yes", "note")],
    [
        event("Haulwise", "Haulwise launches a dash camera for vans", type="product"),
        event("Haulwise", "Haulwise launches an integration with Voltharbor fuel cards", type="product"),
        event("Haulwise", "Haulwise has not launched route planning", type="product"),
    ],
)
OURS = Side(Competitor(name="Waypost"), [price("Pro", 29), price("Fleet", 39, was=35)], profile="From $27.")
TABLE = "| {} |\n|---|---|---|\n| {} |".format


def facts(text, ours=OURS):
    checker = CardChecker(THEIRS, ours, [Competitor(name="Kestrel")])
    return [found.fact for found in checker.contradictions(statements(text))]


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        (
            "Their Pro plan is $27 per vehicle per month, against our $29.",
            "$19 per vehicle per month for Pro",
        ),
        ("Haulwise charges $27 a month.", "$19"),
        ("Haulwise’s **Pro** costs $27/vehicle/mo on an annual contract.", "$19"),
        ("We charge $29, but they charge $27 per vehicle for Pro.", "$19"),
        ("At $27 per vehicle, their Pro plan is cheaper than ours.", "$19"),
        ("Their Pro is $27 per vehicle (as of January 2026).", "$19"),
        ("Starter: $15", "$12"),
        ("Starter is $12, and Pro Max is $45.", "$49.99"),
        ("They sell Starter at $10 per vehicle.", "$12"),
        ("Team costs $70 per month, billed annually.", "$60"),
        ("Lite is $5.", "no longer lists Lite"),
        ("Our Fleet plan is $35.", "Waypost’s pricing page now says $39"),
        ("## Their prices\n- Pro: $25", "$19"),
        (TABLE("Plan | Waypost | Haulwise", "Pro | $29 | $27"), "$19"),
        (TABLE("Plan | Price | Notes", "Starter | $15 | Tracking"), "$12"),
        (TABLE(" | Us | Them", "Price | $29 | $27"), "$19"),
        ("They have no SSO.", "has single sign-on"),
        ("Haulwise doesn’t offer single sign-on, so ask IT.", "has single sign-on"),
        ("They have no SSO or add-on store.", "has single sign-on"),
        ("Feature\tWaypost\tHaulwise\nSSO\tYes\tNo", "has single sign-on"),
        ("They offer phone support.", "lacks phone support"),
        ("## Their weak points\n- No SSO", "has single sign-on"),
        (TABLE("Feature | Waypost | Haulwise", "SSO | Yes | No"), "has single sign-on"),
        ("They lack dash cameras.", "launches a dash camera"),
    ],
)
def test_a_contradicted_statement_is_found(text, fact):
    [found] = facts(text)
    assert fact in found


@pytest.mark.parametrize(
    "text",
    [
        "Their Pro plan is $19, and Starter is $12.",
        "Our Pro plan is $29.",
        "Pro is $29.",
        "Pro costs $29 with us.",
        "We start at $27.",
        "We can go to $27 on Pro.",
        "## Our prices\n- Pro: $29\n- Starter: $9",
        "Our plans:\n- Starter: $9",
        "Kestrel’s Pro plan is $27.",
        "## Kestrel\nStarter is $27.",
        "Samsara Starter is $27.",
        "Starter Plus is $27.",
        "Their Pro plan was $27 until March.",
        "They cut Pro from $27 to $19.",
        "Their Pro is $19, down from $27.",
        "Their Pro is $10 cheaper than ours.",
        "They quoted Initech $15 for Pro.",
        "Their camera is $27 per vehicle per month.",
        "They charge $27 for a camera.",
        "They charge $27 per device.",
        "They charge a $27 set-up fee.",
        "Their Pro plan is $228 a year.",
        "Their Pro Max plan is $50.",
        "Their Pro plan is €27.",
        "Starter costs $10 a month, billed annually.",
        "Team costs $75 a month.",
        "Starter is $10-15.",
        "Starter costs $1,200 a month for 100 vehicles.",
        "Starter costs $1,200.",
        "Pro: ~~$27~~ $19",
        "We beat their Pro at $25.",
        "Their Pro is $27 in Canada.",
        "Their Starter is $10 for nonprofits.",
        "Resellers sell Starter at $14.",
        "Dispatch on Starter is $5 per vehicle.",
        "Upgrading to Pro Max costs $31.",
        "Is their Pro plan still $27?",
        "> Their Pro plan is $27.",
        "“Haulwise Starter is $9,” buyers say.",
        "Haulwise raised $27 million.",
        "## Price history\n- Starter: $9",
        TABLE("Plan | List | Typical discount", "Starter | $12 | $3"),
        TABLE("Item | Starter | Pro Max", "Camera | $5 | $5"),
        TABLE("Plan | Kestrel | Haulwise", "Pro | $27 | $19"),
        "They have no SSO on Starter.",
        "We have no SSO.",
        "## Do not say\n- They have no SSO.",
        "## Myths\n- Their Pro plan is $27.",
        "## Starter plan\n- They have no SSO.",
        "~~They have no SSO.~~ Fixed in March.",
        "They lack SSO, audit logs or phone support on the Starter plan.",
        "In Canada, their Pro plan is $27.",
        "They have no audit log.",
        "## Why we lose\n- No SSO",
        "## Why we lose to Haulwise\n- No SSO",
        "## Why they win\n- No SSO",
        "They have no phone support.",
        "They have SSO, no phone support.",
        "They have no fuel cards or route planning.",
        "They have no cheap, simple SSO.",
        TABLE("Feature | Waypost | Haulwise", "SSO | No | Yes"),
    ],
)
def test_a_true_or_doubtful_statement_raises_no_alarm(text):
    assert facts(text) == []


def test_a_plan_that_we_do_not_share_needs_no_owner():
    assert facts("Pro is $27.", Side(Competitor(name="Waypost")))
    assert not facts("We sell Pro at $27.", Side(Competitor(name="Waypost")))
