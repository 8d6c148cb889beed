"""What a finding adds to a story that earlier briefs told."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from heapq import nlargest
from statistics import fmean
from typing import NamedTuple

from rivalbrief.classify.comparison import deeds
from rivalbrief.classify.same_story import SameStory, nearest_rows, new_turn, word_vectors
from rivalbrief.classify.statements import NewsStatement, StatedAmount, amounts_in, statement_of, unmatched
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Event, Novelty, Stage
from rivalbrief.domain.scope import Competitor
from rivalbrief.stories.candidates import StoryCandidate, event_statement
from rivalbrief.stories.clustering import sample
from rivalbrief.text.hosts import host_of
from rivalbrief.text.words import content_words, holds

# Finds, among thousands of told events, the few that a new story may continue.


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


# Which figures are news: those that are new or restated.


Key = tuple[str, str, str | None, str | None]
RECORDED = {"metric", "period", "period_kind", "value", "currency", "source"}


def mark_news(figures: Sequence[Figure], known: Sequence[Figure]) -> tuple[Figure, ...]:
    """Set `novelty` on figures, newest first, against those known before the window."""
    values = {_key(figure): figure.value for figure in known}
    latest = {figure.metric: figure for figure in reversed(figures)}
    marked = []
    for figure in figures:
        before = values.get(_key(figure))
        if before is None and figure is latest[figure.metric] and not figure.stale:
            figure = figure.model_copy(update={"novelty": "new"})
        elif before is not None and before != figure.value:
            figure = figure.model_copy(update={"novelty": "restated", "restated_from": before})
        marked.append(figure)
    return tuple(marked)


def unrecorded(figures: Sequence[Figure], recorded: Sequence[Figure]) -> tuple[Figure, ...]:
    """The figures that the state does not hold yet, with nothing but what it needs of them."""
    values = {_key(figure): figure.value for figure in recorded}
    return tuple(
        Figure(**figure.model_dump(include=RECORDED))
        for figure in figures
        if values.get(_key(figure)) != figure.value
    )


def _key(figure: Figure) -> Key:
    return figure.metric, figure.period, figure.period_kind, figure.currency


PROGRESS: dict[Stage, int] = {"rumoured": 0, "denied": 1, "announced": 2, "completed": 3}
TURN = 0.5  # the probability from which a report tells a new deed
REPEAT = 0.33  # that it is the same story and no new turn, from which it is not told again
SMALL = 1.6  # as a weight
COMPARABLE = 20  # times; a price per share is not a new value of the whole deal


def novelty(candidate: StoryCandidate, thread: Thread, model: SameStory) -> Novelty | None:
    """None if the finding only repeats what was told."""
    event, told = candidate.event, thread.events
    stages = [old.stage for old in told] + [fact.stage for old in told for fact in old.facts]
    if _changes_a_figure(candidate, told):
        return "correction" if _corrects(candidate) else "update"
    if event.stage == "denied" and "denied" not in stages:
        return "update" if stages[0] == "rumoured" else "correction"
    if (
        PROGRESS[event.stage] > max(PROGRESS[each] for each in stages)
        or all(_is_lesser(each, candidate) for each in told)
        or all(is_further_post(candidate, each) for each in told)
    ):
        return "update"
    # A report may have joined its story through others, or on the agent's word.
    same = min(
        thread.probability, 2 * max(model.same(each, candidate.statement) for each in thread.statements)
    )
    turn = min(new_turn(each, candidate.statement) for each in thread.statements)
    return None if turn < TURN and same * (1 - turn) >= REPEAT else "update"


def is_further_post(candidate: StoryCandidate, told: Event) -> bool:
    """Whether the rival's own site, which told that event, has posted again. It does not reprint itself."""
    new = candidate.evidence
    posts = [each for each in told.evidence if host_of(each.url) == host_of(new.url)]
    others = all(each.url != new.url and each.published != new.published for each in posts)
    return candidate.statement.own and bool(posts) and others


def _is_lesser(told: Event, candidate: StoryCandidate) -> bool:
    """A preview or a minor item never suppresses the announcement."""
    if deeds(told.headline)["ahead"] > TURN > deeds(candidate.statement.headline)["ahead"]:
        return True
    is_small = told.weight is not None and told.weight < SMALL and candidate.weight > told.weight + 1
    return is_small or (told.type == "other" and candidate.event.type != "other")


def _changes_a_figure(candidate: StoryCandidate, told: Sequence[Event]) -> bool:
    """Whether it gives the story's first sum, or another than was told. A stale rumour changes nothing."""
    event = candidate.event
    if event.stage == "rumoured" and told[0].stage != "rumoured":
        return False
    if event.type == "results" and not _corrects(candidate):
        return False  # each outlet picks its own figures from the same report
    headlines = [old.headline for old in told] + [fact.headline for old in told for fact in old.facts]
    known = amounts_in("\n".join([*headlines, *(each.quote for old in told for each in old.quotes)]))
    new = unmatched(candidate.statement.key_amounts, known)
    if any(each.is_money for each in new) and not any(each.is_money for each in known):
        return True
    sums = frozenset(each for each in candidate.amounts if each.unit)
    if len(unmatched(sums, known)) == len(sums) or _corrects(
        candidate
    ):  # beside a told sum, another is a detail
        new += unmatched(sums, known)
    return any(_comparable(one, other) for one in new for other in known)


def _corrects(candidate: StoryCandidate) -> bool:
    return holds(f"{candidate.evidence.title} {candidate.evidence.quote}", "corrections")


def _comparable(new: StatedAmount, old: StatedAmount) -> bool:
    return (
        new.unit == old.unit and abs(old.value) / COMPARABLE <= abs(new.value) <= abs(old.value) * COMPARABLE
    )
