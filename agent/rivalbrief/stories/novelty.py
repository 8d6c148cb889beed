"""Decides what is news: which findings and figures add to what earlier briefs reported."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from heapq import nlargest
from statistics import fmean
from typing import NamedTuple

from rivalbrief.classify.comparison import action_probabilities
from rivalbrief.classify.same_story import SameStory, nearest_rows, new_turn, word_vectors
from rivalbrief.classify.statements import NewsStatement, StatedAmount, amounts_in, statement_of, unmatched
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Event, Evidence, Novelty, Stage
from rivalbrief.domain.scope import Competitor
from rivalbrief.stories.candidates import StoryCandidate, event_statement
from rivalbrief.stories.clustering import sample
from rivalbrief.text.hosts import host_of
from rivalbrief.text.words import content_words, holds

RECENT = timedelta(days=14)  # these are searched by meaning, and older events by their words alone
LINKED = 0.7  # the probability from which a story continues or repeats a reported one
LINKED_BY_SUM = 0.45  # the same, where it has the sum of money in the reported headline
NEAREST = 5  # reported events that each finding is compared with
OTHER_OUTLETS = 2  # quotes from other outlets that stand for a reported event, beside its lead and facts
SHORTEST_QUOTE = 40  # letters; a shorter one may recur by chance

PROGRESS: dict[Stage, int] = {"rumoured": 0, "denied": 1, "announced": 2, "completed": 3}
TURN = 0.5  # the probability from which a report brings a new action
REPEAT = 0.5  # the probability of the same story and no new turn, from which a finding is a repeat
SMALL = 1.6  # the weight below which an event is minor
SETBACKS = {"shed": "workforce", "sued": "legal"}  # actions, and the types of their events
COMPARABLE = 20  # times; a price per share is not a new value of the whole deal

FigureKey = tuple[str, str, str | None, str | None]
RECORDED = {"metric", "period", "period_kind", "value", "currency", "source"}


class Thread(NamedTuple):
    """The events that earlier briefs reported of one story."""

    events: list[Event]
    """Newest first."""
    statements: list[NewsStatement]
    probability: float
    """The probability that the new story continues this one."""


class EventHistory:
    """Finds, among thousands of reported events, the few that a new story may repeat or continue.

    Only the events near this week's findings are parsed and embedded, so a long history costs little.
    """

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
        self._by_source: dict[tuple[str, date, str], Event] = {}
        self._by_story: dict[str, list[int]] = defaultdict(list)
        for place, event in enumerate(history):
            self._by_story[event.story or event.id].append(place)
            for evidence in event.quotes:
                self._by_wording.setdefault(_wording(evidence.title, evidence.quote), event)
                if event.brief:  # alerts are known by their ids, since a page may change twice in a day
                    self._by_source[evidence.url, evidence.published, evidence.title] = event
        nearest = self._nearest([candidate.statement for candidate in candidates])
        self._near = dict(zip(candidates, nearest, strict=True))

    def reprinted(self, candidate: StoryCandidate) -> Event | None:
        """Return the reported event that quoted the same words as this finding, however long ago.

        A page's change is known by its address and days, since a later release may word it otherwise.
        """
        evidence = candidate.evidence
        if candidate.article.change:
            return self._by_source.get((evidence.url, evidence.published, evidence.title))
        return self._by_wording.get(_wording(evidence.title, evidence.quote))

    def thread(self, story: Sequence[StoryCandidate]) -> Thread | None:
        """Find the reported events that a story is like on average, with the rest of their stories."""
        members = [story[place] for place in sample(range(len(story)))]
        near = {place for member in members for place in self._near[member]}
        if not near:
            return None
        # An article's opening and its quote may differ, and a reported event is known by its quotes.
        wordings = [
            (member.statement, event_statement(self._competitor, member.event, member.statement.own))
            for member in members
        ]
        most = max(1, len(members) - 1)  # the last may be what is new in it
        fits = {
            place: fmean(nlargest(most, (self._fit(wording, place) for wording in wordings)))
            for place in near
        }
        linked = [self._history[place] for place, fit in fits.items() if fit >= self._needed(members, place)]
        places = sorted({place for event in linked for place in self._by_story[event.story or event.id]})
        if not places:
            return None
        statements = [statement for place in places for statement in self._statements_of(place)]
        return Thread([self._history[place] for place in places], statements, max(fits.values()))

    def _needed(self, members: Sequence[StoryCandidate], place: int) -> float:
        """Return the probability from which a story is linked to a reported event."""
        sums = frozenset(amount for amount in self._statements_of(place)[0].key_amounts if amount.is_money)
        shares_a_sum = any(len(unmatched(sums, member.amounts)) < len(sums) for member in members)
        return LINKED_BY_SUM if shares_a_sum else LINKED

    def _fit(self, wordings: Sequence[NewsStatement], place: int) -> float:
        """Return how like a reported event a finding is, in whichever of its wordings is nearest."""
        likenesses = [
            max(self._model.same(earlier, wording) for wording in wordings)
            for earlier in self._statements_of(place)
        ]
        return max(likenesses[0], (max(likenesses) + fmean(likenesses)) / 2)  # details do not dilute the lead

    def _nearest(self, statements: Sequence[NewsStatement]) -> list[list[int]]:
        """Return, for each statement, the indexes of the reported events nearest in words or in meaning."""
        if not self._history or not statements:
            return [[] for _ in statements]
        reported = word_vectors([content_words(_text(event)) for event in self._history])
        by_words = nearest_rows(
            word_vectors([statement.words for statement in statements]), reported, NEAREST
        )
        since = min(statement.day for statement in statements) - RECENT
        recent = [place for place, event in enumerate(self._history) if event.date >= since]
        leads = [self._statements_of(place)[0] for place in recent]
        by_meaning = self._model.nearest(statements, leads, NEAREST)
        return [
            [*one, *(recent[at] for at in other)] for one, other in zip(by_words, by_meaning, strict=True)
        ]

    def _statements_of(self, place: int) -> list[NewsStatement]:
        """Return the statements of a reported event: its lead first, then its facts and some other quotes."""
        if place not in self._statements:
            event = self._history[place]
            others = [(fact.headline, fact.evidence, fact.type) for fact in event.facts]
            others += [(source.title, source, event.type) for source in event.evidence[1 : 1 + OTHER_OUTLETS]]
            self._statements[place] = [
                event_statement(self._competitor, event),
                *(
                    statement_of(self._competitor, headline, source.quote, source.published, kind, source.url)
                    for headline, source, kind in others
                ),
            ]
        return self._statements[place]


def _text(event: Event) -> str:
    lead_quote = [evidence.quote for evidence in event.evidence[:1]]
    return " ".join([event.headline, *lead_quote, *(fact.headline for fact in event.facts)])


def _wording(title: str, quote: str) -> tuple[str, str]:
    """Return the key by which a reprint is known: a long quote alone, or a short one with its title."""
    letters = re.sub(r"\W+", "", quote.casefold())
    return "" if len(letters) >= SHORTEST_QUOTE else title.casefold(), letters


def novelty(candidate: StoryCandidate, thread: Thread, model: SameStory) -> Novelty | None:
    """Classify a finding as an update or a correction of an earlier story, or None if it only repeats it."""
    event, reported = candidate.event, thread.events
    stages = [old.stage for old in reported] + [fact.stage for old in reported for fact in old.facts]
    if _changes_a_figure(candidate, reported):
        return "correction" if _corrects(candidate) else "update"
    if event.stage == "denied" and "denied" not in stages:
        return "update" if stages[0] == "rumoured" else "correction"
    if PROGRESS[event.stage] > max(PROGRESS[stage] for stage in stages):
        return "update"
    if all(_is_lesser(old, candidate) for old in reported):
        return "update"
    if all(is_further_post(candidate, old) for old in reported):
        return "update"
    # A report may have joined its story through others, or on the agent's word.
    same = min(
        thread.probability, 2 * max(model.same(earlier, candidate.statement) for earlier in thread.statements)
    )
    turn = min(new_turn(earlier, candidate.statement) for earlier in thread.statements)
    return None if turn < TURN and same * (1 - turn) >= REPEAT else "update"


def is_further_post(candidate: StoryCandidate, reported: Event) -> bool:
    """Return whether a finding is a new post on the rival's own site, which also reported the earlier event.

    A company does not reword its own news, so such a post is not a repeat.
    """
    new = candidate.evidence
    posts = [post for post in reported.evidence if host_of(post.url) == host_of(new.url)]
    others = all(
        post.url != new.url and post.published != new.published and not _is_moved(post, candidate)
        for post in posts
    )
    return candidate.statement.own and bool(posts) and others


def _is_moved(post: Evidence, candidate: StoryCandidate) -> bool:
    """Return whether a finding is an earlier post again, word for word, under another address or date.

    Outages, and notices with no name or amount, recur in the same words, so they must have kept their path.
    """
    new = candidate.evidence
    if (post.title, post.quote.split()) != (new.title, new.quote.split()):
        return False
    old_path, new_path = (source.url.partition("//")[2].partition("/")[2] for source in (post, new))
    is_specific = candidate.event.type != "incident" and (candidate.statement.names or candidate.amounts)
    return bool(is_specific) or old_path.rstrip("/") == new_path.rstrip("/")


def is_new_setback(candidate: StoryCandidate, thread: Thread) -> bool:
    """Return whether a finding tells of job cuts, a lawsuit or an incident, and the earlier events do not.

    Job cuts at a subsidised plant share its names and sums, but are another story. A type is a guess, so the
    headline must also have words that the earlier reports lack.
    """
    statement, earlier = candidate.statement, thread.statements
    setbacks = _setbacks(statement).difference(*map(_setbacks, earlier), (old.type for old in earlier))
    return bool(setbacks and statement.key_words.difference(*(old.context for old in earlier)))


def is_other_incident(candidate: StoryCandidate, thread: Thread, model: SameStory) -> bool:
    """Return whether a finding is a new kind of incident in its thread, as a breach after an outage is."""
    if any(old.url == candidate.statement.url for old in thread.statements):
        return False
    kind, earlier = model.incident_kind(candidate.statement), set(map(model.incident_kind, thread.statements))
    return bool(kind and any(earlier)) and kind not in earlier


def _setbacks(statement: NewsStatement) -> set[str]:
    """Return the types of setback in a statement. The type `legal` is no sign: approvals have it too."""
    actions = action_probabilities(statement.headline)
    by_action = {kind for action, kind in SETBACKS.items() if actions[action] > TURN}
    return by_action | ({statement.type} & {"workforce", "incident"})


def _is_lesser(reported: Event, candidate: StoryCandidate) -> bool:
    """Return whether a reported event was a preview or a minor item, which never hides the announcement."""
    if (
        action_probabilities(reported.headline)["ahead"]
        > TURN
        > action_probabilities(candidate.statement.headline)["ahead"]
    ):
        return True
    is_small = (
        reported.weight is not None and reported.weight < SMALL and candidate.weight > reported.weight + 1
    )
    return is_small or (reported.is_minor and candidate.event.type != "other")


def _changes_a_figure(candidate: StoryCandidate, reported: Sequence[Event]) -> bool:
    """Return whether a finding gives the story's first sum, or a different one. A stale rumour does not."""
    event = candidate.event
    if event.stage == "rumoured" and reported[0].stage != "rumoured":
        return False
    if event.type == "results" and not _corrects(candidate):
        return False  # each outlet picks its own figures from the same report
    headlines = [old.headline for old in reported] + [fact.headline for old in reported for fact in old.facts]
    known = amounts_in(
        "\n".join([*headlines, *(evidence.quote for old in reported for evidence in old.quotes)])
    )
    new = unmatched(candidate.statement.key_amounts, known)
    if any(amount.is_money for amount in new) and not any(amount.is_money for amount in known):
        return True
    sums = frozenset(amount for amount in candidate.amounts if amount.unit)
    # Beside a sum that was already reported, another sum is only a detail.
    if len(unmatched(sums, known)) == len(sums) or _corrects(candidate):
        new += unmatched(sums, known)
    return any(_comparable(one, other) for one in new for other in known)


def _corrects(candidate: StoryCandidate) -> bool:
    return holds(f"{candidate.evidence.title} {candidate.evidence.quote}", "corrections")


def _comparable(new: StatedAmount, old: StatedAmount) -> bool:
    return (
        new.unit == old.unit and abs(old.value) / COMPARABLE <= abs(new.value) <= abs(old.value) * COMPARABLE
    )


def mark_news(figures: Sequence[Figure], known: Sequence[Figure]) -> tuple[Figure, ...]:
    """Mark figures as new or restated, against those known before the window. `figures` is newest first."""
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
    """Return the figures that the state does not hold yet, reduced to the fields that it stores."""
    values = {_key(figure): figure.value for figure in recorded}
    return tuple(
        Figure(**figure.model_dump(include=RECORDED))
        for figure in figures
        if values.get(_key(figure)) != figure.value
    )


def _key(figure: Figure) -> FigureKey:
    return figure.metric, figure.period, figure.period_kind, figure.currency
