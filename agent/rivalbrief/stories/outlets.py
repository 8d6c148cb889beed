"""How many independent outlets reported a story."""

from collections.abc import Iterable

from rivalbrief.classify.features import is_own
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.text.articles import headline_of
from rivalbrief.text.hosts import host_of
from rivalbrief.text.mentions import words

SAME_OPENING = 20  # words


def count_outlets(competitor: Competitor, articles: Iterable[Document]) -> int:
    """Each site counts once, and so do all copies of one headline or opening. The rival's own do not."""
    sites: set[str] = set()
    wordings: set[tuple[str, ...]] = set()
    for article in sorted(articles, key=lambda each: (not is_own(competitor, each), each.id)):
        opening = words(article.text[: 20 * SAME_OPENING])[:SAME_OPENING]
        wording = {tuple(words(headline_of(article.title))), tuple(opening)} - {()}
        if not wording & wordings and not is_own(competitor, article):
            sites.add(_site(article))
        wordings |= wording
    return len(sites)


def _site(article: Document) -> str:
    """Its domain and, as an aggregator gives it behind the headline, its publisher."""
    labels = host_of(article.url).split(".")
    national = len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3  # as in "co.uk"
    publisher = article.title.partition(headline_of(article.title))[2]
    return ".".join(labels[-3 if national else -2 :]) + publisher or article.url
