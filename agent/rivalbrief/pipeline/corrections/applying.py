"""Applies the team's corrections to a report, and ranks events like the rejected ones lower."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rivalbrief.classify.same_story import cosine_scale
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Event, Fact
from rivalbrief.domain.report import CompetitorReport, Report, Sentence, SetAside
from rivalbrief.domain.scope import slugify
from rivalbrief.domain.state import Correction, is_dropped
from rivalbrief.models import Embedder, Vectors
from rivalbrief.research.writing.editor import headline_summary
from rivalbrief.sources.pages.stored import without_dropped_history
from rivalbrief.stories.ranking import score
from rivalbrief.stories.top import choose_top
from rivalbrief.text.words import stems

DROPPED = "Dropped by the editor."
MARKS = {"drop": "dropped", "pin": "pinned", "add": "added"}

MOST_COMPARED = 500  # of the newest corrections
CLOSE_BY_MEANING, CLOSE_BY_WORDS = 0.88, 0.5  # where 1 is a rewording
LOWERED = 0.3  # the share of its score that a look-alike keeps


class Corrected(NamedTuple):
    """A report with the corrections applied, and the events that they dropped from it."""

    report: Report
    dropped: list[Event]
    """The state keeps these, so that they are not reported again."""


def apply_corrections(report: Report, corrections: Sequence[Correction]) -> Corrected:
    """Apply the corrections to a report's events, and update its top events and summary to match."""
    events = {event.id: event for event in report.events}
    tiers = {result.name: result.tier for result in report.competitors}
    merged: dict[str, str] = {}
    # Merges come first, so that a move becomes a fact in its checked words.
    for correction in sorted(corrections, key=lambda correction: correction.action != "merge"):
        for event in _targets(correction, report, events):
            if correction.action == "merge":
                _merge(event, correction.into, events, merged)
            else:
                events[event.id] = _changed(event, correction, tiers[event.competitor])
    if not any(event.edited for event in events.values()):
        return Corrected(report, [])
    dropped = [event for event in events.values() if is_dropped(event) and event.id not in merged]
    corrected = report.model_copy(
        update={
            "competitors": tuple(
                _with_corrected_events(result, events, merged) for result in report.competitors
            )
        }
    )
    corrected = corrected.model_copy(update={"top": _top(report, corrected, corrections)})
    return Corrected(corrected.model_copy(update={"summary": _summary(report, corrected, merged)}), dropped)


def joined(kept: Event, other: Event) -> Event:
    """Return the `kept` event with the other event's articles and facts added to its own."""
    lead = Fact(
        evidence=other.evidence[0], **other.model_dump(include={"headline", "type", "stage", "checks"})
    )
    cited = {source.url for source in kept.evidence}
    said = {source.quote for source in kept.quotes}
    evidence = (*kept.evidence, *(source for source in other.evidence if source.url not in cited))
    facts = (*kept.facts, *(fact for fact in (lead, *other.facts) if fact.evidence.quote not in said))
    return kept.model_copy(update={"evidence": evidence, "facts": facts})


def _targets(correction: Correction, report: Report, events: Mapping[str, Event]) -> list[Event]:
    """Return the events that a correction applies to.

    A dossier or an external brief may give the event another id, so there it is also found by its articles. A
    drop applies to the same story under every rival.
    """
    found = {events[correction.id].competitor: events[correction.id]} if correction.id in events else {}
    if not report.is_weekly:
        rivals = set(map(slugify, (correction.competitor, *correction.rivals)))
        for event in events.values():
            if _cites(event, correction) and slugify(event.competitor) in rivals:
                found.setdefault(event.competitor, event)
    if correction.action == "drop":
        for event in list(found.values()):
            found = {
                other.competitor: other for other in same_story_elsewhere(event, events.values())
            } | found
    return list(found.values())


def same_story_elsewhere(event: Event, events: Iterable[Event]) -> list[Event]:
    """Return the events that report this event's story under other rivals, as both sides of a deal do."""
    return [
        other
        for other in events
        if event.story and other.story == event.story and other.competitor != event.competitor
    ]


def _cites(event: Event, correction: Correction) -> bool:
    """Return whether the event cites one of the articles that a correction names.

    A page change never does: all changes of a watched page have one URL, so only the id identifies one.
    """
    return "page-change" not in event.checks and any(
        source.url in correction.urls and source.published <= correction.brief for source in event.evidence
    )


