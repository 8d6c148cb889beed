"""Searches articles, told stories and notes for the passages that answer a question."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from rivalbrief.classify.features import if_fitted_with
from rivalbrief.classify.relevance import Relevance
from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.models.cross_encoder import Reranker, checker_installed, load_reranker
from rivalbrief.questions.candidates import (
    Candidate,
    Text,
    article_candidates,
    likely_articles,
    note_candidates,
    note_text,
    passage_candidate,
)
from rivalbrief.questions.matching import chances
from rivalbrief.questions.parse import ParsedQuestion
from rivalbrief.research.services import Services
from rivalbrief.search.competitor import LONGEST_QUERY
from rivalbrief.search.scope import Scope, filter_objection

MOST_SEARCHED_LIVE = 5  # companies; a question on more is answered from what is stored
LIVE_REACH = timedelta(365)  # if the question names no period
MOST_READ_BY_MEANING = 10  # long articles, whose every passage is embedded
LONG = 600  # characters


class Hit(NamedTuple):
    chance: float
    candidate: Candidate
    relevance: Relevance | None


class QuestionSearch:
    """The texts within one question's companies and days. A follow-up may reword it, but not widen it."""

    def __init__(
        self,
        services: Services,
        question: ParsedQuestion,
        audience: Audience,
        known: Iterable[Text],
        budget: CompetitorBudget,
        live: bool,
    ) -> None:
        self.gaps: list[str] = []
        self.warnings: list[str] = []
        self.queries: list[str] = []
        self._services, self._question, self._audience, self._budget = services, question, audience, budget
        self._embedder = if_fitted_with(services.embedder)
        competitors = question.named or services.competitors
        archive = services.sources.archive
        others = [each for each in services.sources.news if not archive or each.name != archive.name]
        self._live = others if live and 0 < len(question.named) <= MOST_SEARCHED_LIVE else []
        self._unsearched = [each.name for each in others if each.web_search and not self._live]
        self._articles: dict[tuple[str, str], Text] = {}
        self._add(known)
        for competitor in competitors:
            if archive:
                results = archive.search(competitor, question.wording, question.window)
                self.gaps += results.gaps
                self._add(Text(competitor, each) for each in results.documents)
        self.notes = [
            note_text(competitor, note)
            for competitor in competitors
            for note in services.notes.passages(competitor)
            if not note.written or question.window.start <= note.written
        ]

    def hits(self, question: ParsedQuestion) -> list[Hit]:
        """The likeliest first."""
        self.queries.append(question.text)
        self._add(self._fetched(question))
        screen = self._services.search.screen
        articles = likely_articles(
            question,
            list(self._articles.values()),
            self._embedder,
            admits=lambda each: not screen.veto(each.competitor, each.document),
        )
        relevances: dict[Text, Relevance] = {}
        for competitor, own in _by_competitor(articles).items():
            relevances |= zip(own, screen.assess(competitor, [each.document for each in own]), strict=True)
        candidates = [each for article in articles for each in article_candidates(question, article)]
        candidates += self._by_meaning(question, articles, candidates)
        candidates += note_candidates(question, self.notes, self._embedder)
        assessed = [relevances.get(each.text) for each in candidates]
        found = chances(
            question, candidates, assessed, self._embedder, self._reranker if candidates else None
        )
        return sorted(map(Hit, found, candidates, assessed), key=lambda each: -each.chance)

    def searched(self) -> Iterator[str]:
        """Where was looked and for what, a line each."""
        archive = self._services.sources.archive
        places = [*[archive.name if archive else ""], "earlier briefs", *(each.name for each in self._live)]
        articles = len({each.document.id for each in self._articles.values()})
        asked = "".join(f', for "{query}"' for query in self.queries)
        yield f"{', '.join(filter(None, places))}: {articles:,} article{'s' * (articles != 1)}{asked}"
        if paths := list(dict.fromkeys(each.document.url for each in self.notes)):
            yield ", ".join(paths[:5]) + f" and {len(paths) - 5} more notes" * (len(paths) > 5)
        if self._unsearched and not self._question.named:
            yield f"Not {', '.join(self._unsearched)}: name a company to have the web searched"

    @cached_property
    def _reranker(self) -> Reranker | None:
        if not self._embedder:
            self.warnings.append(
                "Passages were matched by keywords alone, without the default embedding model."
            )
            return None
        if not checker_installed():
            self.warnings.append("Passages were matched without the reranker, which the checker extra adds.")
            return None
        try:
            return load_reranker()
        except ServiceError as error:
            self.warnings.append(f"Passages were matched without the reranker: {error}.")
            return None

    def _add(self, texts: Iterable[Text]) -> None:
        settings = self._services.workspace.settings.research
        for text in texts:
            hidden = text.document.internal and self._audience == "external"
            if not hidden and not filter_objection(text.document, self._question.window, settings):
                self._articles.setdefault((text.competitor.name, text.document.id), text)

    def _fetched(self, question: ParsedQuestion) -> Iterator[Text]:
        window = self._question.window
        if not self._question.dated:
            window = Window(start=window.end - LIVE_REACH, end=window.end)
        for competitor in self._question.named:
            scope, query = Scope(competitor, window, window, self._audience), question.wording
            query = query if competitor.name in query else f"{competitor.name} {query}"
            for source in (each for each in self._live if each.covers(competitor)):
                try:
                    results, _ = self._services.client.ask(source, scope, query[:LONGEST_QUERY], self._budget)
                except (ServiceError, BudgetError) as error:
                    self.gaps.append(f"{source.name} was not searched: {error}")
                else:
                    self.gaps += results.gaps
                    yield from (Text(competitor, each) for each in results.documents)

    def _by_meaning(
        self, question: ParsedQuestion, articles: Sequence[Text], taken: Sequence[Candidate]
    ) -> list[Candidate]:
        """The best passage of the likeliest long articles, which may answer in other words."""
        long = [each for each in articles if len(each.document.text) > LONG and question.specifics]
        found = []
        for competitor, own in _by_competitor(long[:MOST_READ_BY_MEANING]).items():
            best = self._services.search.ranker.best_passages(
                competitor, question.wording, [each.document for each in own], question.window, self._audience
            )
            for text in own:
                if match := best.get(text.document.id):
                    found += passage_candidate(text, (match.passage.start, match.passage.end), taken)
        return found


def _by_competitor(texts: Iterable[Text]) -> Mapping[Competitor, list[Text]]:
    grouped = defaultdict(list)
    for text in texts:
        grouped[text.competitor].append(text)
    return grouped
