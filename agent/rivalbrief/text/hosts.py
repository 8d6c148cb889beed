"""Which site an address belongs to."""

from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

TARGETS = {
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
MOST_WRAPPINGS = 3


@lru_cache(50_000)
def host_of(address: str) -> str:
    """In lower case, without "www.". Empty for what is no web address, such as a file's path."""
    try:
        return (urlsplit(address.strip()).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def is_within(host: str, domain: str) -> bool:
    """Whether a host is the domain or lies under it. The domain may be written as an address."""
    domain = host_of(domain) or host_of(f"//{domain.strip()}")
    return bool(domain) and f".{host}".endswith(f".{domain}")


def unwrap(address: str) -> str:
    """The article's own address, where a click-tracking link on another site carries it in a parameter."""
    for _ in range(MOST_WRAPPINGS):
        parameters = parse_qsl(address.partition("?")[2].partition("#")[0].replace("+", "%2B"))
        targets = (value for name, value in parameters if name.lower().replace("_", "") in TARGETS)
        links = (each for each in targets if each.lower().startswith(("http://", "https://")))
        if not (target := next((each for each in links if host_of(each) not in ("", host_of(address))), "")):
            break
        address = target
    return address
