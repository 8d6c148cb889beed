"""Sorts a competitor's articles into stories before any is read, and picks those that a model reads."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from rivalbrief.classify.features import is_own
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
    """Those to read. None, if `research.max_articles` leaves no room for the story."""
    type: EventType
    weight: float
    outlets: int

    @property
    def skipped(self) -> list[Document]:
        return list(self.articles[len(self.reading) :])


@dataclass(frozen=True)
class Shortlist:
    stories: tuple[Story, ...] = ()
    """The weightiest first."""

    @property
    def reading(self) -> list[Document]:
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
        """By the id of each article to read, those of its story that are skipped."""
        return {article.id: story.skipped for story in self.stories for article in story.reading}

    def covered_by(self, read: set[str]) -> set[str]:
        """The ids of the skipped articles of those stories that were read in full."""
        done = (story for story in self.stories if story.reading and {x.id for x in story.reading} <= read)
        return {article.id for story in done for article in story.skipped}


def shortlist_stories(
    competitor: Competitor,
    documents: Sequence[Document],
    assessments: Mapping[str, Assessment],
    embedder: Embedder | None,
    limit: int | None,
) -> Shortlist:
    """`limit` is how many articles may be read. Without one all are, so none need be clustered yet."""
    if limit is None:
        return Shortlist(tuple(_story(competitor, [each], assessments) for each in documents))
    changes = [_story(competitor, [each], assessments) for each in documents if each.change]  # need no model
    articles = sorted((each for each in documents if not each.change), key=lambda each: each.id)
    statements = [article_statement(competitor, each, assessments[each.id].type) for each in articles]
    model, stories = SameStory(embedder), []
    for places in cluster(statements, model):
        members = {statements[place]: articles[place] for place in places}
        stories.append(_story(competitor, _best_first(members, assessments, model), assessments))

    def worth(story: Story) -> float:
        sure = max(assessments[each.id].probability for each in story.articles)
        return sure * importance(
            story.weight, story.outlets, any(map(partial(is_own, competitor), story.articles))
        )

    stories.sort(key=worth, reverse=True)
    return Shortlist((*changes, *_within(stories, list(map(worth, stories)), limit)))


def _story(
    competitor: Competitor, articles: Sequence[Document], assessments: Mapping[str, Assessment]
) -> Story:
    best = [assessments[each.id] for each in articles[:MOST_READ]]
    kind = Counter(assessments[each.id].type for each in articles).most_common(1)[0][0]
    weight = fmean(each.weight for each in best)
    return Story(
        tuple(articles), tuple(articles[:MOST_READ]), kind, weight, count_outlets(competitor, articles)
    )


def _best_first(
    members: Mapping[NewsStatement, Document], assessments: Mapping[str, Assessment], model: SameStory
) -> list[Document]:
    """The likeliest, most central and fullest report, and after it those that have most to add."""
    central = dict(zip(members, centrality(list(members), model), strict=True))

    def merit(statement: NewsStatement) -> float:
        article = members[statement]
        fullness = 1 + min(len(article.text), FULL_TEXT) / FULL_TEXT
        return assessments[article.id].probability * (1 + central[statement]) * fullness * (1 + statement.own)

    left = sorted(members, key=merit, reverse=True)
    chosen = [left.pop(0)]
    while left and len(chosen) < MOST_READ:
        chosen.append(max(left, key=lambda each: merit(each) * _freshness(each, chosen, model)))
        left.remove(chosen[-1])
    return [members[each] for each in (*chosen, *left)]


def _freshness(statement: NewsStatement, chosen: Sequence[NewsStatement], model: SameStory) -> float:
    """Higher for a report with a new amount or a new turn, and lowest for a copy."""
    if any(statement.summary == each.summary for each in chosen):
        return 0.0
    amounts = unmatched(statement.amounts, frozenset().union(*(each.amounts for each in chosen)))
    return 1 + 0.5 * bool(amounts) + 2 * min(new_turn(each, statement) for each in chosen)


def _within(stories: Sequence[Story], worths: Sequence[float], limit: int) -> list[Story]:
    """A further article of a big story goes before a story that is many times smaller."""
    claims = sorted(
        (-worth / (FURTHER * nth or 1), place)
        for place, (story, worth) in enumerate(zip(stories, worths, strict=True))
        for nth in range(len(story.reading))
    )
    room = Counter(place for _, place in claims[:limit])
    return [replace(story, reading=story.reading[: room[place]]) for place, story in enumerate(stories)]
