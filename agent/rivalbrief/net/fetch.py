"""Fetches feeds and pages politely: obeys robots.txt, paces each host, and asks only for what changed."""

import base64
import json
import re
import time
from collections.abc import Iterable, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import httpx
from protego import Protego
from w3lib.encoding import html_to_unicode

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import digest
from rivalbrief.files.reading import write_atomically
from rivalbrief.net.addresses import Guard, site_of, web_address
from rivalbrief.net.failures import service_error, status_error
from rivalbrief.net.retry import Once, RateLimiter, with_retries, within
from rivalbrief.workspace.folder import Workspace

AGENT = "rivalbrief"
USER_AGENT = f"{AGENT}/{version('rivalbrief')}"
LARGEST_REPLY = 20_000_000  # bytes, unpacked
MOST_REDIRECTS = 8
LONGEST_CRAWL_DELAY = 30.0
VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
KEPT_HEADERS = ("content-type", *VALIDATORS)


class TooLargeError(ServiceError):
    """A reply is larger than `LARGEST_REPLY`, so the caller may ask for less."""


class Fetched(NamedTuple):
    """The reply to a request."""

    url: str
    """Where the redirects ended."""
    headers: Mapping[str, str]
    body: bytes

    @property
    def content_type(self) -> str:
        """The reply's Content-Type header, or "" if it has none."""
        return self.headers.get("content-type", "")

    def text(self) -> str:
        """Decode the body as text. Raises `ValueError` if it is not text."""
        _, text = html_to_unicode(self.content_type, self.body)
        if "\0" in text or text.startswith("%PDF"):
            raise ValueError("it is not text")
        return text

    def json(self) -> Any:
        """Parse the body as JSON. Raises `ValueError` if it is not JSON."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise ValueError("its reply is not JSON") from None


class Fetcher:
    """An HTTP client for feeds and pages. Safe to call from many threads.

    Its errors never show a whole address, which may hold a key.
    """

    def __init__(
        self,
        workspace: Workspace,
        configured: Iterable[str],
        *,
        headers: Mapping[str, str] | None = None,
        pause: float | None = None,
    ) -> None:
        """`headers` go to the `configured` hosts alone. `pause` overrides the seconds between requests."""
        self._cache = workspace.cache / "http"
        self._limits = workspace.settings.limits
        self._pause = workspace.settings.sources.seconds_between_requests if pause is None else pause
        self._guard = Guard(configured)
        self._headers = headers or {}
        self._robots: Once[Protego] = Once()
        self._limiters: Once[RateLimiter] = Once()
        self._client = httpx.Client(
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"},
            timeout=httpx.Timeout(self._limits.timeout_seconds, pool=None),
        )

    def close(self) -> None:
        """Close the open connections."""
        self._client.close()

    def get(self, address: str, name: str = "", *, conditional: bool = True, retry: bool = True) -> Fetched:
        """Fetch an address that the user configured, reusing the cached copy if it has not changed.

        Raises `ServiceError`, whose message calls the address `name`, or else by its host.
        """
        name = name or site_of(address)
        url = web_address(address, name)
        path = self._cache / f"{digest(url)}.json"
        known = _load(path) if conditional else None
        reply = self._follow(url, name, known=known, retry=retry)
        if conditional and not (known and reply.body is known.body):
            _save(path, reply)
        return reply

    def post(self, address: str, search: Mapping[str, Any], name: str = "") -> Fetched:
        """Send a search as JSON to an address that the user configured. The reply is not cached."""
        name = name or site_of(address)
        return self._follow(web_address(address, name), name, retry=True, search=search)

    def get_link(self, address: str, name: str = "") -> Fetched:
        """Fetch an address found in fetched content. It is tried once and not cached: it may repeat a key."""
        name = name or site_of(address)
        return self._follow(web_address(address, name), name)

    def get_part(self, address: str) -> Fetched:
        """Fetch a script, style sheet or data that a fetched page needs, at once, as a browser does."""
        return self._follow(web_address(address), site_of(address), polite=False)

    def sitemaps(self, address: str) -> list[str]:
        """Return the sitemaps that the robots.txt of this address's site lists. Raises `ServiceError`."""
        return list(self._rules(web_address(address), site_of(address), retry=False).sitemaps)

    def _follow(
        self,
        url: httpx.URL,
        name: str,
        *,
        known: Fetched | None = None,
        retry: bool = False,
        polite: bool = True,
        search: Mapping[str, Any] | None = None,
    ) -> Fetched:
        """Fetch an address, following redirects. `polite` applies each host's robots.txt and pace."""

        def attempt() -> Fetched:
            if limiter:
                limiter.wait()
            request = partial(self._request, url, shown, known, search)
            try:
                return within(2 * self._limits.timeout_seconds, request)
            except TimeoutError:
                raise ServiceError(f"{shown}: the reply did not end in time", "timeout") from None

        first = url.netloc
        for _ in range(MOST_REDIRECTS + 1):
            shown = name if url.netloc == first else f"{name}, redirected to {url.netloc.decode()}"
            limiter = self._admit(url, shown, retry) if polite else None
            reply = with_retries(attempt, self._limits) if retry else attempt()
            if not (location := reply.headers.get("location")):
                return reply
            try:
                url = web_address(str(url.join(location)))
            except (httpx.InvalidURL, ValueError, ServiceError):
                raise ServiceError(f"{shown}: it redirects to no http or https address", "rejected") from None
        raise ServiceError(f"{name}: more than {MOST_REDIRECTS} redirects", "rejected")

    def _admit(self, url: httpx.URL, name: str, retry: bool) -> RateLimiter:
        """Return the host's rate limiter, or raise `ServiceError` if its robots.txt forbids the address."""
        robots = self._rules(url, name, retry)
        if not robots.can_fetch(str(url), AGENT):
            raise ServiceError(f"{name}: the site's robots.txt forbids fetching it", "rejected")
        pause = max(self._pause, min(robots.crawl_delay(AGENT) or 0, LONGEST_CRAWL_DELAY))
        return self._limiters.get(url.netloc, lambda: RateLimiter(1, pause))

    def _rules(self, url: httpx.URL, name: str, retry: bool) -> Protego:
        """Return the host's robots.txt rules. They are fetched once, so a dead host is waited for once."""
        try:
            return self._robots.get((url.scheme, url.netloc), lambda: self._read_robots(url, retry))
        except ServiceError as error:
            raise ServiceError(f"{name}: {error}", error.fault) from None

    def _read_robots(self, url: httpx.URL, retry: bool) -> Protego:
        robots = url.copy_with(raw_path=b"/robots.txt", fragment=None)
        self._guard.check(robots)
        retry = retry or self._guard.is_configured(url)  # the answer will serve its feeds and pages too
        try:
            rules = self._follow(robots, "robots.txt, asked first", retry=retry, polite=False).body[:500_000]
        except ServiceError as error:
            if error.retryable:
                raise
            rules = b""  # RFC 9309: a missing or refused robots.txt allows all, an unreachable one nothing
        return Protego.parse(rules.decode("utf-8-sig", errors="replace"))

    def _request(
        self, url: httpx.URL, name: str, known: Fetched | None, search: Mapping[str, Any] | None
    ) -> Fetched:
        """Make one request, conditional on `known` if that copy came from this very address."""
        address = str(url.copy_with(userinfo=b"")) if url.userinfo else str(url)
        known = known._replace(url=address) if known and known.url == digest(address) else None
        headers = {}
        if known:
            headers = {VALIDATORS[key]: value for key, value in known.headers.items() if key in VALIDATORS}
        if self._guard.is_configured(url):
            headers |= self._headers
        if search:
            headers["Accept"] = "application/json"
        deadline = time.monotonic() + 2 * self._limits.timeout_seconds
        try:
            extensions = self._guard.check(url)
            with self._client.stream(
                "POST" if search else "GET", url, json=search, headers=headers, extensions=extensions
            ) as response:
                if response.status_code == 304 and known:
                    return known
                if response.has_redirect_location:
                    return Fetched(address, {"location": response.headers["location"]}, b"")
                if not response.is_success:
                    raise _refusal(response, name)
                return Fetched(address, _kept_headers(response), _read_body(response, name, deadline))
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                remedy = "for a company's own authority, set SSL_CERT_FILE"
                raise ServiceError(f"{name}: its certificate is not trusted; {remedy}", "rejected") from None
            raise service_error(name, error) from None


