"""The passages of many articles and notes that may answer a query.

Articles are chosen by keywords and by their titles' meaning. Each then offers its opening, its sentences with
most of the query's words, and its passage that `Ranker` puts first. The question model is fitted on these
candidates, so a change to how they are chosen needs a refit (`benchmarks.questions.fit`).
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import PurePosixPath
from typing import Self

from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Note, Passage
from rivalbrief.domain.scope import Competitor, Window, is_internal
from rivalbrief.models import Embedder
from rivalbrief.search.ranking import Ranker, fused, keyword_scores
from rivalbrief.search.vectors import Excerpt, cosines
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line
from rivalbrief.text.names import find_mentions
from rivalbrief.text.sentences import Span, sentence_at, sentence_spans, story_end
from rivalbrief.text.words import stems

NOTES = "notes"  # the source of a document that is made from a note
OPENING = 300  # characters
SENTENCE_LENGTHS = range(15, 700)
MOST_READ = 50_000  # characters of an article in which keywords are looked for
MOST_EMBEDDED = 800  # titles, at about 200 a second
MOST_ARTICLES = 40  # for a query on one company; twice as many for any other
MOST_OF_A_RIVAL = 6  # so that the one most written about leaves room for the others
MOST_SENTENCES = 2  # of an article, besides its opening
MOST_NOTE_SENTENCES = 30
MOST_READ_BY_MEANING = 10  # long articles, whose every passage is embedded
LONG = 600  # characters
REPEATS = 2  # other articles of a site that hold a sentence, from which it is the site's boilerplate
MOST_COMPARED = 200  # articles of one site


@dataclass(frozen=True)
class Query:
    """What a passage search looks for."""

    wording: str
    keywords: frozenset[str]
    """The stems to look for."""
    one_company: bool


@dataclass(frozen=True)
class RivalText:
    """An article or a note, with the competitor that it is about."""

    competitor: Competitor
    document: Document
    place: str = ""
    """Where a note's passage stands in its file."""

    @classmethod
    def from_note(cls, competitor: Competitor, note: Note) -> Self:
        """Wrap a passage of the team's notes in a document, so that it is searched like an article."""
        document = Document(
            url=note.path,
            title=", ".join(filter(None, [note.path, note.place])),
            text=note.text,
            published=note.written,
            source=NOTES,
            internal=is_internal(PurePosixPath(note.path)),
        )
        return cls(competitor, document, note.place)


@dataclass(frozen=True)
class Candidate:
    """A span of an article or a note that may answer a query."""

    text: RivalText
    span: Span
    title: str
    """The document's title. Empty if it holds instructions aimed at a model."""
    leads: bool = False
    """Whether the span is the article's opening."""

    @property
    def competitor(self) -> Competitor:
        """The competitor that the span is about."""
        return self.text.competitor

    @property
    def document(self) -> Document:
        """The document that the span is from."""
        return self.text.document

    @property
    def quote(self) -> str:
        """The span's exact words."""
        return self.document.content[slice(*self.span)]

    @property
    def is_note(self) -> bool:
        """Whether the span is from the team's notes."""
        return self.document.source == NOTES

    @property
    def context(self) -> str:
        """The quote after its article's title, or its competitor's name, so that it is understood alone."""
        if self.is_note:
            name = self.competitor.name
            return one_line(self.quote if name in self.quote else f"{name}: {self.quote}")
        return one_line(self.quote if self.title in self.quote else f"{self.title}. {self.quote}")

    def passage(self) -> Passage:
        """Return the span as the cited passage that an answer shows."""
        start, end = self.span
        return Passage(
            competitor=self.competitor.name,
            document=self.document.id,
            url=self.document.url,
            title=self.title,
            published=self.document.published,
            place=self.text.place,
            quote=self.quote,
            start=start,
            end=end,
        )


