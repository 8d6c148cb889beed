"""Turns one competitor's checked findings into the events of a brief: each story once, and only if new."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import chain
from typing import NamedTuple

from rivalbrief.classify.same_story import SameStory
from rivalbrief.classify.statements import unmatched
from rivalbrief.domain.news import Document, EarlierEvent, Event, Novelty
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.stories.candidates import StoryCandidate, candidates_of
from rivalbrief.stories.clustering import SAME, cluster
from rivalbrief.stories.facts import FEW, merge_story
from rivalbrief.stories.novelty import (
    EventHistory,
    is_further_post,
    is_new_setback,
    is_other_incident,
    novelty,
)
from rivalbrief.stories.ranking import score
from rivalbrief.text.names import name_pattern

ONE_ARTICLE = SAME + 0.2  # the least likeness of two findings of one type in one article
ONE_CAUSE = 0.8  # the likeness from which incidents of two kinds, as an attack and an outage, are one story
JOINT_NOTICE = timedelta(days=2)  # within which the two sides of a deal announce it
MOSTLY_NEW = 1 / 3  # of a large story's reports; from this share, the rest report the new turn too
OUTGROWN = 3  # times the reports that an earlier story had; so many more mean that something has happened


class Stories(NamedTuple):
    """A competitor's new events, and the articles that only repeat earlier ones."""

    events: list[Event]
    """The highest score first."""
    repeats: dict[str, Event]
    """For each article with a finding that only repeats a reported event, that event, by article id."""


def merge_events(
    competitor: Competitor,
    candidates: Sequence[StoryCandidate],
    history: Sequence[Event],
    model: SameStory,
    groups: Sequence[Sequence[str]] = (),
    follows: Mapping[str, str] | None = None,
) -> Stories:
    """Merge findings into an event for each story that is new or has moved on. `history` is newest first.

    The agent's decisions come as candidates' ids: each of `groups` is one story, in order, and `follows`
    gives the reported event that a candidate continues. Neither can suppress a finding.
    """
    stories = Stories([], {})
    if not candidates:
        return stories
    follows = follows or {}
    reported = EventHistory(competitor, history, candidates, model)
    by_id = {event.id: event for event in history}
    order = {name: place for place, name in enumerate(dict.fromkeys(chain(*groups)))}
    for story in _stories(candidates, groups, model):
        news, previous = _news_in(story, reported, by_id, model, stories.repeats)
        if not news:
            continue
        event = merge_story(competitor, list(news), model, order)
        kind = next(kind for candidate, kind in news.items() if candidate.event.id == event.id)
        named_by_agent = (by_id.get(follows.get(candidate.event.id, "")) for candidate in story)
        if previous := previous or next(filter(None, named_by_agent), None):
            event = _following(event, previous, "update" if kind == "new" else kind)
        update = {"story": event.story or event.id, "score": score(event, competitor.tier)}
        stories.events.append(event.model_copy(update=update))
    stories.events.sort(key=lambda event: (-event.score, event.id))
    return stories


def unreported_stories(
    competitor: Competitor,
    events: Sequence[Event],
    documents: Mapping[str, Document],
    history: Sequence[Event],
    embedder: Embedder | None,
) -> list[Event]:
    """Merge checked findings that came from no search, and so have no assessments, into new events."""
    candidates = candidates_of(competitor, events, documents, {}, {})
    return merge_events(competitor, candidates, history, SameStory(embedder)).events


def _stories(
    candidates: Sequence[StoryCandidate], groups: Sequence[Sequence[str]], model: SameStory
) -> list[list[StoryCandidate]]:
    places = {}
    for place, candidate in enumerate(candidates):
        for finding in (candidate, *candidate.details):
            places[finding.event.id] = place
    stories = cluster(
        [candidate.statement for candidate in candidates],
        model,
        lambda one, other: _likeness(candidates[one], candidates[other], model),
        [[places[name] for name in group] for group in groups],
    )
    return [[candidates[place] for place in story] for story in stories]


def _likeness(one: StoryCandidate, other: StoryCandidate, model: SameStory) -> float:
    """Return the probability that two findings are of one story.

    Page changes are all worded alike, so one can join only an article, and only one that shares a figure.
    """
    if one.article.change or other.article.change:
        shares_a_figure = len(unmatched(one.amounts, other.amounts)) < len(one.amounts)
        if (one.article.change and other.article.change) or not shares_a_figure:
            return 0.0
    same = model.same(one.statement, other.statement)
    if one.article is other.article and one.event.type == other.event.type:
        return max(same, ONE_ARTICLE)
    if _are_both_sides(one, other) or _are_both_sides(other, one):
        return max(same, ONE_ARTICLE)
    has_notice = one.statement.own or other.statement.own  # the press often tells one incident as two kinds
    if has_notice and one.event.type == other.event.type == "incident" and same < ONE_CAUSE:
        return same if model.incident_kind(one.statement) == model.incident_kind(other.statement) else 0.0
    return same


def _are_both_sides(post: StoryCandidate, other: StoryCandidate) -> bool:
    """Return whether the rival's post names another watched company, which posts such a move at that time."""
    partner = other.article.owner
    if not (post.statement.own and partner) or other.statement.own or post.event.type != other.event.type:
        return False
    is_close = abs(post.event.date - other.event.date) <= JOINT_NOTICE
    return is_close and bool(name_pattern(partner).search(post.article.title))


def _news_in(
    story: Sequence[StoryCandidate],
    reported: EventHistory,
    by_id: Mapping[str, Event],
    model: SameStory,
    repeats: dict[str, Event],
) -> tuple[dict[StoryCandidate, Novelty], Event | None]:
    """Return a story's findings that are news, and the event that they follow. The rest go into `repeats`."""
    thread = None if any(candidate.article.change for candidate in story) else reported.thread(story)
    if thread:
        apart = sum(
            is_new_setback(candidate, thread) or is_other_incident(candidate, thread, model)
            for candidate in story
        )
        if 2 * apart > len(story):
            thread = None
    kinds: dict[StoryCandidate, Novelty | None] = {}
    for candidate in story:
        original = reported.reprinted(candidate)
        if original and is_further_post(candidate, original):
            original = None
        if repeated := by_id.get(candidate.event.id) or original:
            repeats[candidate.article.id] = repeated
        else:
            kinds[candidate] = novelty(candidate, thread, model) if thread else "new"
    news = {candidate: kind for candidate, kind in kinds.items() if kind}
    if not thread:
        return news, None
    earlier_reports = sum(len(event.evidence) for event in thread.events)
    outgrown = len(kinds) > max(FEW, OUTGROWN * earlier_reports)
    mostly_new = len(news) >= MOSTLY_NEW * len(kinds)
    if len(kinds) > FEW and (mostly_new or (news and outgrown)):
        news = {candidate: kind or "update" for candidate, kind in kinds.items()}
    repeats |= {candidate.article.id: thread.events[0] for candidate in kinds if candidate not in news}
    commonest = Counter(candidate.event.type for candidate in story).most_common(1)[0][0]
    if outgrown and all(event.type != commonest for event in thread.events):
        return dict.fromkeys(news, "new"), None  # it only shares a name with the earlier events
    return news, thread.events[0]


def _following(event: Event, last: Event, kind: Novelty) -> Event:
    previous = EarlierEvent(id=last.id, date=last.date, headline=last.headline, brief=last.brief)
    return event.model_copy(update={"novelty": kind, "previous": previous, "story": last.story or last.id})
