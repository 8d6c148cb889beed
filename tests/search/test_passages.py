"""Retrieval by meaning, with the real embedding model and Chroma."""

from contextlib import closing
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.search import ranking
from rivalbrief.search.passages import PassageSearch, Query, RivalText
from rivalbrief.search.ranking import Ranker
from rivalbrief.search.vectors import passages_of
from rivalbrief.workspace.folder import Workspace
from tests.support.servers import Response, Server

NORTHWIND = Competitor(name="Northwind")
WEEK = Window(start=date(2026, 3, 2), end=date(2026, 3, 8))
QUERY = "Northwind layoffs"
DEEP = "About 300 employees will lose their jobs when the Leeds depot shuts, the chief executive told staff."
FILLER = [
    f"Northwind showed its {thing} at the spring fair, and visitors queued for an hour to see how it works "
    f"in a busy shop with {number} tills."
    for number, thing in enumerate(["card reader", "receipt printer", "stock scanner", "loyalty app"] * 5, 2)
]


def article(title, *paragraphs, **fields):
    fields = {"url": f"https://news.example/{title}", "published": date(2026, 3, 4)} | fields
    return Document(title=title, text="\n\n".join(paragraphs), **fields)


LONG = article("Northwind at the spring fair", *FILLER, DEEP)
SHORT = article("Northwind opens a shop in York", "Northwind opened a shop in York and will serve coffee.")


def open_ranker(root):
    workspace = Workspace.open(root)
    return closing(Ranker(workspace, load_embedder(workspace)))


@pytest.fixture
def ranker(tmp_path):
    with open_ranker(tmp_path) as opened:
        yield opened


def test_a_fact_deep_in_a_long_article_is_found_by_meaning(ranker):
    best = ranker.best_passages(NORTHWIND, QUERY, [SHORT, LONG], WEEK)
    assert best[LONG.id].passage.text == DEEP and best[LONG.id].score > best[SHORT.id].score


def test_chroma_filters_by_date(ranker):
    old = article("Old", DEEP, published=date(2025, 3, 4))
    passages = [passage for document in (old, SHORT) for passage in passages_of(document)]
    nearest = ranker.index.nearest(QUERY, {"Northwind": passages}, WEEK, most=10)
    assert {passage.document.title for passage in nearest} == {SHORT.title}


def test_what_an_earlier_search_stored_does_not_come_back_unasked(ranker):
    for company in (NORTHWIND, Competitor(name="Contoso")):
        ranker.passages(company, QUERY, [LONG], WEEK)
    matches = ranker.passages(NORTHWIND, QUERY, [SHORT], WEEK)
    assert {match.passage.document for match in matches} == {SHORT}


def test_past_the_limit_on_embedding_keywords_still_find_a_passage(ranker, monkeypatch):
    monkeypatch.setattr(ranking, "MOST_PASSAGES", 3)
    matches = ranker.passages(NORTHWIND, "Leeds depot", [LONG], WEEK)
    assert matches[0].passage.text == DEEP and len(matches) == len(passages_of(LONG))


def test_a_question_finds_an_article_among_many_by_its_titles_meaning(ranker, tmp_path):
    layoffs = RivalText(Competitor(name="Contoso"), article("Contoso lets 300 employees go", DEEP))
    fairs = [RivalText(NORTHWIND, article(f"Northwind at fair {number}", FILLER[0])) for number in range(45)]
    search = PassageSearch(ranker, load_embedder(Workspace.open(tmp_path)), WEEK, lambda text: [])
    query = Query("staff layoffs", frozenset(), one_company=False)
    assert search.likely_articles(query, [*fairs, layoffs])[0] is layoffs
    assert (tmp_path / ".rivalbrief/cache/chroma").exists()


def test_a_chroma_address_keeps_its_path(tmp_path):
    with Server(lambda _: Response(status=404)) as server:
        (tmp_path / "rivalbrief.toml").write_text(f'embeddings.chroma_url = "{server.url}/team/chroma/"')
        with open_ranker(tmp_path) as opened, pytest.raises(ServiceError, match="Chroma at"):
            opened.index.check()
    assert server.requests[0].path.startswith("/team/chroma/api/v2/")


@given(st.lists(st.sampled_from([*FILLER[:2], DEEP, "Prices", "It rose.", " ", "\n", "\n\n"]), max_size=30))
def test_passages_hold_every_word_once_at_its_own_place(pieces):
    document = article("Title", " ".join(pieces))
    passages = passages_of(document)
    assert all(document.content[passage.start : passage.end] == passage.text for passage in passages)
    assert " ".join(passage.text for passage in passages).split() == document.content.split()
