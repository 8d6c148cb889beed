import hashlib

import pytest

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.models import cross_encoder
from rivalbrief.models.cross_encoder import ENTAILMENT, RERANKER, load_entailment, load_reranker


def test_the_entailment_model_tells_support_from_contradiction():
    premise = "Acme cut its prices by 10% on Monday. " * 100  # longer than the model reads
    assert load_entailment().logits(premise, "Acme lowered its prices.").argmax() == 1
    assert load_entailment().logits(premise[:37], "Acme raised its prices.").argmax() == 0


def test_the_reranker_scores_from_0_to_1():
    near, far, odd = load_reranker().scores("Acme price", ["Acme cut its prices", "It rained", "\ud83d"])
    assert 0 <= far < 0.5 < near <= 1 and 0 <= odd < 0.5


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(cross_encoder, "checker_installed", lambda: False)
    with pytest.raises(InputError, match=r"pip install .*\[checker\]"):
        load_reranker()


def test_damaged_weights_are_named(monkeypatch, tmp_path):
    (tmp_path / "model.safetensors").write_text("cut short")
    monkeypatch.setattr(cross_encoder, "RERANKER", cross_encoder.RERANKER._replace(repo=str(tmp_path)))
    cross_encoder._reranker.cache_clear()
    with pytest.raises(ServiceError, match="cannot be loaded"):
        load_reranker()


@pytest.mark.parametrize("spec", [ENTAILMENT, RERANKER])
def test_a_bundled_graph_is_the_one_that_was_exported(spec):
    assert hashlib.sha256(spec.graph.read_bytes()).hexdigest() == spec.sha256
