"""The feeds that a web page advertises."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

FEED_TYPE = re.compile(r"application/(?:rss\+xml|atom\+xml|feed\+json)", re.IGNORECASE)
COMMENTS = re.compile(r"\bcomments?\b|kommentar|commentaires|comentarios", re.IGNORECASE)


def advertised_feeds(tree: Any, address: str) -> list[str]:
    """In the page's own order, without feeds of comments."""
    links = [
        link.get("href")
        for link in tree.xpath("//link[@href and @type]")
        if "alternate" in link.get("rel", "").lower().split()
        and FEED_TYPE.match(link.get("type").strip())
        and not COMMENTS.search(f"{link.get('href')} {link.get('title', '')}")
    ]
    return list(dict.fromkeys(filter(None, (resolve(tree, address, link) for link in links))))


def resolve(tree: Any, address: str, link: str) -> str:
    """A page's link as a web address, or empty."""
    base = tree.find("head/base[@href]")
    with suppress(ValueError):
        url = urljoin(urljoin(address, "" if base is None else base.get("href")), link.strip())
        if re.fullmatch(r"https?://[^\s|]+", url):
            return url.partition("#")[0]
    return ""
