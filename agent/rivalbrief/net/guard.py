"""Keeps a link in fetched content from reaching the user's own machine or network."""

import ipaddress
import socket
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import httpx

from rivalbrief.domain.errors import ServiceError


def web_address(text: str, name: str = "") -> httpx.URL:
    """An address as people write it, with or without `https://`."""
    text = text.strip().replace("feed://", "https://", 1)
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text if "://" in text else f"https://{text}")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536:
            return url
    raise ServiceError(f"{name or text[:200]}: not an http or https address", "rejected")


class Guard:
    """Allows public addresses, and any host and port that the user configured."""

    def __init__(self, configured: Iterable[str]) -> None:
        self._configured = set()
        for address in configured:
            with suppress(ServiceError):  # fetching it names the mistake
                url = web_address(address)
                self._configured.add((url.host, url.port))

    def is_configured(self, url: httpx.URL) -> bool:
        return (url.host, url.port) in self._configured

    def check(self, url: httpx.URL) -> dict[str, Any]:
        """Raises ServiceError, or gives the httpx extensions for the request.

        They check again once connected and before anything is sent, as a name may resolve differently twice.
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
