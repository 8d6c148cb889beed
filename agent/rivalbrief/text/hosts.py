"""Which site an address belongs to."""

from urllib.parse import urlsplit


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
