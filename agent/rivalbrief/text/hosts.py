"""Finds the host and the registered domain of a web address, and unwraps click-tracking links."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

from rivalbrief.domain.loading import loaded_once

if TYPE_CHECKING:
    from tldextract import TLDExtract

REDIRECT_PARAMETERS = {
    "url",
    "u",
    "q",
    "target",
    "targeturl",
    "dest",
    "destination",
    "link",
    "to",
    "redirect",
    "redirecturl",
}
# How a redirecting service names its page, as in /url and /l.php, or else a part of its host.
REDIRECT_NAME = re.compile(
    r"url|l|r|go|out|outbound|away|exit|link|(?:api|ad)?click|track(?:ing)?|redir(?:ect)?(?:or)?|safelinks|href"
)
MOST_REDIRECTS = 3


@lru_cache(50_000)
def host_of(address: str) -> str:
    """Return an address's host, in lower case and without "www.".

    It is empty for what is no web address, such as a file's path.
    """
    try:
        return (urlsplit(address.strip()).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def is_within(host: str, domain: str) -> bool:
    """Return whether a host is the domain or one of its subdomains. The domain may be a whole address."""
    domain = bare_domain(domain)
    return bool(domain) and f".{host}".endswith(f".{domain}")


def bare_domain(domain: str) -> str:
    """Return the host of a domain that may be written as a whole address."""
    return host_of(domain) or host_of(f"//{domain.strip()}")


def registered_domain(address: str) -> str:
    """Return the domain that the owner of an address registered: bbc.co.uk for https://news.bbc.co.uk/.

    An IP address is returned whole. Under an unknown suffix, such as `.internal`, the last two labels count.
    """
    host = host_of(address)
    parts = _suffix_list()(host)
    return parts.top_domain_under_public_suffix or parts.ipv4 or ".".join(host.split(".")[-2:])


def unwrap(address: str, most: int = MOST_REDIRECTS) -> str:
    """Return the article's own address from a click-tracking link. Any other address is returned as it is."""
    for _ in range(most):
        target = _redirect_target(address)
        if not target:
            break
        address = target
    return address


def _redirect_target(address: str) -> str:
    """Return the address on another host that a redirect carries in a parameter, or an empty string."""
    query = address.partition("?")[2].partition("#")[0].replace("+", "%2B")
    for name, value in parse_qsl(query):
        is_redirect = name.lower().replace("_", "") in REDIRECT_PARAMETERS
        is_link = value.lower().startswith(("http://", "https://"))
        if is_redirect and is_link and host_of(value) not in ("", host_of(address)):
            return value if _is_redirect_page(address) else ""
    return ""


def _is_redirect_page(address: str) -> bool:
    """Return whether an address is that of a redirecting service, rather than of an article."""
    segments = [segment for segment in address.partition("?")[0].lower().split("/")[3:] if segment]
    if not segments:
        return any(map(REDIRECT_NAME.fullmatch, host_of(address).split(".")))
    is_code_after_name = len(segments) > 1 and "-" not in segments[-1] and len(segments[-2]) > 2
    names = segments[-2:] if is_code_after_name else segments[-1:]
    return any(REDIRECT_NAME.fullmatch(name.partition(".")[0]) for name in names)


@loaded_once
def _suffix_list() -> "TLDExtract":
    """Load the public suffix list that comes with tldextract, with no download and no cache folder."""
    from tldextract import TLDExtract  # it imports requests, which is slow

    extract = TLDExtract(suffix_list_urls=(), cache_dir=None)
    extract("")  # it builds its table at the first call, which every waiting thread would do
    return extract
