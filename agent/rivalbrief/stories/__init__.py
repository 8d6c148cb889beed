"""From checked findings to what the brief tells: merging, novelty and ranking."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta

from rivalbrief.domain.news import Document, EarlierEvent, Event, Novelty
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.search.identity.mentions import COMPANY
from rivalbrief.stories.features import EventFeatures, features_of
from rivalbrief.stories.likeness import SAME, likeness
from rivalbrief.stories.novelty import PROGRESS, novelty
from rivalbrief.stories.ranking import weight
from rivalbrief.text.articles import headline_of, without_tickers

RETOLD = timedelta(days=60)  # after this, a like event is a repeat only if it is very like
VERY_LIKE = SAME + 0.25
MOST_REMEMBERED = 300


def merge_events(
    competitor: Competitor,
    events: Sequence[Event],
    documents: Mapping[str, Document],
    history: Sequence[Event],
    embedder: Embedder | None,
) -> list[Event]:
    """An event for each story that is new or has moved on, weightiest first. `history` is newest first."""
    if not events:
        return []
    past = [features_of(competitor, event, {}) for event in history[:MOST_REMEMBERED]]
    candidates = [features_of(competitor, event, documents) for event in events]
    told = []
    for story in _stories(sorted(candidates, key=_precedence), embedder):
        if event := _news_in(story, past, embedder):
            headline = _clean_headline(event, competitor)
            told.append(
                event.model_copy(update={"headline": headline, "score": weight(event, competitor.tier)})
            )
    return sorted(told, key=lambda event: (-event.score, event.id))


def _precedence(features: EventFeatures) -> tuple[object, ...]:
    """Who leads a story: its furthest point, the company's own word, a headline about it, the first out."""
    event = features.event
    roundabout = len(event.headline) > 200 or not features.gist.startswith(COMPANY)
    progress = "called_off" not in features.turns, -PROGRESS[event.stage], not features.turns
    return progress, event.type == "other", not features.own, roundabout, event.date, event.id


def _stories(candidates: Sequence[EventFeatures], embedder: Embedder | None) -> list[list[EventFeatures]]:
    """Each report joins the story that it is most like, on average, so that no chain links two stories."""
    stories: list[list[EventFeatures]] = []
    for features in candidates:
        fits = [_fit([likeness(features, each, embedder) for each in story[:5]]) for story in stories]
        if fits and max(fits) >= SAME:
            stories[fits.index(max(fits))].append(features)
        else:
            stories.append([features])
    return stories


def _fit(likenesses: list[float]) -> float:
    return (max(likenesses) + sum(likenesses) / len(likenesses)) / 2


def _news_in(
    story: list[EventFeatures], past: Sequence[EventFeatures], embedder: Embedder | None
) -> Event | None:
    """The story as one event, from those reports that add to what was told."""
    told = [old for old in past if any(_continues(each, old, embedder) for each in story[:5])]
    if not told:
        return _merged(story)
    news: list[tuple[EventFeatures, Novelty]] = [
        (each, kind) for each in story if (kind := novelty(each, told))
    ]
    if not news:
        return None
    last = told[0].event
    previous = EarlierEvent(id=last.id, date=last.date, headline=last.headline, brief=last.brief)
    return _merged([each for each, _ in news]).model_copy(
        update={"novelty": news[0][1], "previous": previous}
    )


def _continues(features: EventFeatures, old: EventFeatures, embedder: Embedder | None) -> bool:
    recent = features.event.date - old.event.date <= RETOLD
    moves_on = PROGRESS[features.event.stage] > PROGRESS[old.event.stage]
    return likeness(features, old, embedder) >= (SAME if recent or moves_on else VERY_LIKE)


def _merged(story: list[EventFeatures]) -> Event:
    """The leading report, citing each other source once."""
    lead = story[0].event
    evidence, cited = list(lead.evidence), {each.url for each in lead.evidence}
    for features in sorted(story[1:], key=lambda each: not each.own):
        if features.event.evidence[0].url not in cited:
            evidence.append(features.event.evidence[0])
            cited.add(evidence[-1].url)
    return lead.model_copy(update={"evidence": tuple(evidence)})


def _clean_headline(event: Event, competitor: Competitor) -> str:
    symbols = re.findall(r": ?([A-Z]{1,6})\b", " ".join(each.quote for each in event.evidence))
    is_title = any(event.headline == " ".join(each.title.split()) for each in event.evidence)
    return without_tickers(
        headline_of(event.headline) if is_title else event.headline, [competitor.ticker, *symbols]
    )