def _changed(event: Event, correction: Correction, tier: int) -> Event:
    """Return the event with one correction applied, other than a merge."""
    match correction.action:
        case "reword":
            return _marked(event, "reworded", headline=correction.text)
        case "retype":
            retyped = _marked(event, "retyped", type=correction.type)
            rescored = event.score * score(retyped, tier) / score(event, tier)
            return retyped.model_copy(update={"score": round(rescored, 4)})
        case _:
            return _marked(event, MARKS[correction.action])


def _merge(event: Event, into: str, events: dict[str, Event], merged: dict[str, str]) -> None:
    """Merge an event into the one whose id is `into`, updating `events` and `merged` in place.

    One rival's two events become one. Two rivals' events become one story, which is listed under both.
    """
    kept = events.get(merged.get(into, into))
    if kept is None or kept.id == event.id or event.id in merged:
        return
    if kept.competitor != event.competitor:
        for side in (kept, event):
            events[side.id] = _marked(side, "merged", story=kept.story or kept.id)
        return
    events[kept.id] = _marked(joined(kept, event), "merged", score=max(kept.score, event.score))
    events[event.id] = _marked(event, "dropped")
    merged |= {merged_id: kept.id for merged_id in merged if merged[merged_id] == event.id} | {
        event.id: kept.id
    }


def _marked(event: Event, mark: str, **changes: object) -> Event:
    """Return the event with the changes made and a mark, such as "pinned", that says how it was corrected."""
    marks = tuple(dict.fromkeys([*event.edits, mark]))
    return event.model_copy(update={"edited": True, "edits": marks, **changes})


def _with_corrected_events(
    result: CompetitorReport, events: Mapping[str, Event], merged: Mapping[str, str]
) -> CompetitorReport:
    """Return a competitor's report with its corrected events, and the dropped ones' articles set aside.

    Answers that quote a dropped article go too. The status stays, since the rival was not quiet.
    """
    own = sorted((events[event.id] for event in result.events), key=lambda event: -event.score)
    kept = tuple(event for event in own if not is_dropped(event))
    cited = {quote.url for event in kept for quote in event.quotes}
    unwanted = [event for event in own if is_dropped(event) and event.id not in merged]
    dropped = {
        quote.url: SetAside(url=quote.url, title=quote.title, reason=DROPPED)
        for event in unwanted
        for quote in event.quotes
    }
    accounted_for = cited | dropped.keys()
    others = [article for article in result.set_aside if article.url not in accounted_for]
    gone = dropped.keys() - cited
    answers = tuple(
        answer for answer in result.answers if gone.isdisjoint(passage.url for passage in answer.passages)
    )
    prices = without_dropped_history(result.prices, unwanted)
    return result.model_copy(
        update={
            "events": kept,
            "set_aside": (*dropped.values(), *others),
            "answers": answers,
            "prices": prices,
        }
    )


def top_by_score(report: Report) -> tuple[str, ...]:
    """Return the ids of the report's top events, chosen by score alone."""
    return tuple(event.id for event in choose_top(report.events))


def _top(report: Report, corrected: Report, corrections: Sequence[Correction]) -> tuple[str, ...]:
    """Return the ids of the corrected report's top events.

    Pinned events lead, the last pinned first. The rest follow in the editor's order, or else by score.
    """
    chosen = [] if report.top == top_by_score(report) else list(report.top)
    pins = {
        correction.id: place for place, correction in enumerate(corrections) if correction.action == "pin"
    }
    pinned = [event for event in corrected.events if "pinned" in event.edits]
    pinned.sort(key=lambda event: -pins.get(event.id, 0))
    rest = sorted(
        corrected.events, key=lambda event: chosen.index(event.id) if event.id in chosen else len(chosen)
    )
    top = choose_top(rest)
    stories: dict[str, str] = {}
    for event in (*pinned, *top):
        stories.setdefault(event.story or event.id, event.id)
    return tuple(stories.values())[: max(len(report.top), len(top), len(pinned))]


def _summary(report: Report, corrected: Report, merged: Mapping[str, str]) -> tuple[Sentence, ...]:
    """Return the corrected report's summary: what remains of the editor's, or else the top headlines."""
    if report.summary == headline_summary(report):
        return headline_summary(corrected)
    sentences = tuple(_remaining_sentences(report.summary, corrected, merged))
    return (
        sentences
        if any(not sentence.interpretation for sentence in sentences)
        else headline_summary(corrected)
    )


