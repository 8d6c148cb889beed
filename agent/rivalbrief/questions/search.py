"""Collects the articles, reported stories and notes within a question's scope, and scores their passages."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from functools import cached_property, partial
from typing import NamedTuple

from rivalbrief.classify.features import article_features, if_fitted_with
from rivalbrief.classify.relevance import Relevance, RelevanceModel
from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.scope import Window
from rivalbrief.models import Embedder
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.models.cross_encoder import checker_installed
from rivalbrief.questions.matching import Rerank, chances, texts_compared
from rivalbrief.questions.parse import ParsedQuestion, framing
from rivalbrief.questions.scores import KeptScores
from rivalbrief.questions.versions import LatestVersions
from rivalbrief.research.services import Services
from rivalbrief.research.state import questions_in
from rivalbrief.search.outgoing import web_query
from rivalbrief.search.passages import (
    Candidate,
    PassageSearch,
    Query,
    RivalText,
    by_competitor,
    without_boilerplate,
)
from rivalbrief.search.scope import Scope, filter_objection
from rivalbrief.text.markup import one_line
from rivalbrief.text.words import stems
from rivalbrief.verify.injection import find_instructions

LIKELY = 0.5  # the chance of answering above which a passage is shown
MOST_SEARCHED_LIVE = 5  # companies; a question on more is answered from what is stored
LIVE_REACH = timedelta(365)  # if the question names no period


class Hit(NamedTuple):
    """A candidate passage, its chance of answering the question, and its article's relevance (None for a
    note).
    """

    chance: float
    candidate: Candidate
    relevance: Relevance | None


class QuestionSearch:
    """Searches the texts within one question's companies and days.

    A follow-up search may reword the question, but cannot widen it.
    """

    def __init__(
        self,
        services: Services,
        question: ParsedQuestion,
        known: Iterable[RivalText],
        budget: CompetitorBudget,
        live: bool,
    ) -> None:
        self.gaps: list[str] = []
        self.warnings: list[str] = []
        self._queries: list[str] = []
        self._services = services
        self._question = question
        self._budget = budget
        self._scores = KeptScores(services.responses)
        self._embedder = if_fitted_with(services.embedder)
        self._passages = PassageSearch(
            services.search.ranker, self._embedder, question.window, find_instructions
        )
        competitors = question.named or services.competitors
        archive = services.sources.archive
        others = [source for source in services.sources.news if not archive or source.name != archive.name]
        self._live = others if live and 0 < len(question.named) <= MOST_SEARCHED_LIVE else []
        self._unsearched = [source.name for source in others if source.web_search and not self._live]
        self.articles = LatestVersions()
        self._add(known)
        if archive:
            for competitor in competitors:
                results = archive.search(competitor, question.wording, question.window)
                self.gaps += results.gaps
                self._add(RivalText(competitor, document) for document in results.documents)
        self._notes = [
            RivalText.from_note(competitor, note)
            for competitor in competitors
            for note in services.notes.passages(competitor, rest_of_message=question.kind != "notes")
            if not note.written or question.window.start <= note.written
        ]

    def hits(self, question: ParsedQuestion) -> list[Hit]:
        """Search for one wording of the question, and return its passages, the likeliest to answer first."""
        self._queries.append(question.text)
        self._add(list(self._fetched(question)))
        query, screen, passages = query_of(question), self._services.search.screen, self._passages
        articles = passages.likely_articles(
            query,
            list(self.articles),
            admits=lambda article: not screen.veto(article.competitor, article.document),
        )
        candidates = [candidate for article in articles for candidate in passages.by_keywords(query, article)]
        if question.specifics:
            candidates += passages.by_meaning(query, articles, candidates)
        candidates = without_boilerplate(candidates, self.articles)
        candidates += passages.best_of_notes(query, self._stated_in_notes)
        embedder = self._preloaded(question, articles, candidates)
        assess = RelevanceModel(embedder, self._scores.encode).assess
        relevances: dict[RivalText, Relevance] = {}
        for competitor, own in by_competitor(articles).items():
            documents = [article.document for article in own]
            relevances |= zip(own, assess(competitor, documents), strict=True)
        assessed = [relevances.get(candidate.text) for candidate in candidates]
        scores = self._chances(question, candidates, assessed, embedder)
        return sorted(map(Hit, scores, candidates, assessed), key=lambda hit: -hit.chance)

    def note_sentences(self) -> list[Candidate]:
        """Return every quotable sentence of the notes on the question's companies."""
        return self._passages.note_sentences(self._notes)

    def searched(self) -> Iterator[str]:
        """Yield lines that tell the user which sources and notes were searched, and for what."""
        places = ["earlier briefs", *(source.name for source in self._live)]
        if archive := self._services.sources.archive:
            places.insert(0, archive.name)
        count = len({article.document.id for article in self.articles})
        noun = "article" if count == 1 else "articles"
        asked = "".join(f', for "{query}"' for query in self._queries)
        yield f"{', '.join(places)}: {count:,} {noun}{asked}"
        if paths := list(dict.fromkeys(note.document.url for note in self._notes)):
            more = f" and {len(paths) - 5} more notes" if len(paths) > 5 else ""
            yield ", ".join(paths[:5]) + more
        if self._unsearched and not self._question.named:
            yield f"Not {', '.join(self._unsearched)}: name a company to have the web searched"

    @cached_property
    def _stated_in_notes(self) -> list[Candidate]:
        """The notes' sentences without the team's own open questions, which answer nothing."""
        asked = {note: questions_in(note.document.text) for note in self._notes}
        return [
            sentence
            for sentence in self.note_sentences()
            if not questions_in(sentence.quote)
            and not any(question in one_line(sentence.quote) for question in asked[sentence.text])
        ]

    @cached_property
    def _reranker(self) -> Rerank | None:
        if not self._embedder:
            self.warnings.append(
                "Passages were matched by keywords alone, without the default embedding model."
            )
            return None
        if not checker_installed():
            self.warnings.append("Passages were matched without the reranker, which the checker extra adds.")
            return None
        return self._scores.rerank

    def _chances(
        self,
        question: ParsedQuestion,
        candidates: Sequence[Candidate],
        relevances: Sequence[Relevance | None],
        embedder: Embedder | None,
    ) -> list[float]:
        """Score the candidates, without the reranker if it cannot be loaded."""
        score = partial(chances, question, candidates, relevances, embedder)
        try:
            return score(self._reranker if candidates else None)
        except ServiceError as error:
            scores = score(None)  # if it was the embedding model that failed, this fails too
            self._reranker = None
            self.warnings.append(f"Passages were matched without the reranker: {error}.")
            return scores

    def _preloaded(
        self, question: ParsedQuestion, articles: Sequence[RivalText], candidates: Sequence[Candidate]
    ) -> Embedder | None:
        """Return the embedder with the stored vectors of what it will read in public articles.

        A single word's vector gives the word away, so none of the team's own material is stored.
        """
        if not self._embedder:
            return None
        public = [text for text in articles if text.document.is_public]
        texts = [article_features(article.competitor, article.document).summary for article in public]
        for candidate in candidates:
            if not candidate.is_note and candidate.document.is_public:
                texts += texts_compared(question, candidate)
        return self._services.search.ranker.preloaded(self._embedder, dict.fromkeys(texts))

    def _add(self, texts: Iterable[RivalText]) -> None:
        """Keep those of the texts that the date, language and site filters allow."""
        settings = self._services.workspace.settings.research
        for text in texts:
            if not filter_objection(text.document, self._question.window, settings):
                self.articles.add(text)

    def _fetched(self, question: ParsedQuestion) -> Iterator[RivalText]:
        """Yield the articles that the live sources return for this wording. A failure becomes a gap."""
        if not self._live:
            return
        window = self._question.window
        if not self._question.dated:
            window = Window(start=window.end - LIVE_REACH, end=window.end)
        typed = question.text == self._question.text
        for competitor in self._question.named:
            scope = Scope(competitor, window, window, self._services.audience)
            known = [text.document for text in self.articles if text.competitor == competitor]
            query = self._services.query_gate.outgoing(scope, question.wording, known, typed)
            if typed and query != web_query(competitor, question.wording):
                self.warnings.append(
                    f'The web was searched only for "{query}", since the question has a name or a number '
                    "that only the team's own material holds."
                )
            for source in self._live:
                if not source.covers(competitor):
                    continue
                try:
                    results, _ = self._services.client.ask(source, scope, query, self._budget)
                except (ServiceError, BudgetError) as error:
                    self.gaps.append(f"{source.name} was not searched: {error}")
                else:
                    self.gaps += results.gaps
                    yield from (RivalText(competitor, document) for document in results.documents)


def query_of(question: ParsedQuestion) -> Query:
    """Return the query for a question: its wording, and the stems of its topic and their synonyms."""
    keywords = question.synonyms | (set(stems(question.topic)) - framing())
    return Query(question.wording, keywords, one_company=len(question.named) == 1)
