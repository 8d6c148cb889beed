"""The fitted comparison itself."""

from datetime import date

import numpy as np
import pytest

from rivalbrief.classify.comparison import action_probabilities
from rivalbrief.classify.same_story import SameStory
from rivalbrief.classify.statements import statement_of
from rivalbrief.stories.clustering import cluster
from tests.support.reading import embedder
from tests.support.stories import NORTHWIND


def statement(headline, kind="acquisition", text=""):
    return statement_of(
        NORTHWIND, headline, text, date(2025, 9, 16), kind, f"https://{len(headline)}.example/"
    )


class Crowded:
    """Like the models whose cosines all lie between 0.7 and 1."""

    name = "crowded"

    def embed(self, texts):
        vectors = embedder().embed(texts)
        return np.hstack([vectors * 0.3**0.5, np.full((len(texts), 1), 0.7**0.5, np.float32)])


def test_another_models_range_of_cosines_gives_the_same_verdicts():
    one = statement("Northwind to buy Contoso")
    for other in statement("Contoso sold to Northwind"), statement("Northwind opens a depot", "expansion"):
        expected = SameStory(embedder()).same(one, other)
        assert SameStory(Crowded()).same(other, one) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("headline", "action"),
    [
        ("Acme teases a solar roof", "ahead"),
        ("Acme scraps its Lisbon depot", "ended"),
        ("Acme lays off more engineers", "again"),
        ("Acme launches a new tool that blocks fraud", "news"),
    ],
)
def test_the_deed_of_a_headline(headline, action):
    assert max(action_probabilities(headline), key=action_probabilities(headline).get) == action


@pytest.mark.parametrize("semantic", [True, False])
def test_empty_and_odd_statements_are_compared_without_error(semantic):
    odd = [statement(text, text=text) for text in ("", "Northwind", "…", "$0 0% -5", "\ud83d 9" * 500)]
    assert sorted(place for story in cluster(odd, SameStory(embedder(semantic))) for place in story) == [
        *range(5)
    ]


def test_each_report_is_compared_with_a_few_however_many_there_are():
    statements = [statement(f"Northwind opens depot {n}", "expansion") for n in range(300)]
    compared = set()
    cluster(statements, SameStory(None), lambda *pair: compared.add(pair) or 0.0)
    assert len(compared) < 15 * len(statements)