def _remaining_sentences(
    summary: Sequence[Sentence], corrected: Report, merged: Mapping[str, str]
) -> Iterator[Sentence]:
    """Yield the sentences of a model's summary that still hold after the corrections.

    A sentence on a dropped or reworded event may repeat the mistake, so the headlines of its remaining
    events take its place.
    """
    events = {event.id: event for event in corrected.events}
    intact = {event.id for event in corrected.events if "reworded" not in event.edits}
    sentences = []
    covered: set[str] = set()
    for sentence in summary:
        ids = tuple(dict.fromkeys(merged.get(event_id, event_id) for event_id in sentence.events))
        sentences.append(sentence.model_copy(update={"events": ids}))
        if not sentence.interpretation and intact.issuperset(ids):
            covered.update(ids)
    for sentence in sentences:
        if intact.issuperset(sentence.events):
            yield sentence
        elif not sentence.interpretation:
            for event_id in sentence.events:
                if event_id in events and event_id not in covered:
                    covered.add(event_id)
                    yield Sentence(text=events[event_id].headline, events=(event_id,))


def rank_lookalikes_lower(
    report: Report, corrections: Sequence[Correction], embedder: Embedder | None
) -> Report:
    """Lower the scores of events that closely resemble one that the team dropped or retyped as "other".

    Only corrections of earlier briefs count, so that running a date again gives the same order.
    """
    rejections = []
    for correction in corrections:
        is_rejection = correction.action == "drop" or correction.type == "other"
        if is_rejection and correction.brief < report.as_of and correction.headline:
            rejections.append(correction)
    rejections = rejections[-MOST_COMPARED:]
    events = [event for event in report.events if event.type != "other"]
    if not rejections or not events:
        return report
    headlines = [_nameless_headline(event) for event in events]
    try:
        similarities = _similarities(headlines, list(map(_nameless_headline, rejections)), embedder)
    except ServiceError as error:  # an embeddings server failed; the research is not lost for that
        warnings = (*report.warnings, f"Moves were compared with dropped ones by words alone: {error}.")
        return rank_lookalikes_lower(report.model_copy(update={"warnings": warnings}), corrections, None)
    threshold = CLOSE_BY_MEANING if embedder else CLOSE_BY_WORDS
    resembled = {
        event.id: rejections[row.argmax()]
        for event, row in zip(events, similarities, strict=True)
        if row.max() >= threshold
    }
    return _with_lower_scores(report, resembled) if resembled else report


def _with_lower_scores(report: Report, resembled: Mapping[str, Correction]) -> Report:
    """Lower the score of each event in `resembled`, add a remark on why, and choose the top events again."""

    def lowered(event: Event) -> Event:
        if event.id not in resembled:
            return event
        return event.model_copy(update={"score": round(event.score * LOWERED, 3)})

    report = report.with_events(lowered)
    competitors = []
    for result in report.competitors:
        remarks = [
            "Ranked lower, since it resembles a move that the editor rejected on "
            f"{resembled[event.id].brief}: {event.headline}"
            for event in result.events
            if event.id in resembled
        ]
        competitors.append(result.model_copy(update={"remarks": (*result.remarks, *remarks)}))
    return report.model_copy(update={"competitors": tuple(competitors), "top": top_by_score(report)})


def _nameless_headline(move: Event | Correction) -> str:
    """Return a headline with "Company" for the rival's name, which would make any two of them alike."""
    return move.headline.replace(move.competitor, "Company")


def _similarities(texts: Sequence[str], others: Sequence[str], embedder: Embedder | None) -> Vectors:
    """Return the similarity of every text to every other text: by embeddings, or else by shared words."""
    if embedder:
        floor, span = cosine_scale(embedder)
        return np.asarray((embedder.embed(texts) @ embedder.embed(others).T - floor) / span, np.float32)
    placeholder = set(stems("Company"))
    ours = [set(stems(text)) - placeholder for text in texts]
    theirs = [set(stems(text)) - placeholder for text in others]
    return np.array([[len(a & b) / max(1, len(a | b)) for b in theirs] for a in ours], np.float32)
