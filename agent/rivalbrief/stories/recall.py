"""Finds, among thousands of told events, the few that a new story may continue."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from heapq import nlargest
from statistics import fmean
from typing import NamedTuple

from rivalbrief.classify.same_story import SameStory, nearest_rows, word_vectors
from rivalbrief.classify.statements import NewsStatement, statement_of
from rivalbrief.domain.news import Event
from rivalbrief.domain.scope import Competitor
from rivalbrief.stories.candidates import StoryCandidate, event_statement
from rivalbrief.stories.clustering import sample
from rivalbrief.text.words import content_words

RECENT = timedelta(days=14)  # these are searched by meaning, and older events by their words alone
LINKED = 0.45  # the probability from which a story continues a told one; being a repeat takes more
NEAREST = 5  # told events that each finding is compared with
RETELLINGS = 2  # other outlets' words that stand for a told event, beside its lead and facts
SHORTEST_QUOTE = 40  # letters; a shorter one may recur by chance


class Thread(NamedTuple):
    """What earlier briefs told of one story."""

    events: list[Event]
    """Newest first."""
    statements: list[NewsStatement]
    probability: float
    """That the new story is this one."""


class Recall:
    """Only the events near this week's findings are parsed and embedded, so a long history costs little."""

    def __init__(
        self,
        competitor: Competitor,
        history: Sequence[Event],
        candidates: Sequence[StoryCandidate],
        model: SameStory,
    ) -> None:
        self._competitor, self._history, self._model = competitor, history, model
        self._statements: dict[int, list[NewsStatement]] = {}
        self._by_wording: dict[tuple[str, str], Event] = {}
        self._by_story: dict[str, list[int]] = defaultdict(list)
        for place, event in enumerate(history):
            self._by_story[event.story or event.id].append(place)
            for each in event.quotes:
                self._by_wording.setdefault(_wording(each.title, each.quote), event)
        self._near = dict(
            zip(candidates, self._nearest([each.statement for each in candidates]), strict=True)
        )

    def reprinted(self, candidate: StoryCandidate) -> Event | None:
        """The told event that quoted these very words, however long ago."""
        return self._by_wording.get(_wording(candidate.evidence.title, candidate.evidence.quote))

    def thread(self, story: Sequence[StoryCandidate]) -> Thread | None:
        """The told events that the story is like on average, and the rest of their stories."""
        members = [story[place] for place in sample(range(len(story)))]
        near = {place for each in members for place in self._near[each]}
        most = max(1, len(members) - 1)  # the last may be what is new in it
        fits = {
            place: fmean(nlargest(most, (self._fit(x.statement, place) for x in members))) for place in near
        }
        linked = [self._history[place] for place, fit in fits.items() if fit >= LINKED]
        places = sorted({place for each in linked for place in self._by_story[each.story or each.id]})
        if not places:
            return None
        statements = [each for place in places for each in self._told(place)]
        return Thread([self._history[place] for place in places], statements, max(fits.values()))

    def _fit(self, statement: NewsStatement, place: int) -> float:
        likenesses = [self._model.same(each, statement) for each in self._told(place)]
        return (max(likenesses) + fmean(likenesses)) / 2

    def _nearest(self, statements: Sequence[NewsStatement]) -> list[list[int]]:
        if not self._history or not statements:
            return [[] for _ in statements]
        told = word_vectors([content_words(_text(event)) for event in self._history])
        by_words = nearest_rows(word_vectors([each.words for each in statements]), told, NEAREST)
        since = min(each.day for each in statements) - RECENT
        recent = [place for place, event in enumerate(self._history) if event.date >= since]
        by_meaning = self._model.nearest(statements, [self._told(place)[0] for place in recent], NEAREST)
        return [
            [*one, *(recent[at] for at in other)] for one, other in zip(by_words, by_meaning, strict=True)
        ]

    def _told(self, place: int) -> list[NewsStatement]:
        """The event's lead first, then its facts and some other outlets' words."""
        if place not in self._statements:
            event = self._history[place]
            others = [(each.headline, each.evidence, each.type) for each in event.facts]
            others += [(each.title, each, event.type) for each in event.evidence[1 : 1 + RETELLINGS]]
            self._statements[place] = [
                event_statement(self._competitor, event),
                *(
                    statement_of(self._competitor, headline, source.quote, source.published, kind, source.url)
                    for headline, source, kind in others
                ),
            ]
        return self._statements[place]


def _text(event: Event) -> str:
    return " ".join(
        [event.headline, *(each.quote for each in event.evidence[:1]), *(x.headline for x in event.facts)]
    )


def _wording(title: str, quote: str) -> tuple[str, str]:
    """A long quote is known under any title."""
    letters = re.sub(r"\W+", "", quote.casefold())
    return "" if len(letters) >= SHORTEST_QUOTE else title.casefold(), letters
