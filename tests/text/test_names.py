import pytest

from rivalbrief.domain.scope import Competitor
from rivalbrief.text.hosts import registered_domain
from rivalbrief.text.names import NameIndex, name_forms, name_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Anaplan, Inc.", "ANAPLAN"),
        ("Nestlé S.A.", "Nestle"),
        ("The J.P. Hale & Co., Ltd.", "JP Hale"),
        ("Hale & Pace GmbH", "hale and pace"),
        ("Domino’s", "DOMINOS INC"),
    ],
)
def test_one_name(one, other):
    assert name_key(one) == name_key(other) != ""


def test_a_longer_name_is_another():
    assert name_key("Relay Therapeutics") != name_key("Relay")


@pytest.mark.parametrize(
    ("name", "forms"),
    [
        ("Delmar Industries, Inc.", {"delmar industries", "delmar"}),
        ("Summit Freight", {"summit freight"}),
        ("American Steel", {"american steel"}),
        ("Coca-Cola", {"coca cola", "cocacola"}),
    ],
)
def test_forms(name, forms):
    assert set(name_forms(Competitor(name=name))) == forms


@pytest.mark.parametrize(
    ("address", "domain"),
    [
        ("https://orf.at/stories/1", "orf.at"),
        ("https://tech.orf.at/stories/1", "orf.at"),
        ("https://www.news.bbc.co.uk/", "bbc.co.uk"),
        ("https://blog.northwind.example/", "northwind.example"),
        ("http://127.0.0.1:8000/", "127.0.0.1"),
        ("notes/launch.md", ""),
    ],
)
def test_the_name_of_a_site_is_its_registered_domain(address, domain):
    assert registered_domain(address) == domain


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Ředitel Lumivy odchází, oznámila společnost v pondělí.", {"Lumiva"}),
        ("Investoři věří Lumivě a kupují její akcie.", {"Lumiva"}),
        ("Fundusz przejmuje Lumivę za 40 mln złotych.", {"Lumiva"}),
        ("Prezes Lumivy odchodzi", {"Lumiva"}),
        ("Lumivy raises $4 million for its lamps", set()),
        ("Společnost Lumivex otevřela nový sklad.", set()),
        ("Společnost Lumivo otevřela nový sklad.", set()),
        ("Společnost Lumivy Ltd otevřela nový sklad.", set()),
        ("Die Firma Lumivi eröffnet ein neues Werk.", set()),
        ("Ředitel Nordana odchází.", {"Nordana"}),
    ],
)
def test_a_case_ending_may_replace_a_names_last_letter(text, names):
    index = NameIndex(Competitor(name=name) for name in ("Lumiva", "Nordano", "Nordana"))
    assert index.names_in(text) == names