@dataclass(frozen=True)
class PassageSearch:
    """Finds candidate passages within one window."""

    ranker: Ranker
    embedder: Embedder | None
    """Without one, articles and notes are chosen by keywords alone."""
    window: Window
    find_instructions: Callable[[str], Sequence[Span]]
    """Finds the spans of a text that are aimed at a model. No candidate overlaps one."""

    def likely_articles(
        self, query: Query, articles: Sequence[RivalText], admits: Callable[[RivalText], bool] = bool
    ) -> list[RivalText]:
        """Return the best articles for a query among those that `admits` accepts, with a cap per rival."""
        rivals = {article.competitor.name for article in articles}
        most_of_a_rival = max(MOST_OF_A_RIVAL, MOST_ARTICLES // max(1, len(rivals)))
        most = MOST_ARTICLES if query.one_company else 2 * MOST_ARTICLES
        taken: Counter[str] = Counter()
        chosen: list[RivalText] = []
        for article in self._ranked(query, articles):
            if len(chosen) == most:
                break
            if taken[article.competitor.name] < most_of_a_rival and admits(article):
                taken[article.competitor.name] += 1
                chosen.append(article)
        return chosen

    def by_keywords(self, query: Query, article: RivalText) -> list[Candidate]:
        """Return an article's opening, and its later sentences that hold most of the query's keywords."""
        document = article.document
        flagged = self.find_instructions(document.content)
        title, sentences = _safe_title(document, flagged), _sentences(document, flagged)

        def keywords_in(span: Span) -> int:
            return len(query.keywords.intersection(stems(document.content[slice(*span)])))

        openings = sentences[:1]
        if title:
            openings.append((0, len(title)))
        opening = max(openings, key=lambda span: keywords_in(span) > 0, default=None)
        later = sorted(filter(keywords_in, sentences[1:]), key=keywords_in, reverse=True)[:MOST_SENTENCES]
        return [Candidate(article, span, title, leads=span == opening) for span in (opening, *later) if span]

    def by_meaning(
        self, query: Query, articles: Sequence[RivalText], taken: Sequence[Candidate]
    ) -> list[Candidate]:
        """Return the best passage of each of the first long articles, which may answer in other words.

        A passage is left out if it is the title, holds instructions or overlaps a candidate in `taken`.
        """
        long = [article for article in articles if len(article.document.text) > LONG]
        candidates = []
        for competitor, own in by_competitor(long[:MOST_READ_BY_MEANING]).items():
            documents = [article.document for article in own]
            best = self.ranker.best_passages(competitor, query.wording, documents, self.window)
            for article in own:
                if not (match := best.get(article.document.id)):
                    continue
                span = match.passage.start, match.passage.end
                flagged = self.find_instructions(article.document.content)
                used = [candidate.span for candidate in taken if candidate.text is article]
                if match.passage.start and not _overlaps(span, [*flagged, *used]):
                    candidates.append(Candidate(article, span, _safe_title(article.document, flagged)))
        return candidates

    def note_sentences(self, notes: Sequence[RivalText]) -> list[Candidate]:
        """Return every sentence of these notes that may be quoted."""
        return [
            Candidate(note, span, note.document.title)
            for note in notes
            for span in _sentences(note.document, self.find_instructions(note.document.content))
        ]

    def best_of_notes(self, query: Query, sentences: list[Candidate]) -> list[Candidate]:
        """Return those of the notes' sentences that match a query best. Their vectors are not stored."""
        if len(sentences) <= MOST_NOTE_SENTENCES:
            return sentences
        scores = keyword_scores(query.keywords, [sentence.quote for sentence in sentences])
        best = sorted(range(len(sentences)), key=scores.__getitem__, reverse=True)[:MOST_EMBEDDED]
        if self.embedder:
            quotes = [sentences[index].quote for index in best]
            meanings = dict(zip(best, cosines(self.embedder, query.wording, quotes), strict=True))
            best.sort(key=lambda index: fused(scores[index], meanings[index]), reverse=True)
        return [sentences[index] for index in best[:MOST_NOTE_SENTENCES]]

    def _ranked(self, query: Query, articles: Sequence[RivalText]) -> list[RivalText]:
        """Order articles by their keywords fused with their title's meaning.

        Of very many, only those with the best keyword scores, and then the newest, are ranked.
        """
        contents = [article.document.content[:MOST_READ] for article in articles]
        scores = keyword_scores(query.keywords, contents)
        indexes = sorted(
            range(len(articles)),
            key=lambda index: (scores[index], articles[index].document.published or date.min),
            reverse=True,
        )[:MOST_EMBEDDED]
        if self.embedder and len(indexes) > MOST_ARTICLES:
            index_of: dict[Excerpt, int] = {}
            titles = defaultdict(list)
            for index in indexes:
                document = articles[index].document
                title = Excerpt(document, 0, len(document.title), document.title or ".")
                index_of[title] = index
                titles[articles[index].competitor.name].append(title)
            meanings = self.ranker.meanings(query.wording, titles, self.window, MOST_EMBEDDED)
            cosine_of = {index_of[title]: cosine for title, cosine in meanings.items()}
            indexes.sort(key=lambda index: fused(scores[index], cosine_of.get(index, 0)), reverse=True)
        return [articles[index] for index in indexes]


def by_competitor(texts: Iterable[RivalText]) -> dict[Competitor, list[RivalText]]:
    """Group texts by the competitor that they are about."""
    grouped = defaultdict(list)
    for text in texts:
        grouped[text.competitor].append(text)
    return grouped


def without_boilerplate(candidates: Sequence[Candidate], articles: Iterable[RivalText]) -> list[Candidate]:
    """Leave out the candidates that stand after an article's story, or that its site prints in many articles.

    A sentence that names the company stays, however often it is repeated, since it may be a fact.
    """
    sites: dict[str, dict[str, str]] = defaultdict(dict)
    for article in articles:
        sites[host_of(article.document.url)][article.document.title] = article.document.text

    def is_repeated(sentence: str, document: Document) -> bool:
        others = (text for title, text in sites[host_of(document.url)].items() if title != document.title)
        return sum(sentence in text for text in islice(others, MOST_COMPARED)) >= REPEATS

    def is_boilerplate(candidate: Candidate) -> bool:
        document, quote = candidate.document, candidate.quote
        if candidate.span[0] >= len(document.title) + 2 + story_end(document.text):
            return True
        if find_mentions(candidate.competitor, quote):
            return False
        repeated = [is_repeated(quote[start:end], document) for start, end in sentence_spans(quote)]
        return 2 * sum(repeated) > len(repeated)

    return [candidate for candidate in candidates if not candidate.span[0] or not is_boilerplate(candidate)]


def _sentences(document: Document, flagged: Sequence[Span]) -> list[Span]:
    """Return the spans in a document's content of its quotable sentences: no headings or instructions."""
    offset, text = len(document.title) + 2, document.text
    spans = []
    for start, end in sentence_spans(text):
        if start < OPENING:
            start = max(start, sentence_at(text, end - 1)[0])
        span = start + offset, end + offset
        if end - start in SENTENCE_LENGTHS and not _overlaps(span, flagged) and text[start] != "#":
            spans.append(span)
    return spans


def _safe_title(document: Document, flagged: Sequence[Span]) -> str:
    return "" if any(start < len(document.title) for start, _ in flagged) else document.title


def _overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)