def _refusal(response: httpx.Response, name: str) -> ServiceError:
    status = response.status_code
    if status in (403, 429) and response.headers.get("x-ratelimit-remaining") == "0":
        return ServiceError(f"{name}: HTTP {status}, its allowance of requests is used up for now", "quota")
    return status_error(name, status, response.headers)


def _kept_headers(response: httpx.Response) -> dict[str, str]:
    headers = {name: response.headers.get(name, "") for name in KEPT_HEADERS}
    return {name: value for name, value in headers.items() if value and value.isascii()}


def _read_body(response: httpx.Response, name: str, deadline: float) -> bytes:
    # One layer of gzip unpacks to a thousand times its size at most; other packings have no such bound.
    if re.search(",|br|zstd", response.headers.get("content-encoding", "").lower()):
        raise ServiceError(f"{name}: the reply is packed in a way that was not asked for", "rejected")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > LARGEST_REPLY:
            raise TooLargeError(f"{name}: the reply is larger than {LARGEST_REPLY // 10**6} MB", "rejected")
        if time.monotonic() > deadline:
            raise TimeoutError  # the caller has given up, so this only frees the connection
    return bytes(body)


def _load(path: Path) -> Fetched | None:
    """Load a cached reply. Its `url` is only a digest, which keeps any key off the disk."""
    try:
        url, headers, body = json.loads(path.read_bytes())
        return Fetched(url, dict(headers), base64.b64decode(body, validate=True))
    except (OSError, ValueError, TypeError):
        return None  # no copy, or a damaged one: the request goes without conditions


def _save(path: Path, reply: Fetched) -> None:
    if reply.headers.keys() & VALIDATORS.keys():
        body = base64.b64encode(reply.body).decode()
        write_atomically(path, json.dumps([digest(reply.url), reply.headers, body]))
    else:
        path.unlink(missing_ok=True)
