"""Fetches feeds and pages as a good guest: robots.txt, a pace for each host, conditional requests, limits."""

import base64
import json
import re
import time
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import httpx
from protego import Protego
from w3lib.encoding import html_to_unicode

from rivalbrief.domain.base import digest
from rivalbrief.domain.errors import ServiceError
from rivalbrief.net.failures import service_error, status_error
from rivalbrief.net.guard import Guard, web_address
from rivalbrief.net.once import Once
from rivalbrief.net.rate_limit import RateLimiter
from rivalbrief.net.retry import with_retries
from rivalbrief.workspace.atomic import write_atomically
from rivalbrief.workspace.folder import Workspace

AGENT = "rivalbrief"
LARGEST_REPLY = 20_000_000  # bytes, unpacked
MOST_REDIRECTS = 8
LONGEST_CRAWL_DELAY = 30.0
VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Fetched(NamedTuple):
    url: str
    """Where the redirects ended."""
    headers: Mapping[str, str]
    body: bytes

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    def text(self) -> str:
        """Raises ValueError if it is not text."""
        _, text = html_to_unicode(self.content_type, self.body)
        if "\0" in text or text.startswith("%PDF"):
            raise ValueError("it is not text")
        return text


class Fetcher:
    """Safe to call from many threads."""

    def __init__(self, workspace: Workspace, configured: Iterable[str]) -> None:
        self._cache = workspace.cache / "http"
        self._limits = workspace.settings.limits
        self._pause = workspace.settings.sources.seconds_between_requests
        self._guard = Guard(configured)
        self._robots: Once[Protego] = Once()
        self._limiters: Once[RateLimiter] = Once()
        self._client = httpx.Client(
            headers={"User-Agent": f"{AGENT}/{version('rivalbrief')}", "Accept-Encoding": "gzip"},
            timeout=httpx.Timeout(self._limits.timeout_seconds, pool=None),
        )

    def close(self) -> None:
        self._client.close()

    def get(self, address: str, *, conditional: bool = True) -> Fetched:
        """An address that the user configured. Raises ServiceError, after retries."""
        url = web_address(address)
        path = self._cache / f"{digest(url)}.json"
        known = _load(path) if conditional else None
        reply = self._follow(url, known=known, persist=True)
        if conditional and reply is not known:
            _save(path, reply)
        return reply

    def get_link(self, address: str) -> Fetched:
        """An address found in fetched content, tried once. Raises ServiceError."""
        return self._follow(web_address(address))

    def _follow(
        self, url: httpx.URL, *, known: Fetched | None = None, persist: bool = False, polite: bool = True
    ) -> Fetched:
        def attempt() -> Fetched:
            if limiter:
                limiter.wait()
            return self._request(url, known if known and known.url == _public(url) else None)

        for _ in range(MOST_REDIRECTS + 1):
            limiter = self._admit(url, persist) if polite else None
            reply = with_retries(attempt, self._limits) if persist else attempt()
            if not (location := reply.headers.get("location")):
                return reply
            try:
                url = web_address(str(url.join(location)))
            except (httpx.InvalidURL, ValueError):
                raise ServiceError(f"{_public(url)}: it redirects to no valid address", "rejected") from None
        raise ServiceError(f"{_public(url)}: more than {MOST_REDIRECTS} redirects", "rejected")

    def _admit(self, url: httpx.URL, persist: bool) -> RateLimiter:
        """The host's pace, if its robots.txt lets us in. A host that is down is waited for only once."""
        try:
            robots = self._robots.get((url.scheme, url.netloc), lambda: self._read_robots(url, persist))
        except ServiceError as error:
            cause = str(error).replace("/robots.txt: ", "/robots.txt, asked first: ")
            raise ServiceError(f"{_public(url)}: {cause}", error.fault) from None
        if not robots.can_fetch(str(url), AGENT):
            raise ServiceError(f"{_public(url)}: the site's robots.txt forbids fetching it", "rejected")
        pause = max(self._pause, min(robots.crawl_delay(AGENT) or 0, LONGEST_CRAWL_DELAY))
        return self._limiters.get(url.netloc, lambda: RateLimiter(1, pause))

    def _read_robots(self, url: httpx.URL, persist: bool) -> Protego:
        robots = url.copy_with(raw_path=b"/robots.txt", fragment=None)
        self._guard.check(robots)
        persist = persist or self._guard.is_configured(url)  # the answer will serve its feeds and pages too
        try:
            rules = self._follow(robots, persist=persist, polite=False).body[:500_000]
        except ServiceError as error:
            if error.retryable or error.fault == "dns":
                raise
            rules = b""  # RFC 9309: a missing or refused robots.txt allows all, an unreachable one nothing
        return Protego.parse(rules.decode("utf-8-sig", errors="replace"))

    def _request(self, url: httpx.URL, known: Fetched | None) -> Fetched:
        name = _public(url)
        conditions = {VALIDATORS[k]: v for k, v in known.headers.items() if k in VALIDATORS} if known else {}
        deadline = time.monotonic() + 2 * self._limits.timeout_seconds
        try:
            extensions = self._guard.check(url)
            with self._client.stream("GET", url, headers=conditions, extensions=extensions) as response:
                if response.status_code == 304 and known:
                    return known
                if response.has_redirect_location:
                    return Fetched(name, {"location": response.headers["location"]}, b"")
                if not response.is_success:
                    raise status_error(name, response.status_code, response.headers)
                kept = {
                    k: v
                    for k in ("content-type", *VALIDATORS)
                    if (v := response.headers.get(k)) and v.isascii()
                }
                return Fetched(name, kept, _read_body(response, name, deadline))
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                remedy = "for a company's own authority, set SSL_CERT_FILE"
                raise ServiceError(f"{name}: its certificate is not trusted; {remedy}", "rejected") from None
            raise service_error(name, error) from None


def _public(url: httpx.URL) -> str:
    return str(url.copy_with(userinfo=b"")) if url.userinfo else str(url)


def _read_body(response: httpx.Response, name: str, deadline: float) -> bytes:
    # One layer of gzip unpacks to a thousand times its size at most; other packings have no such bound.
    if re.search(",|br|zstd", response.headers.get("content-encoding", "").lower()):
        raise ServiceError(f"{name}: the reply is packed in a way that was not asked for", "rejected")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > LARGEST_REPLY:
            raise ServiceError(f"{name}: the reply is larger than {LARGEST_REPLY // 10**6} MB", "rejected")
        if time.monotonic() > deadline:
            raise ServiceError(f"{name}: the reply did not end in time", "timeout")
    return bytes(body)


def _load(path: Path) -> Fetched | None:
    try:
        url, headers, body = json.loads(path.read_bytes())
        return Fetched(url, dict(headers), base64.b64decode(body, validate=True))
    except (OSError, ValueError, TypeError):
        return None  # no copy, or a damaged one: the request goes without conditions


def _save(path: Path, reply: Fetched) -> None:
    if reply.headers.keys() & VALIDATORS.keys():
        write_atomically(path, json.dumps([reply.url, reply.headers, base64.b64encode(reply.body).decode()]))
    else:
        path.unlink(missing_ok=True)
