"""Parses web addresses, refuses private ones, and shows them without secrets.

An address that the user configured may hold a key anywhere after its host, so messages and stored files
never get the whole of it.
"""

import ipaddress
import re
import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any
from urllib.parse import urlsplit, urlunsplit

import httpx

from rivalbrief.domain.errors import ServiceError
from rivalbrief.net.secrets import looks_random


def web_address(text: str, name: str = "") -> httpx.URL:
    """Parse an address, with or without `https://`. Raises `ServiceError` if it is not http or https."""
    text = text.strip().replace("feed://", "https://", 1)
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text if "://" in text else f"https://{text}")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536:
            return url
    raise ServiceError(f"{name or text[:200]}: not an http or https address", "rejected")


class Guard:
    """Keeps a link in fetched content from reaching the user's own machine or network.

    It allows public addresses, and any host and port that the user configured.
    """

    def __init__(self, configured: Iterable[str]) -> None:
        self._configured = set()
        for address in configured:
            with suppress(ServiceError):  # fetching it names the mistake
                url = web_address(address)
                self._configured.add((url.host, url.port))

    def is_configured(self, url: httpx.URL) -> bool:
        """Return whether the user configured this host and port."""
        return (url.host, url.port) in self._configured

    def check(self, url: httpx.URL) -> dict[str, Any]:
        """Raise `ServiceError` if the address is private, or else return httpx extensions for the request.

        The extensions check again once connected and before anything is sent, as a name may resolve
        differently the second time.
        """
        if self.is_configured(url):
            return {}
        host = url.raw_host.decode()
        with suppress(socket.gaierror, UnicodeError):  # only a proxy may know it; if not, the request fails
            for *_, address in socket.getaddrinfo(host, None):
                _refuse_private(str(address[0]), url)
        direct = False

        def trace(event: str, details: dict[str, Any]) -> None:
            nonlocal direct
            if event == "connection.connect_tcp.started":
                direct = details["host"] == host
            elif event == "connection.connect_tcp.complete" and direct:
                stream = details["return_value"]
                try:
                    _refuse_private(stream.get_extra_info("server_addr")[0], url)
                except ServiceError:
                    stream.close()
                    raise

        return {"trace": trace}


def _refuse_private(text: str, url: httpx.URL) -> None:
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    if not address.is_global or address.is_multicast:
        place = url.netloc.decode()
        raise ServiceError(f"{place} is a private address that no setting or watchlist row names", "rejected")


def origin_of(address: str) -> str:
    """Return an address's scheme, host and port, as in "https://wire.example"."""
    found = re.match(r"\s*(?:([a-z]+)://)?(?:[^/?#]*@)?([^/?#\s]*)", address, re.IGNORECASE)
    assert found
    return f"{(found[1] or 'https').lower()}://{found[2].lower()}"


def site_of(address: str) -> str:
    """Return an address's host and port."""
    return origin_of(address).partition("://")[2]


def name_address(address: str, place: str, among: Sequence[str] = ()) -> str:
    """Name an address for a message, as in "wire.example (sources.feeds, no. 2)".

    `place` is the setting that gives the address, and `among` is that setting's whole list.
    """
    number = f", no. {among.index(address) + 1}" if len(among) > 1 else ""
    return f"{site_of(address)} ({place}{number})"


def summarise_addresses(addresses: Sequence[str]) -> str:
    """Sum up a list of addresses, as in "https://wire.example and 3 more"."""
    first, *more = dict.fromkeys(addresses)
    return origin_of(first) + (f" and {len(more)} more" if more else "")


def citable(address: str) -> str:
    """Return an address that is safe to cite or store: no login or query, and cut before a random part."""
    parts = urlsplit(address if "://" in address else f"https://{address}")
    path = "/".join(takewhile(lambda part: not looks_random(part), parts.path.split("/")))
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], path, "", ""))
