"""Which watched companies an article may be about."""

from collections.abc import Sequence

from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.articles import Article
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.text.markup import without_markup
from rivalbrief.text.mentions import NameIndex


class Mentions:
    def __init__(self, competitors: Sequence[Competitor]) -> None:
        self._index = NameIndex(competitors)
        self._domains = [(each.domain, each.name) for each in competitors if each.domain]
        self._owners: dict[str, set[str]] = {}

    def names_in(self, article: Article) -> set[str]:
        """The competitors that it names, and the one whose newsroom or site it came from.

        What a newsroom announces is its owner's doing, so it counts for another only if the title names them.
        """
        text = article.title if article.owner else f"{article.title}\n{article.text}"
        host = host_of(article.url)
        if host not in self._owners:
            self._owners[host] = {name for domain, name in self._domains if is_within(host, domain)}
        named = self._index.names_in(text if article.plain else without_markup(text))
        return named | self._owners[host] | ({article.owner} - {""})
