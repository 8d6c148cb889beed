"""The opposite of what a source says does not pass, with no model or with one that agrees to anything."""

import json

import pytest

from rivalbrief.verify.claims import Claim, ClaimChecker
from rivalbrief.verify.rules import OPPOSITE
from rivalbrief.workspace.settings.schema import CheckSettings
from tests.verify.kit import Judge, article, check
from tests.verify.test_command import verify

OPPOSITES = [
    ("Haulwise revenue fell 12% to $41.3 million", "Haulwise revenue rose 12% to $41.3 million."),
    ("Haulwise raises the Pro price from $19 to $27", "Haulwise cut the Pro price from $27 to $19."),
    ("Haulwise reports a net profit of $2.9 million", "Haulwise reported a net loss of $2.9 million."),
    ("Haulwise changed the Pro price from $19 to $27", "Haulwise changed the Pro price to $19 from $27."),
    ("Haulwise sales were down 8%", "Haulwise sales were up 8% in the quarter."),
    ("Haulwise revenue fell and costs rose", "Haulwise revenue rose and costs fell."),
    ("A 12% decline in Haulwise revenue", "Haulwise said that revenue grew 12% on demand from fleets."),
    ("Haulwise revenue increased 5%", "Haulwise revenue fell 5%."),
    ("Haulwise loses the Voltharbor contract", "Haulwise won the Voltharbor contract."),
    ("Regulators rejected the Haulwise merger", "Regulators approved the Haulwise merger on Monday."),
    ("Haulwise revenue beat the forecast", "Haulwise revenue missed the forecast."),
    ("Haulwise misses estimates", "Haulwise exceeded estimates."),
]
PARAPHRASES = [
    (
        "Haulwise tools increase productivity",
        "Haulwise says that productivity is the aim of its many new and cutting-edge mobile software tools.",
    ),
    ("Haulwise offers a 15% discount on annual plans", "Haulwise offers 15% off annual plans."),
    ("Haulwise revenue grew 12%", "Haulwise revenue rose 12% while costs fell."),
    ("Haulwise lowers the Pro price to $19 from $27", "Haulwise cut the Pro price from $27 to $19."),
    ("Haulwise costs declined", "Haulwise revenue rose and costs fell."),
]


def objection(claim, source):
    [verdict] = ClaimChecker(CheckSettings(local_model="off")).check([Claim(claim, source)], Judge())
    return verdict.objection


@pytest.mark.parametrize(("claim", "source"), OPPOSITES)
def test_no_judge_can_pass_an_opposite(claim, source):
    assert objection(claim, source).reason == OPPOSITE


@pytest.mark.parametrize(("claim", "source"), PARAPHRASES)
def test_a_word_of_the_same_direction_passes(claim, source):
    assert objection(claim, source) is None


def test_the_quote_stands_in_for_an_opposite_headline():
    quote = "Northwind revenue rose 12% to $41.3 million."
    [event] = check(article(quote), quote, "Northwind revenue fell 12%", asker=Judge()).events
    assert event.headline == quote


def test_with_no_model_the_command_says_what_it_could_not_judge(tmp_path):
    (tmp_path / "rivalbrief.toml").write_text('[checks]\nlocal_model = "off"\n')
    unknown = (
        "Haulwise revenue matched the forecast in March",
        "Haulwise revenue missed the forecast in March.",
    )
    pairs = [*OPPOSITES[:3], unknown, PARAPHRASES[1]]
    lines = "\n".join(json.dumps({"claim": claim, "source": source}) for claim, source in pairs)
    results = list(map(json.loads, verify("--claims", "-", "-w", tmp_path, input=lines).stdout.splitlines()))
    assert [result["supported"] for result in results] == [False, False, False, False, True]
    assert results[0]["reason"] == "The claim says the opposite of the source: fell."
    assert "could not be judged" in results[3]["reason"] and "No model could judge" in results[4]["reason"]
