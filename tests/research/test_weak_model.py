"""Replies of the kind that a small local model gives."""

from rivalbrief.domain.news import Document, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.research.analysts.chat import _with_checked_type
from tests.support.model import finding
from tests.support.team import BODY, PRICE, article

DETAIL = "Existing customers move to the new plan at their next renewal."


def test_a_detail_joins_its_story_whatever_its_label(team, model):
    team.archive(article(PRICE, text=f"{PRICE}\n\n{BODY} {DETAIL}"))
    model.scripts["analyst"] = lambda call: {
        "findings": [finding(PRICE, type="pricing"), finding(DETAIL, type="customer")]
    }
    [event] = team.run().events
    assert (event.type, [evidence.quote for evidence in event.quotes]) == ("pricing", [PRICE, DETAIL])


def test_a_wild_type_is_minor(team, model):
    team.archive(article(PRICE, text=f"{PRICE}\n\n{BODY}"))
    model.scripts["analyst"] = lambda call: {"findings": [finding(PRICE, type="funding")]}
    assert [event.type for event in team.run().events] == ["other"]


def test_a_dateline_that_the_model_copied_is_left_out(team, model):
    lead = f"LEEDS, March 4, 2026 -- {PRICE}"
    team.archive(article(PRICE, text=lead))
    model.scripts["analyst"] = lambda call: {"findings": [finding(lead, headline=PRICE)]}
    assert [event.evidence[0].quote for event in team.run().events] == [PRICE]


def test_analysis_that_invents_a_deed_of_ours_is_withheld(team, model):
    team.archive(article(PRICE))
    team.set(company__profile="We sell card readers to shops.")
    reading = {"move": 1, "so_what": "We're offering free readers to new shops.", "action": "Tell them."}
    model.scripts["editor"] = lambda call: {"readings": [reading]}
    assert [item.what for item in team.run().withheld] == ["analysis"]
    assert "free readers" not in team.written()


def test_a_wild_type_does_not_keep_the_analysts_top_weight():
    wild = Finding(document="a", type="funding", headline=PRICE, quote=PRICE, weight=3)
    checked = _with_checked_type(
        wild, Competitor(name="Northwind"), Document(url="a", title=PRICE, text=PRICE)
    )
    assert (checked.type, checked.weight) == ("other", None)
