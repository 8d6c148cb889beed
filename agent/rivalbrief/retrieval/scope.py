"""What one competitor's searches may return. Code sets this; no query can widen it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.workspace.settings.research import ResearchSettings


@dataclass(frozen=True)
class Scope:
    competitor: Competitor
    window: Window
    reach: Window
    """The window and, before it, the days from which an article may still arrive late."""
    audience: Audience = "internal"
    known: frozenset[str] = frozenset()
    """The ids of documents that an earlier brief dealt with."""

    def hides(self, document: Document) -> bool:
        """Whether the document must not even be listed as dropped."""
        return (document.internal and self.audience == "external") or document.id in self.known


def filter_objection(document: Document, window: Window, settings: ResearchSettings) -> str | None:
    """Why the document's date, language or site rules it out."""
    if document.published is None:
        return "undated, so it cannot be placed in the window"
    if document.published not in window:
        return f"published {document.published}, outside {window}"
    language = document.language[:2].casefold()
    if (
        language
        and settings.languages
        and language not in [each[:2].casefold() for each in settings.languages]
    ):
        return f"its language, {language}, is not in research.languages"
    host = _host(document.url)
    if any(_within(host, domain) for domain in settings.exclude_domains):
        return f"{host} is in research.exclude_domains"
    if (
        host
        and settings.include_domains
        and not any(_within(host, each) for each in settings.include_domains)
    ):
        return f"{host} is not in research.include_domains"
    return None


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""  # not a web address, so it belongs to no site


def _within(host: str, domain: str) -> bool:
    domain = (_host(domain) or domain).casefold().removeprefix("www.")
    return host == domain or host.endswith(f".{domain}")
