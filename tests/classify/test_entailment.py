"""The fitted entailment model, and the script that fits it."""

import json

import numpy as np
import pytest

from benchmarks.fit import entailment as fitting
from rivalbrief.classify.entailment import Comparison, support
from rivalbrief.models.cross_encoder import load_entailment

QUOTE = "Northwind's sales rose 12 percent to $50 million after customers moved to its new plan."


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("Northwind sales up 12% to $50M", "likely"),
        ("Northwind sales fell 12% to $50M", "contradicted"),
        ("Northwind's sales rose after a rival went out of business", "doubtful"),
    ],
)
def test_a_headline_against_its_quote(claim, expected):
    assert support([Comparison(claim, QUOTE, short_source=True)], load_entailment().logits) == expected


def test_neutral_counts_for_less_where_the_model_saw_only_part_of_the_source():
    def neutral(*_):
        return np.array([-2.0, -2.0, 5.0])

    verdicts = [support([Comparison("a", "b", short)], neutral) for short in (True, False)]
    assert verdicts == ["doubtful", "likely"]


def test_a_held_out_set_has_no_say_in_its_own_score(tmp_path, monkeypatch, capsys):
    """The scripted scores point one way in the headlines, and the other way in the held-out set."""
    sources = {True: "The depot opened early.", False: "The depot opened late."}
    for name, flipped in (("headlines", False), ("other", True)):
        rows = [
            {"claim": "A depot opened", "source": sources[supported != flipped], "supported": supported}
            for supported in sources
        ]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows * 20)))
    scores = [[sources[True], "A depot opened", [-4, 4, 0]], [sources[False], "A depot opened", [4, -4, 0]]]
    (tmp_path / "scores").write_text("\n".join(map(json.dumps, scores)))
    monkeypatch.setattr(fitting, "HEADLINES", tmp_path / "headlines.jsonl")
    fitting.main([str(tmp_path / "other.jsonl"), "--scores", str(tmp_path / "scores"), "--validate"])
    figures = json.loads(capsys.readouterr().out.splitlines()[0])
    assert (figures["held_out"], figures["alone"]["balanced_accuracy"]) == ("other", 0)
