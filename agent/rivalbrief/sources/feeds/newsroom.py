"""Tells a company's own newsroom, where "we" is the company, from somebody else's feed about it."""

import re
from collections import Counter

from rivalbrief.domain.scope import Competitor
from rivalbrief.net.addresses import origin_of
from rivalbrief.sources.rss import Feed
from rivalbrief.sources.vocabulary import NEWSROOM
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.text.mentions import words
from rivalbrief.text.names import name_forms

SEARCH = re.compile(r"[?&](q|query|search|keywords?)=|/search\b|/alerts/", re.IGNORECASE)
ABOUT = re.compile(r"/(tags?|topics?|r|compan(y|ies))/", re.IGNORECASE)


def is_newsroom(competitor: Competitor, address: str, feed: Feed) -> bool:
    """It is if it lies on the company's site, or if its title is the company's name and little else."""
    if feed.whole:
        return True
    if SEARCH.search(address):
        return False
    if origin_of(address) in map(origin_of, competitor.pages) and not competitor.domain:
        return True
    sites = Counter(host_of(item.article.url) for item in feed.items)
    main = [host for host, count in sites.items() if count > len(feed.items) / 2]
    names = [words(form) for form in name_forms(competitor)]
    if any(
        _is_own_site(host, competitor.domain, names) for host in (host_of(address), host_of(feed.link), *main)
    ):
        return True
    title = words(feed.title)
    named = any(set(name) <= set(title) for name in names if name)
    others = (
        {word for word in title if not word.isdecimal()}
        - NEWSROOM
        - set(words(competitor.name)).union(*names)
    )
    return named and not others and bool(main) and not ABOUT.search(address)


def _is_own_site(host: str, domain: str, names: list[list[str]]) -> bool:
    """acme.com, blog.acme.dev, acme.substack.com and, for "Acme AI", acme.ai."""
    if is_within(host, domain):
        return True
    labels = host.replace("-", "").split(".")
    return any("".join(name) in (*labels[:-1], "".join(labels[-2:])) for name in names if name)
