"""How an address is shown. One that the user configured may hold a key anywhere after its host."""

import re
from collections.abc import Sequence
from itertools import takewhile
from urllib.parse import urlsplit, urlunsplit

SHORTEST_KEY = 4
RANDOM_PART = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}|[\da-f]{8}-[\da-f]{4}-", re.IGNORECASE)


def origin_of(address: str) -> str:
    """Its scheme, host and port."""
    found = re.match(r"\s*(?:([a-z]+)://)?(?:[^/?#]*@)?([^/?#\s]*)", address, re.IGNORECASE)
    assert found
    return f"{(found[1] or 'https').lower()}://{found[2].lower()}"


def site_of(address: str) -> str:
    """Its host and port."""
    return origin_of(address).partition("://")[2]


def name_address(address: str, place: str, among: Sequence[str] = ()) -> str:
    """For messages: "wire.example (sources.feeds, no. 2)". `among` is the list that `place` names."""
    number = f", no. {among.index(address) + 1}" if len(among) > 1 else ""
    return f"{site_of(address)} ({place}{number})"


def summarise_addresses(addresses: Sequence[str]) -> str:
    """For a source's `address`: "https://wire.example and 3 more"."""
    first, *more = dict.fromkeys(addresses)
    return origin_of(first) + (f" and {len(more)} more" if more else "")


def citable(address: str) -> str:
    """For evidence and stored files: without login and query, and cut before a part that looks random."""
    parts = urlsplit(address if "://" in address else f"https://{address}")
    path = "/".join(takewhile(lambda part: not RANDOM_PART.search(part), parts.path.split("/")))
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], path, "", ""))


def without_parameters_of(configured: str, link: str) -> str:
    """The link without those parameters of a configured address that are long enough to be its key."""
    keys = {each for each in _parameters(configured) if len(each.partition("=")[2]) >= SHORTEST_KEY}
    if keys.isdisjoint(found := _parameters(link)):
        return link
    query = "&".join(each for each in found if each not in keys)
    return f"{link.partition('?')[0]}?{query}".removesuffix("?")


def _parameters(address: str) -> list[str]:
    return address.partition("?")[2].partition("#")[0].split("&")
