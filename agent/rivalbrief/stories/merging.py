"""One competitor's checked findings as the events of a brief: each story once, and only what is new."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from rivalbrief.classify.same_story import SameStory
from rivalbrief.classify.statements import unmatched
from rivalbrief.domain.news import Document, EarlierEvent, Event, Novelty
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.stories.candidates import StoryCandidate, candidates_of
from rivalbrief.stories.clustering import SAME, cluster
from rivalbrief.stories.facts import FEW, merged
from rivalbrief.stories.novelty import Recall, is_further_post, novelty
from rivalbrief.stories.ranking import score

ONE_ARTICLE = SAME + 0.2  # the least likeness of two findings of one type in one article
MOSTLY_NEW = 1 / 3  # of a large story's reports; from this share, the rest report the new turn too
OUTGROWN = 3  # times the reports that a told story had; so many more are about something that has happened


class Stories(NamedTuple):
    events: list[Event]
    """The weightiest first."""
    repeats: dict[str, Event]
    """By the id of each article with a finding that only repeats a told event, that event."""


def merge_events(
    competitor: Competitor,
    candidates: Sequence[StoryCandidate],
    history: Sequence[Event],
    model: SameStory,
    groups: Sequence[Sequence[str]] = (),
    follows: Mapping[str, str] | None = None,
) -> Stories:
    """An event for each story that is new or has moved on. `history` is newest first.

    The agent's word comes as candidates' ids: each of `groups` is one story, in order, and `follows`
    gives the told event that a candidate moves on. Neither can suppress a finding.
    """
    told = Stories([], {})
    if not candidates:
        return told
    recall, by_id = Recall(competitor, history, candidates, model), {each.id: each for each in history}
    order = {name: place for place, name in enumerate(dict.fromkeys(chain(*groups)))}
    for story in _stories(candidates, groups, model):
        news, previous = _news_in(story, recall, by_id, model, told.repeats)
        if not news:
            continue
        event = merged(competitor, list(news), model, order)
        kind = next(kind for each, kind in news.items() if each.event.id == event.id)
        named = (by_id.get((follows or {}).get(each.event.id, "")) for each in story)
        if previous := previous or next(filter(None, named), None):
            event = _following(event, previous, "update" if kind == "new" else kind)
        told.events.append(
            event.model_copy(
                update={"story": event.story or event.id, "score": score(event, competitor.tier)}
            )
        )
    told.events.sort(key=lambda event: (-event.score, event.id))
    return told


def unreported_stories(
    competitor: Competitor,
    events: Sequence[Event],
    documents: Mapping[str, Document],
    history: Sequence[Event],
    embedder: Embedder | None,
) -> list[Event]:
    """The same for checked findings that came by no search, and so have no assessments."""
    candidates = candidates_of(competitor, events, documents, {}, {})
    return merge_events(competitor, candidates, history, SameStory(embedder)).events


def _stories(
    candidates: Sequence[StoryCandidate], groups: Sequence[Sequence[str]], model: SameStory
) -> list[list[StoryCandidate]]:
    places = {x.event.id: place for place, each in enumerate(candidates) for x in (each, *each.details)}
    stories = cluster(
        [each.statement for each in candidates],
        model,
        lambda one, other: _likeness(candidates[one], candidates[other], model),
        [[places[name] for name in group] for group in groups],
    )
    return [[candidates[place] for place in story] for story in stories]


def _likeness(one: StoryCandidate, other: StoryCandidate, model: SameStory) -> float:
    """Code words all changes of a page alike, so one joins only an article, and one that has its figure."""
    if one.article.change or other.article.change:
        shares_a_figure = len(unmatched(one.amounts, other.amounts)) < len(one.amounts)
        if (one.article.change and other.article.change) or not shares_a_figure:
            return 0.0
    same = model.same(one.statement, other.statement)
    return (
        max(same, ONE_ARTICLE)
        if one.article is other.article and one.event.type == other.event.type
        else same
    )


def _news_in(
    story: Sequence[StoryCandidate],
    recall: Recall,
    by_id: Mapping[str, Event],
    model: SameStory,
    repeats: dict[str, Event],
) -> tuple[dict[StoryCandidate, Novelty], Event | None]:
    """The findings that add to what was told, and the event that they follow. The rest go into `repeats`."""
    thread = None if any(each.article.change for each in story) else recall.thread(story)
    kinds: dict[StoryCandidate, Novelty | None] = {}
    for each in story:
        original = None if each.article.change else recall.reprinted(each)
        if original and is_further_post(each, original):
            original = None
        if repeated := by_id.get(each.event.id) or original:
            repeats[each.article.id] = repeated
        else:
            kinds[each] = novelty(each, thread, model) if thread else "new"
    news = {each: kind for each, kind in kinds.items() if kind}
    if not thread:
        return news, None
    outgrown = len(kinds) > max(FEW, OUTGROWN * sum(len(each.evidence) for each in thread.events))
    if len(kinds) > FEW and (len(news) >= MOSTLY_NEW * len(kinds) or (news and outgrown)):
        news = {each: kind or "update" for each, kind in kinds.items()}
    repeats |= {each.article.id: thread.events[0] for each in kinds if each not in news}
    commonest = Counter(each.event.type for each in story).most_common(1)[0][0]
    if outgrown and all(each.type != commonest for each in thread.events):  # it only shares a name with them
        return dict.fromkeys(news, "new"), None
    return news, thread.events[0]


def _following(event: Event, last: Event, kind: Novelty) -> Event:
    previous = EarlierEvent(id=last.id, date=last.date, headline=last.headline, brief=last.brief)
    return event.model_copy(update={"novelty": kind, "previous": previous, "story": last.story or last.id})
