"""Reads two JSON APIs as feeds: GDELT's news search and GitHub's releases.

GDELT needs no key, gives only titles, and reports its errors under status 200. Releases come from GitHub's
API because its robots.txt forbids its own feed of them.
"""

import json
import re
import time
from datetime import timedelta
from functools import partial
from typing import Any
from urllib.parse import quote

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import origin_of
from rivalbrief.net.fetch import Fetched, Fetcher, TooLargeError
from rivalbrief.net.retry import Breaker
from rivalbrief.sources.rss import Entry, Feed, build_feed
from rivalbrief.text.markup import one_line, plain_text
from rivalbrief.workspace.folder import Workspace

GDELT_PAUSE = 5.5  # seconds; GDELT allows one request every five
SHORTEST_PHRASE = 5  # a shorter one in quotation marks voids the query
SHORTEST_WORD = 3  # and so does a shorter word outside them
LONGEST_QUERY = 200
ESCAPE = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')  # a valid one in JSON, or a stray backslash
GDELT_MOST_RESULTS = 250
# GDELT names an article's language in English.
LANGUAGE_CODES = {
    "Afrikaans": "af", "Albanian": "sq", "Arabic": "ar", "Armenian": "hy", "Azerbaijani": "az",
    "Bengali": "bn", "Bosnian": "bs", "Bulgarian": "bg", "Catalan": "ca", "Chinese": "zh", "Croatian": "hr",
    "Czech": "cs", "Danish": "da", "Dutch": "nl", "English": "en", "Estonian": "et", "Finnish": "fi",
    "French": "fr", "Galician": "gl", "Georgian": "ka", "German": "de", "Greek": "el", "Gujarati": "gu",
    "Hebrew": "he", "Hindi": "hi", "Hungarian": "hu", "Icelandic": "is", "Indonesian": "id", "Italian": "it",
    "Japanese": "ja", "Kannada": "kn", "Kazakh": "kk", "Korean": "ko", "Latvian": "lv", "Lithuanian": "lt",
    "Macedonian": "mk", "Malay": "ms", "Malayalam": "ml", "Marathi": "mr", "Mongolian": "mn", "Nepali": "ne",
    "Norwegian": "no", "Persian": "fa", "Polish": "pl", "Portuguese": "pt", "Punjabi": "pa",
    "Romanian": "ro", "Russian": "ru", "Serbian": "sr", "Sinhalese": "si", "Slovak": "sk", "Slovenian": "sl",
    "Somali": "so", "Spanish": "es", "Swahili": "sw", "Swedish": "sv", "Tamil": "ta", "Telugu": "te",
    "Thai": "th", "Tibetan": "bo", "Turkish": "tr", "Ukrainian": "uk", "Urdu": "ur", "Vietnamese": "vi",
    "NorwegianNynorsk": "nn",
}  # fmt: skip

REPOSITORY = re.compile(
    r"https?://(?:(?:www\.)?github\.com|api\.github\.com/repos)/([\w-]+/[\w.-]+?)(?:\.git)?"
    r"(?:/releases(?:\.atom|/latest)?)?/?(?:[?#].*)?",
    re.IGNORECASE,
)
MOST_RELEASES = 100  # one page, as every request counts against the hour's allowance
FEWER_RELEASES = 10  # for a repository whose lists of assets make that page too large


def is_gdelt(template: str) -> bool:
    """Return whether a search address template points at GDELT's API."""
    return "/api/v2/doc/doc?" in template


def gdelt_address(template: str, competitor: Competitor, window: Window) -> str:
    """Build the GDELT search address for a competitor's names within the window.

    The query holds only the names, since GDELT would require every other word too. Raises ValueError
    if all of them are too short for GDELT.
    """
    terms: list[str] = []
    names = [" ".join(re.findall(r"\w+", name)) for name in (competitor.name, *competitor.aliases)]
    for name in dict.fromkeys(names):
        term = f'"{name}"' if len(name) >= SHORTEST_PHRASE else name
        if term == name and min(map(len, name.split()), default=0) < SHORTEST_WORD:
            continue
        if not terms or (term != name and len(" OR ".join([*terms, term])) < LONGEST_QUERY):
            terms.append(term)
    if not terms:
        raise ValueError(f"GDELT cannot search for a name as short as {competitor.name}; add a longer alias")
    query = terms[0] if len(terms) == 1 else f"({' OR '.join(terms)})"
    address = template.replace("{query}", quote(query, safe=""))
    if not re.search("[?&]sort=", address):
        address += "&sort=datedesc"  # or older coverage would crowd this week's out of the results
    if re.search("[?&](timespan|startdatetime)=", address):
        return address
    start, end = (f"{day:%Y%m%d}000000" for day in (window.start, window.end + timedelta(1)))
    return f"{address}&startdatetime={start}&enddatetime={end}"


