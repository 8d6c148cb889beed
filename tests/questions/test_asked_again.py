"""What a question leaves in the caches, and what the same question then need not compute."""

from contextlib import closing

import pytest

import rivalbrief
from rivalbrief.domain.errors import ServiceError
from rivalbrief.models.embeddings import LocalEmbedder
from rivalbrief.questions import scores
from rivalbrief.search import vectors
from rivalbrief.search.vectors import VectorIndex
from rivalbrief.workspace.folder import Workspace
from tests.support.quillon import AS_OF
from tests.support.reading import embedder
from tests.support.team import article

QUESTION = "Who bought Stenwick?"


@pytest.fixture(autouse=True)
def stores_any_number_of_texts(monkeypatch):
    monkeypatch.setattr(vectors, "WORTH_STORING", 0)


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], LocalEmbedder.embed
    monkeypatch.setattr(LocalEmbedder, "embed", lambda self, given: texts.extend(given) or embed(self, given))
    return texts


def unavailable(*_):
    raise ServiceError("it is not there", "refused")


def test_the_same_question_gets_the_same_answer_without_the_models_work(quillon, embedded, monkeypatch):
    first = rivalbrief.ask(quillon.root, QUESTION, AS_OF)
    of_articles = {text for text in embedded if "Acme" in text and "Stenwick" in text and len(text) > 80}
    embedded.clear()
    monkeypatch.setattr(scores, "load_reranker", unavailable)
    monkeypatch.setattr(scores, "encoder_scores", unavailable)
    assert rivalbrief.ask(quillon.root, QUESTION, AS_OF) == first and first.passages
    assert of_articles.difference(embedded)  # the passages shown are embedded again, to be grouped by story


def test_a_reranker_that_cannot_be_loaded_is_a_warning(quillon, monkeypatch):
    monkeypatch.setattr(scores, "load_reranker", unavailable)
    answer = rivalbrief.ask(quillon.root, QUESTION, AS_OF)
    assert answer.passages
    assert "Passages were matched without the reranker: it is not there." in answer.warnings


def test_no_word_of_the_teams_own_material_is_stored(quillon, monkeypatch):
    quillon.write("notes/call.md", "Quillon bought Stenwick for its zeppelins, a customer said.")
    private = article(
        "Quillon bought Stenwick for its gondolas, we hear.", "2026-08-04", title="Quillon buys"
    )
    quillon.archive(private, name="internal/mail.jsonl")
    stored, fetch = [], VectorIndex.vectors
    monkeypatch.setattr(
        VectorIndex, "vectors", lambda self, texts: stored.extend(texts) or fetch(self, texts)
    )
    answer = rivalbrief.ask(quillon.root, "Why did Quillon buy Stenwick's airships?", AS_OF)
    assert stored and answer.searched
    assert not [text for text in stored if "zeppelins" in text or "gondolas" in text]


def test_a_stored_vector_is_exact_and_belongs_to_one_model(tmp_path):
    class Opposite:
        name = "opposite"

        def embed(self, texts):
            return -embedder().embed(texts)

    [expected] = embedder().embed(["a price cut"])
    for model, sign in ((embedder(), 1), (Opposite(), -1), (embedder(), 1)):
        with closing(VectorIndex(Workspace.open(tmp_path), model)) as index:
            assert (index.vectors(["a price cut"])["a price cut"] == sign * expected).all()


def test_a_store_that_chroma_cannot_even_open_is_rebuilt(quillon, caplog):
    first = rivalbrief.ask(quillon.root, QUESTION, AS_OF)
    (quillon.root / ".rivalbrief/cache/chroma/chroma.sqlite3").write_bytes(b"damaged" * 500)
    assert rivalbrief.ask(quillon.root, QUESTION, AS_OF) == first
    assert "was damaged and is being rebuilt" in caplog.text
