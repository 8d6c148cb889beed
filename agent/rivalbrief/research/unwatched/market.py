"""Describes our market, and picks the stored articles that are closest to it."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property

from rivalbrief.classify.company_names import Sighting, article_sightings
from rivalbrief.classify.features import is_own
from rivalbrief.domain.news import Document, Evidence
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.state import no_progress
from rivalbrief.research.services import Services
from rivalbrief.sources.archive import Archive
from rivalbrief.sources.archive.formats import news_files
from rivalbrief.stories.top import closeness
from rivalbrief.text.names import NameIndex, find_mentions, masked
from rivalbrief.text.sentences import OPENING, Span, headline_of, opening_sentences
from rivalbrief.text.words import content_words
from rivalbrief.verify.evidence import ScannedDocument

# An article's fit to our market rises from none to full between these values of `closeness`.
NO_FIT, FULL_FIT = 0.55, 1.25
# From these values, an article is of a neighbouring market, and of our own.
NEAR, WITHIN = 0.35, 0.8
PER_WORD = 0.2  # the closeness that a shared word stands for, where there is no embedding model
BY_DESCRIPTIONS = 0.6  # the most that an article fits where only the rivals' descriptions say what we do
LONGEST_GIST = 300  # characters


class MarketArticle:
    """A stored article, with the companies and other names that it holds."""

    def __init__(self, document: Document, known: Sequence[Competitor]) -> None:
        self.document = document
        self.known = known
        """Those of the watched companies, and us, that it names or comes from."""

    @cached_property
    def sightings(self) -> list[Sighting]:
        """Every name in its headline and opening."""
        return article_sightings(self.document)

    @cached_property
    def lead(self) -> tuple[str, ...]:
        """Its headline and its first sentence."""
        document = self.document
        first = [document.text[start:end] for start, end in opening_sentences(document.text)[:1]]
        return headline_of(document.title, document.url), *first

    @cached_property
    def is_safe(self) -> bool:
        """Whether it is free of instructions aimed at a model."""
        return not ScannedDocument(self.document).instructions

    def evidence(self, sentence: str) -> Evidence:
        """Build the evidence that quotes one of its sentences, or its headline."""
        start = self.document.content.index(sentence)
        return Evidence.at(self.document, start, start + len(sentence))


class Market:
    """Our company, its watched rivals and their trade, as one run knows them."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.company = company = services.workspace.settings.company
        self.us = Competitor(name=company.name, description=company.profile) if company.name.strip() else None
        self._known = {known.name: known for known in (*services.competitors, self.us) if known}
        self._index = NameIndex(self._known.values())
        descriptions = dict.fromkeys(rival.description for rival in services.competitors if rival.description)
        profile = masked(company.profile, self.us) if self.us else company.profile
        self._trades = [profile] if profile.strip() else list(descriptions)
        self.best_fit = 1.0
        if not profile.strip():
            self.best_fit = BY_DESCRIPTIONS if descriptions else 0.0

    def known_in(self, text: str) -> list[Competitor]:
        """Return the watched companies, and us, that a text names."""
        return [self._known[name] for name in sorted(self._index.names_in(text))]

    def articles(self, window: Window, most: int) -> list[MarketArticle]:
        """Return the stored articles of a window that are worth a look, newest first.

        Up to `most` each are taken by the words of our trade, our priorities, our name, the watched names
        and the unwatched names in our deals. The archive is opened afresh, for what feeds stored in this run.
        """
        services, workspace = self.services, self.services.workspace
        if not (files := news_files(workspace)):
            return []
        queries = [
            " ".join(self._trades),
            " ".join(self.company.priorities),
            self.company.name,
            " ".join(self._known),
            " ".join(services.notes.unwatched_deals()),
        ]
        with closing(Archive(workspace, files, (), services.audience, no_progress)) as archive:
            documents = archive.closest(queries, window, most)
        return [self._article(document) for document in reversed(documents)]

    def fit(self, article: MarketArticle) -> float:
        """Return how well an article's lead fits our market, from 0 to 1. Raises `ServiceError`."""
        share = (self._closeness(article) - NO_FIT) / (FULL_FIT - NO_FIT)
        return self.best_fit * min(1.0, max(0.0, share))

    def is_near(self, article: MarketArticle) -> bool:
        """Return whether an article is of our market or a neighbouring one, or our market is unknown."""
        return not self._trades or self._closeness(article) >= NEAR

    def is_within(self, article: MarketArticle) -> bool:
        """Return whether an article is known to be of our own market."""
        return self._closeness(article) >= WITHIN

    def _closeness(self, article: MarketArticle) -> float:
        gist = ". ".join(article.lead)[:LONGEST_GIST]
        if not self._trades:
            return 0.0
        if embedder := self.services.embedder:
            return closeness(self._trades, [gist], embedder)
        return PER_WORD * max(len(content_words(gist) & content_words(trade)) for trade in self._trades)

    def _article(self, document: Document) -> MarketArticle:
        known = self.known_in(document.content[: len(document.title) + OPENING])
        owners = (rival for rival in self.services.competitors if is_own(rival, document))
        return MarketArticle(document, list(dict.fromkeys([*known, *owners])))


def known_spans(sentence: str, known: Sequence[Competitor]) -> dict[Span, Competitor]:
    """Return the places where a sentence names any of these companies."""
    return {
        (mention.start, mention.end): company
        for company in known
        for mention in find_mentions(company, sentence)
    }
