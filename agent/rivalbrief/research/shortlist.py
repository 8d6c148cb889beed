"""Sorts a competitor's articles into stories before any is read, and picks those that a model reads."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from rivalbrief.classify.same_story import SameStory, new_turn
from rivalbrief.classify.statements import NewsStatement, article_statement, unmatched
from rivalbrief.domain.news import Assessment, Document, EventType
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.stories.clustering import centrality, cluster
from rivalbrief.stories.ranking import count_outlets, importance

MOST_READ = 3  # articles of one story
FURTHER = 8  # how many times less a story's second article is worth than its first
FULL_TEXT = 600  # characters, below which an article is a teaser


@dataclass(frozen=True)
class Story:
    """The articles that report one development."""

    articles: tuple[Document, ...]
    """The best first."""
    reading: tuple[Document, ...]
    """Those to read. Empty if `research.max_articles` leaves no room for the story."""
    type: EventType
    weight: float
    outlets: int

    @property
    def skipped(self) -> list[Document]:
        """The story's articles that are not read."""
        return list(self.articles[len(self.reading) :])


@dataclass(frozen=True)
class Shortlist:
    """A competitor's articles, grouped into stories."""

    stories: tuple[Story, ...] = ()
    """The most important first."""

    @property
    def reading(self) -> list[Document]:
        """The articles to read, in the order of their stories."""
        return [article for story in self.stories for article in story.reading]

    @property
    def skipped(self) -> set[str]:
        """The ids of the articles that nobody need read."""
        return {article.id for story in self.stories for article in story.skipped}

    @property
    def surplus(self) -> set[str]:
        """The ids of the articles of stories for which there was no room."""
        return {article.id for story in self.stories if not story.reading for article in story.articles}

    @property
    def other_reports(self) -> dict[str, list[Document]]:
        """The skipped articles of each story, by the id of every article of it that is read."""
        return {article.id: story.skipped for story in self.stories for article in story.reading}

    def covered_by(self, read: set[str]) -> set[str]:
        """Return the ids of the skipped articles of the stories whose chosen articles were all read."""
        covered = set()
        for story in self.stories:
            if story.reading and all(article.id in read for article in story.reading):
                covered |= {article.id for article in story.skipped}
        return covered


def shortlist_stories(
    competitor: Competitor,
    documents: Sequence[Document],
    assessments: Mapping[str, Assessment],
    embedder: Embedder | None,
    limit: int | None,
) -> Shortlist:
    """Cluster articles into stories, most important first, and choose at most `limit` articles to read.

    With no limit every article is read, so each is left as a story of its own.
    """
    if limit is None:
        return Shortlist(tuple(_story(competitor, [article], assessments) for article in documents))
    # A change on a watched page is read without a model, so it does not count towards the limit.
    changes = [_story(competitor, [article], assessments) for article in documents if article.change]
    articles = sorted(
        (article for article in documents if not article.change), key=lambda article: article.id
    )
    statements = [
        article_statement(competitor, article, assessments[article.id].type) for article in articles
    ]
    model, stories = SameStory(embedder), []
    for places in cluster(statements, model):
        members = {statements[place]: articles[place] for place in places}
        stories.append(_story(competitor, _best_first(members, assessments, model), assessments))

    def worth(story: Story) -> float:
        relevance = max(assessments[article.id].probability for article in story.articles)
        return relevance * importance(story.weight, story.outlets)

    stories.sort(key=worth, reverse=True)
    return Shortlist((*changes, *_within(stories, list(map(worth, stories)), limit)))


def _story(
    competitor: Competitor, articles: Sequence[Document], assessments: Mapping[str, Assessment]
) -> Story:
    best = [assessments[article.id] for article in articles[:MOST_READ]]
    kind = Counter(assessments[article.id].type for article in articles).most_common(1)[0][0]
    weight = fmean(assessment.weight for assessment in best)
    return Story(
        tuple(articles), tuple(articles[:MOST_READ]), kind, weight, count_outlets(competitor, articles)
    )


def _best_first(
    members: Mapping[NewsStatement, Document], assessments: Mapping[str, Assessment], model: SameStory
) -> list[Document]:
    """Order a story's articles: the likeliest, most central and fullest, then those that add most to it."""
    central = dict(zip(members, centrality(list(members), model), strict=True))

    def merit(statement: NewsStatement) -> float:
        article = members[statement]
        fullness = 1 + min(len(article.text), FULL_TEXT) / FULL_TEXT
        return assessments[article.id].probability * (1 + central[statement]) * fullness * (1 + statement.own)

    left = sorted(members, key=merit, reverse=True)
    chosen = [left.pop(0)]
    while left and len(chosen) < MOST_READ:
        chosen.append(
            max(left, key=lambda statement: merit(statement) * _freshness(statement, chosen, model))
        )
        left.remove(chosen[-1])
    return [members[statement] for statement in (*chosen, *left)]


def _freshness(statement: NewsStatement, chosen: Sequence[NewsStatement], model: SameStory) -> float:
    """Score what a report adds to those chosen: more for a new amount or a new turn, and 0 for a copy."""
    if any(statement.summary == earlier.summary for earlier in chosen):
        return 0.0
    amounts = unmatched(statement.amounts, frozenset().union(*(earlier.amounts for earlier in chosen)))
    amount_bonus = 0.5 if amounts else 0.0
    return 1 + amount_bonus + 2 * min(new_turn(earlier, statement) for earlier in chosen)


def _within(stories: Sequence[Story], worths: Sequence[float], limit: int) -> list[Story]:
    """Cut the stories' articles to read down to `limit` in all.

    A further article of a big story goes before the first of a story that is many times smaller.
    """
    claims = sorted(
        (-worth / (FURTHER * nth or 1), place)
        for place, (story, worth) in enumerate(zip(stories, worths, strict=True))
        for nth in range(len(story.reading))
    )
    room = Counter(place for _, place in claims[:limit])
    return [replace(story, reading=story.reading[: room[place]]) for place, story in enumerate(stories)]
