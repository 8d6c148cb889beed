"""A repository's releases as a feed. They come from the API, since robots.txt forbids GitHub's own feed."""

import re
import time
from datetime import timedelta
from functools import partial
from typing import Any
from urllib.parse import quote

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import origin_of
from rivalbrief.net.fetch import Fetched, Fetcher
from rivalbrief.net.retry import Breaker
from rivalbrief.sources.rss import Entry, Feed, build_feed
from rivalbrief.text.markup import one_line, plain_text
from rivalbrief.workspace.folder import Workspace

# GDELT's news search, which needs no key, gives only titles, and reports its errors under status 200.


PAUSE = 5.5  # seconds; it allows one request in five
SHORTEST_PHRASE = 5  # a shorter one in quotation marks voids the query
LONGEST_QUERY = 200
MOST_RESULTS = 250
CREDIT = (
    "News was searched with the GDELT Project (gdeltproject.org), which is best effort and may miss stories."
)


def is_gdelt(template: str) -> bool:
    return "/api/v2/doc/doc?" in template


def search_address(template: str, competitor: Competitor, window: Window) -> str:
    """Asks for the company's names alone, as GDELT would require every other word of a query too."""
    terms: list[str] = []
    for name in dict.fromkeys(
        " ".join(re.findall(r"\w+", each)) for each in (competitor.name, *competitor.aliases)
    ):
        term = f'"{name}"' if len(name) >= SHORTEST_PHRASE else name
        if not terms or (term != name and len(" OR ".join([*terms, term])) < LONGEST_QUERY):
            terms.append(term)
    query = terms[0] if len(terms) == 1 else f"({' OR '.join(terms)})"
    address = template.replace("{query}", quote(query, safe=""))
    if re.search("[?&](timespan|startdatetime)=", address):
        return address
    start, end = (f"{day:%Y%m%d}000000" for day in (window.start, window.end + timedelta(1)))
    return f"{address}&startdatetime={start}&enddatetime={end}"


def read_results(reply: Fetched, shown: str) -> Feed:
    """Raises ServiceError."""
    text = reply.body.decode(errors="replace").strip()
    if "limit requests" in text[:200].lower() and not text.startswith("{"):
        raise ServiceError(f"{shown}: too many requests", "rate-limited")
    if text and not text.startswith("{"):
        raise ServiceError(f"{shown}: it answered: {one_line(text)[:200]}", "rejected")
    try:
        entries = [
            Entry("", each["url"], _tidy(each["title"]), "", each["seendate"])
            for each in reply.json().get("articles", ())
        ]
        return build_feed({}, entries, reply.url)._replace(sighted=True)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ServiceError(f"{shown}: its reply is no list of articles", "garbage") from None


def _tidy(title: str) -> str:
    """It puts spaces around punctuation: "$1 . 5 billion , sources say"."""
    title = re.sub(r"(?<=\d) ([.,]) (?=\d)", r"\1", one_line(title))
    return re.sub(r" (?=[,.:;?!%](?: |$))", "", title)


REPOSITORY = re.compile(
    r"https?://(?:(?:www\.)?github\.com|api\.github\.com/repos)/([\w-]+/[\w.-]+?)(?:\.git)?"
    r"(?:/releases(?:\.atom|/latest)?)?/?(?:[?#].*)?",
    re.IGNORECASE,
)
MOST_RELEASES = 100  # one page, as every request counts against the hour's allowance


def repository_at(address: str) -> str:
    """Its owner/name, if the address is that of a repository on GitHub or of its releases."""
    return found[1] if (found := REPOSITORY.fullmatch(address)) else ""


class GitHub:
    """Asks no more once the allowance is used up."""

    def __init__(self, workspace: Workspace) -> None:
        self._base = workspace.settings.sources.github.base_url.rstrip("/")
        headers = {"Accept": "application/vnd.github+json"}
        token = workspace.environment.get("GITHUB_TOKEN", "").strip()
        if token and token.isascii() and token.isprintable():
            headers["Authorization"] = f"Bearer {token}"
        self._fetcher = Fetcher(workspace, [origin_of(self._base)], headers=headers)
        self._breaker = Breaker(workspace.settings.limits)

    def close(self) -> None:
        self._fetcher.close()

    def releases(self, repository: str, shown: str) -> Feed:
        """Raises ServiceError or ValueError."""
        return releases_feed(self._get(f"/repos/{repository}/releases?per_page={MOST_RELEASES}", shown))

    def most_starred(self, owner: str) -> str:
        """The best known of an account's active repositories. Raises ServiceError or ValueError."""
        try:
            listed = self._get(f"/users/{owner}/repos?sort=pushed&per_page=100", f"github.com/{owner}")
            own = [each for each in listed if not (each["fork"] or each["archived"])]
            return str(max(own, key=lambda each: each["stargazers_count"])["full_name"]) if own else ""
        except (LookupError, TypeError):
            raise ValueError("GitHub's reply is no list of repositories") from None

    def _get(self, path: str, shown: str) -> Any:
        request = partial(self._fetcher.get, self._base + path, "GitHub's API", retry=False)
        try:
            return self._breaker.call(request, time.sleep).json()
        except ServiceError as error:
            remedy = "; check or set GITHUB_TOKEN" if error.fatal else ""
            raise ServiceError(f"{shown}: {error}{remedy}", error.fault) from None


def releases_feed(releases: Any) -> Feed:
    """Drafts are not public, and a pre-release is followed by its release. Raises ValueError."""
    try:
        if not isinstance(releases, list):
            raise TypeError
        entries = [
            Entry(
                guid=each["html_url"],
                link=each["html_url"],
                title=one_line(each.get("name") or each["tag_name"]),
                text=plain_text(each.get("body") or ""),
                date=each["published_at"] or "",
            )
            for each in releases
            if not (each.get("draft") or each.get("prerelease"))
        ]
        return build_feed({}, entries, "https://github.com/")._replace(whole=True)
    except (LookupError, TypeError, AttributeError):
        raise ValueError("its reply is neither a feed nor a list of releases") from None