def read_gdelt_results(reply: Fetched, shown: str) -> Feed:
    """Convert GDELT's reply to a feed. Raises ServiceError if the reply is an error or malformed."""
    text = reply.body.decode(errors="replace").strip()
    if "limit requests" in text[:200].lower() and not text.startswith("{"):
        raise ServiceError(f"{shown}: too many requests", "rate-limited")
    if text and not text.startswith("{"):
        raise ServiceError(f"{shown}: it answered: {one_line(text)[:200]}", "rejected")
    try:
        items = []
        # Titles come with stray backslashes and control characters.
        for article in json.loads(ESCAPE.sub(r"\1", text), strict=False).get("articles", ()):
            entry = Entry("", article["url"], _tidy_title(article["title"]), "", article["seendate"])
            name = str(article.get("language"))
            language = LANGUAGE_CODES.get(name) or LANGUAGE_CODES.get(name.title())
            items += build_feed({"language": language}, [entry], reply.url).items
        return build_feed({}, [], reply.url)._replace(items=items, crawl_dates=True)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ServiceError(f"{shown}: its reply is no list of articles", "garbage") from None


def _tidy_title(title: str) -> str:
    """Remove the spaces that GDELT puts around punctuation, as in "$1 . 5 billion , sources say"."""
    title = re.sub(r"(?<=\d) ([.,]) (?=\d)", r"\1", one_line(title))
    return re.sub(r" (?=[,.:;?!%](?: |$))", "", title)


def repository_at(address: str) -> str:
    """Return "owner/name" if the address is a GitHub repository or its releases, and otherwise ""."""
    return found[1] if (found := REPOSITORY.fullmatch(address)) else ""


class GitHub:
    """A client for GitHub's API that stops asking once its rate limit is used up."""

    def __init__(self, workspace: Workspace) -> None:
        self._base = workspace.settings.sources.github.base_url.rstrip("/")
        headers = {"Accept": "application/vnd.github+json"}
        token = workspace.environment.get("GITHUB_TOKEN", "").strip()
        tries = [headers]
        if token and token.isascii() and token.isprintable():
            tries.insert(0, headers | {"Authorization": f"Bearer {token}"})
        self._fetchers = [Fetcher(workspace, [origin_of(self._base)], headers=sent) for sent in tries]
        self._breaker = Breaker(workspace.settings.limits)

    def close(self) -> None:
        """Close the client's connections."""
        for fetcher in self._fetchers:
            fetcher.close()

    def releases(self, repository: str, shown: str) -> Feed:
        """Fetch a repository's releases as a feed. Raises ServiceError or ValueError."""
        path = f"/repos/{repository}/releases?per_page="
        try:
            return releases_feed(self._get(f"{path}{MOST_RELEASES}", shown))
        except TooLargeError:
            return releases_feed(self._get(f"{path}{FEWER_RELEASES}", shown))

    def most_starred(self, owner: str) -> str:
        """Return "owner/name" of an account's most starred active repository, or "" if it has none.

        Raises ServiceError or ValueError.
        """
        try:
            listed = self._get(f"/users/{owner}/repos?sort=pushed&per_page=100", f"github.com/{owner}")
            own = [repo for repo in listed if not (repo["fork"] or repo["archived"])]
            return str(max(own, key=lambda repo: repo["stargazers_count"])["full_name"]) if own else ""
        except (LookupError, TypeError):
            raise ValueError("GitHub's reply is no list of repositories") from None

    def _get(self, path: str, shown: str) -> Any:
        try:
            return self._breaker.call(partial(self._request, self._base + path), time.sleep).json()
        except ServiceError as error:
            remedy = "; check or set GITHUB_TOKEN" if error.fatal else ""
            raise type(error)(f"{shown}: {error}{remedy}", error.fault) from None

    def _request(self, address: str) -> Fetched:
        """Fetch an address with the token and, if its owner forbids that, without.

        An organisation's IP allow list refuses token holders even what is public. Such a refusal, or a
        used-up allowance for requests without the token, says nothing of other repositories.
        """
        refusal = ""
        for fetcher in self._fetchers:
            try:
                return fetcher.get(address, "GitHub's API", retry=False)
            except ServiceError as error:
                is_forbidden = error.status == 403 and error.retry_after is None  # a wait is a rate limit
                if not (is_forbidden or (refusal and error.fatal)):
                    raise
                refusal = refusal or str(error)
        raise ServiceError(refusal, "rejected")


def releases_feed(releases: Any) -> Feed:
    """Convert GitHub's list of releases to a feed. Raises ValueError if it is not such a list.

    Drafts are left out as not public, and pre-releases because their release follows.
    """
    try:
        if not isinstance(releases, list):
            raise TypeError
        entries = [
            Entry(
                guid=release["html_url"],
                link=release["html_url"],
                title=one_line(release.get("name") or release["tag_name"]),
                text=plain_text(release.get("body") or ""),
                date=release["published_at"] or "",
            )
            for release in releases
            if not (release.get("draft") or release.get("prerelease"))
        ]
        return build_feed({}, entries, "https://github.com/")._replace(first_party=True)
    except (LookupError, TypeError, AttributeError):
        raise ValueError("its reply is neither a feed nor a list of releases") from None
