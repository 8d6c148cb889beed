"""Loading once, and the quick test of whether a text may name a company."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rivalbrief.domain.loading import loaded_once
from rivalbrief.domain.scope import Competitor
from rivalbrief.text.names import find_mentions, telltales, words


def test_threads_that_ask_together_share_one_copy():
    @loaded_once
    def load(name):
        time.sleep(0.05)
        return object()

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(load, ["model"] * 8))) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Open Ledger", "OpenLedger cut prices."),
        ("Müller Bräu", "Mueller Braeu cut prices."),
        ("Lumiva", "Nový ceník od Lumivy je nižší"),
        ("Bo and Al", "Bo & Al cut prices."),
        ("Nestle", "Néstlé cut prices."),
        ("O'Neill's", "ONeills cut prices."),
        ("Яндекс", "Яндекс снизил цены."),
    ],
)
def test_every_mention_holds_a_telltale(name, text):
    competitor = Competitor(name=name)
    assert find_mentions(competitor, text)
    assert any(run in " ".join(words(text)) for run in telltales(competitor))
