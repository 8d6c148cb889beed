"""An article that was edited after it was first stored is one source."""

import pytest

import rivalbrief
from tests.support.tavily import result
from tests.support.team import FUNDING, WEEK_1, WEEK_2, article

QUESTION = "How much did Northwind raise in its Series B?"
REVISED = "Northwind has raised $55 million in a Series B round led by Harbor Capital and Alder Ventures."
FIRST = article(FUNDING)
EDITED = FIRST | {"text": FIRST["text"].replace(FUNDING, REVISED)}


def cited(team, question=QUESTION):
    return [passage.quote for passage in rivalbrief.ask(team.root, question, WEEK_2).passages]


@pytest.fixture
def briefed(team):
    team.archive(FIRST)
    team.run(WEEK_1)
    return team


@pytest.mark.parametrize(
    "change", [{}, {"title": "Northwind closes $55M Series B"}, {"published": "2026-03-06"}]
)
@pytest.mark.parametrize("keeps_first", [False, True])
def test_the_edit_of_a_reported_article_takes_its_place(briefed, change, keeps_first):
    briefed.archive(EDITED | change, *[FIRST] * keeps_first)
    assert cited(briefed) == [REVISED]


def test_the_webs_version_takes_the_place_of_the_stored_one(briefed, web):
    web.answer = [result(**EDITED)]
    assert cited(briefed) == [REVISED]


def test_a_search_results_excerpt_does_not_replace_the_whole_article(team, web):
    team.archive(FIRST | {"text": FIRST["text"] + "\n\nThe firm was founded in a garage in Leeds." * 5})
    web.answer = [result(**FIRST | {"text": "Northwind has raised $50 million in a Series B round led by"})]
    assert cited(team) == [FUNDING]


def test_the_model_is_shown_one_version(briefed, model):
    briefed.archive(EDITED)
    cited(briefed)
    assert REVISED in model.calls[0].question and FUNDING not in model.calls[0].question


@pytest.mark.parametrize("day", ["2026-03-04", "2026-03-10"])
def test_different_items_at_one_address_are_both_kept(team, day):
    leads = {
        "Northwind launches Breeze": "Northwind today launched Breeze, a card reader for market stalls.",
        "Northwind launches Gale": "Northwind has launched Gale, an app that sends invoices by text message.",
    }
    days = ("2026-03-04", day)
    team.archive(
        *(
            {
                "url": "https://northwind.example/changelog",
                "title": title,
                "text": lead,
                "published": published,
            }
            for (title, lead), published in zip(leads.items(), days, strict=True)
        )
    )
    assert set(cited(team, "What did Northwind launch?")) == set(leads.values())
