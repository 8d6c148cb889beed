"""What one competitor's searches may return. Code sets this; no query can widen it."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Audience, Competitor, Window, digest
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.workspace.settings.research import ResearchSettings

INDEXING = timedelta(2)  # how long a search engine may take to list an article
UNDATED = "undated, so it cannot be placed in the window"


@dataclass(frozen=True)
class Scope:
    """The company, days and audience that bound one competitor's searches."""

    competitor: Competitor
    window: Window
    reach: Window
    """The window and, before it, the days from which an article may still arrive late."""
    audience: Audience = "internal"
    known: frozenset[str] = frozenset()
    """The ids or marks of documents that an earlier brief dealt with."""
    weekly: bool = False
    cited: tuple[str, ...] = ()
    """What earlier briefs quoted from public sources. A web search may use its names and numbers."""

    def hides(self, document: Document) -> bool:
        """Return whether an earlier brief dealt with a document. It is then not even listed as dropped."""
        return document.id in self.known or self.ruled_out(document) in self.known

    def ruled_out(self, document: Document) -> str:
        """Return the mark that remembers a document as not about the company.

        The mark includes the company's watchlist row, so it lapses when that row is corrected.
        """
        return digest(document.id, self._row)

    @property
    def web_reach(self) -> Window:
        """The days that a web search covers: the window, and up to `INDEXING` before it."""
        return Window(start=max(self.reach.start, self.window.start - INDEXING), end=self.window.end)

    @property
    def web_parts(self) -> list[Window]:
        """The periods to search the web for, one request each.

        When weeks are caught up, the last is searched apart, so that older results cannot crowd it out.
        """
        whole, last_week = self.web_reach, self.window.end - timedelta(6)
        if not self.weekly or last_week - self.window.start < timedelta(7):
            return [whole]
        return [
            Window(start=whole.start, end=last_week - timedelta(1)),
            Window(start=last_week, end=whole.end),
        ]

    @cached_property
    def _row(self) -> str:
        return self.competitor.model_dump_json(exclude={"tier", "feeds", "pages", "jobs", "cik"})


def filter_objection(document: Document, window: Window, settings: ResearchSettings) -> str | None:
    """Return why the document's date, language or site rules it out, or None if it passes."""
    if document.published is None:
        return UNDATED
    if document.published not in window:
        return f"published {document.published}, outside {window}"
    language = document.language[:2].casefold()
    languages = [allowed[:2].casefold() for allowed in settings.languages]
    if language and languages and language not in languages:
        return f"its language, {language}, is not in research.languages"
    host = host_of(document.url)
    if any(is_within(host, domain) for domain in settings.exclude_domains):
        return f"its site, {host}, is in research.exclude_domains"
    included = any(is_within(host, domain) for domain in settings.include_domains)
    if host and settings.include_domains and not included:
        return f"its site, {host}, is not in research.include_domains"
    return None
