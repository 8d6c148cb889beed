"""Web news from Tavily."""

import re
from datetime import timedelta
from functools import partial
from typing import Any

import requests
from tavily import TavilyClient

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import citable
from rivalbrief.net.failures import service_error, status_error
from rivalbrief.net.retry import LONGEST_WAIT, RateLimiter, within
from rivalbrief.sources.articles import Article, article_from
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.text.hosts import unwrap
from rivalbrief.workspace.settings.schema import Settings

MOST_RESULTS = 20  # Tavily's maximum costs the same credit, and the search drops many
LONGEST_NOTICE = 3_000  # characters, with the menus around it


class Tavily(Source):
    """The source that searches the web's news with Tavily's API."""

    name = "tavily"
    setting = "sources.tavily.base_url"
    web_search = True

    def __init__(self, settings: Settings, key: str) -> None:
        self._settings = settings
        self._key = key
        self._limiter = RateLimiter(settings.sources.tavily.requests_per_minute, seconds=61)
        self.address = citable(settings.sources.tavily.base_url).rstrip("/")
        self.credits = 2 if settings.sources.tavily.depth == "advanced" else 1

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Search Tavily's news within the window, in one request that keeps to the rate limit."""
        if not (self._key.isascii() and self._key.isprintable()):
            raise ServiceError(
                "Tavily: the key holds a character that no key has; copy it again", "unauthorised"
            )
        self._limiter.wait()
        try:
            request = partial(self._request, query.strip() or competitor.name, window)
            reply = within(2 * self._settings.limits.timeout_seconds, request)
            articles = _articles(reply["results"])
        except Exception as error:
            failure = service_error("Tavily", error)
            if failure.retry_after and failure.retry_after <= LONGEST_WAIT:
                self._limiter.hold(failure.retry_after)
            raise failure from None
        return Results([article.document(self.name) for article in articles])

    def _request(self, query: str, window: Window) -> Any:
        research = self._settings.research
        base_url = self._settings.sources.tavily.base_url.rstrip("/")
        with TavilyClient(self._key, api_base_url=base_url) as client:
            client.session.hooks["response"].append(_check_reply)
            return client.search(
                query,
                topic="news",
                search_depth=self._settings.sources.tavily.depth,
                # A day more at each end: Tavily refuses equal dates and names no time zone.
                start_date=str(window.start - timedelta(days=1)),
                end_date=str(window.end + timedelta(days=1)),
                max_results=MOST_RESULTS,
                include_raw_content="text",
                include_domains=list(research.include_domains) or None,
                exclude_domains=list(research.exclude_domains) or None,
                timeout=self._settings.limits.timeout_seconds,
            )


def _articles(results: list[Any]) -> list[Article]:
    """Convert Tavily's results to articles, without the pages that it could not read."""
    if results and not any("url" in result for result in results):
        raise TypeError("these are no search results")
    articles = []
    for result in results:
        has_text = f"{result.get('title') or ''}{result.get('content') or ''}".strip()
        if has_text and result.get("url"):
            article = article_from(_with_best_text(result), strict_date=False)
            articles.append(article._replace(url=unwrap(article.url)))
    return articles


def _with_best_text(result: dict[str, Any]) -> dict[str, Any]:
    """Drop a result's page text if it is a paywall or login notice, so that its snippet is used.

    The snippet is cut from the article, so a short page that lacks its words is not the article.
    """
    snippet, page = str(result.get("content") or ""), str(result.get("raw_content") or "")
    snippet_words = set(re.findall(r"\w+", snippet.casefold()))
    page_words = set(re.findall(r"\w+", page.casefold()))
    if len(page) < LONGEST_NOTICE and len(snippet_words - page_words) > len(snippet_words) / 3:
        return result | {"raw_content": None}
    return result


def _check_reply(response: requests.Response, **_: object) -> None:
    """Raise an error for a failed or malformed HTTP reply.

    Tavily's client would hide the status and Retry-After, and take a reply without results as empty.
    """
    if response.is_redirect:
        return
    if response.status_code != 200:
        raise status_error("Tavily", response.status_code, response.headers, response.text)
    if not isinstance(response.json()["results"], list):
        raise TypeError("results is no list")
