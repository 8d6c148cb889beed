"""Applies the team's corrections to a report, and brings back the moves that need not stay set aside."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rivalbrief.domain.news import Event, Fact
from rivalbrief.domain.report import CompetitorReport, Report, Sentence, SetAside, Tip, headline_summary
from rivalbrief.domain.scope import slugify
from rivalbrief.domain.state import Correction, is_dropped, without_dropped_history
from rivalbrief.domain.unwatched import MarketStory, Suggestion
from rivalbrief.stories.lessons import ENOUGH, retyped
from rivalbrief.stories.top import choose_top

DROPPED = "Dropped by the editor."
MARKS = {"drop": "dropped", "pin": "pinned", "add": "added"}


class Corrected(NamedTuple):
    """A report with the corrections applied, and the events and other lines that they dropped."""

    report: Report
    dropped: list[Event]
    """The state keeps these, so that they are not reported again."""
    dropped_tips: tuple[Tip, ...] = ()
    dropped_lines: tuple[Suggestion | MarketStory, ...] = ()


def apply_corrections(report: Report, corrections: Sequence[Correction]) -> Corrected:
    """Apply the corrections to a report's events, and update its top events and summary to match."""
    report = with_moves_brought_back(report, corrections)
    events = {event.id: event for event in report.events}
    tiers = {result.name: result.tier for result in report.competitors}
    merged: dict[str, str] = {}
    # Merges come first, so that a move becomes a fact in its checked words.
    for correction in sorted(corrections, key=lambda correction: correction.action != "merge"):
        for event in _targets(correction, report, events):
            if correction.action == "merge":
                _merge(event, correction.into, events, merged)
            elif correction.action != "note":
                events[event.id] = _changed(event, correction, tiers[event.competitor])
    is_reordered = any(correction.top and correction.brief == report.as_of for correction in corrections)
    if not (is_reordered or any(event.edited for event in events.values())):
        return _with_team_words(report, [], corrections)
    dropped = [event for event in events.values() if is_dropped(event) and event.id not in merged]
    corrected = report.model_copy(
        update={
            "competitors": tuple(
                _with_corrected_events(result, events, merged) for result in report.competitors
            )
        }
    )
    corrected = corrected.model_copy(update={"top": _top(report, corrected, corrections)})
    corrected = corrected.model_copy(update={"summary": _summary(report, corrected, merged)})
    return _with_team_words(corrected, dropped, corrections)


def with_moves_brought_back(report: Report, corrections: Sequence[Correction]) -> Report:
    """Put back each muted move that the team has corrected, or whose drops it has restored."""
    if not report.muted:
        return report
    drops = {correction.id for correction in corrections if correction.action == "drop"}
    back = corrected_ids(report, report.events_and_muted, corrections)
    back |= {move.event.id for move in report.muted if move.drops and len(drops & set(move.drops)) < ENOUGH}
    return with_new_events(report, [move.event for move in report.muted if move.event.id in back])


def with_new_events(report: Report, events: Sequence[Event]) -> Report:
    """Add events to their competitors' parts of the report, where they then are not set aside.

    An unwatched company's event becomes a market story. The top events and the summary are updated too,
    unless the editor wrote them.
    """

    def extended(result: CompetitorReport) -> CompetitorReport:
        if not (new := {event.id: event for event in events if event.competitor == result.name}):
            return result
        cited = {quote.url for event in new.values() for quote in event.quotes}
        return result.model_copy(
            update={
                "events": (*result.events, *new.values()),
                "status": "news" if result.complete else "partial",
                "muted": tuple(move for move in result.muted if move.event.id not in new),
                "set_aside": tuple(article for article in result.set_aside if article.url not in cited),
            }
        )

    watched = {result.name for result in report.competitors}
    stories = {event.id: MarketStory(event=event) for event in events if event.competitor not in watched}
    stories |= {story.id: story for story in report.market_stories}
    added = report.model_copy(
        update={
            "competitors": tuple(map(extended, report.competitors)),
            "market_stories": tuple(stories.values()),
        }
    )
    if report.top != top_by_score(report):
        return added  # a model chose the order, and `pin` overrules it
    added = added.model_copy(update={"top": top_by_score(added)})
    is_plain = report.summary == headline_summary(report)
    return added.model_copy(update={"summary": headline_summary(added)}) if is_plain else added


def corrected_ids(report: Report, events: Sequence[Event], corrections: Sequence[Correction]) -> set[str]:
    """Return the ids of those events of a report that any correction applies to, or merges another into."""
    by_id = {event.id: event for event in events}
    targets = {event.id for correction in corrections for event in _targets(correction, report, by_id)}
    return targets | {correction.into for correction in corrections if correction.into in by_id}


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


def comments_by_id(corrections: Sequence[Correction]) -> dict[str, str]:
    """Return the team's comment on each move. A move that became part of another takes its comment along."""
    comments: dict[str, str] = {}
    for correction in corrections:
        if correction.action == "note":
            comments[correction.id] = correction.text
        elif correction.action == "merge" and correction.id in comments:
            both = comments.get(correction.into, ""), comments.pop(correction.id)
            comments[correction.into] = " ".join(both).strip()
    return comments


def _with_team_words(report: Report, dropped: list[Event], corrections: Sequence[Correction]) -> Corrected:
    """Give any report but a battlecard the team's comments, its own intro and its remaining tips."""
    if report.kind == "battlecard":
        return Corrected(report, dropped)
    comments, intro = comments_by_id(corrections), ""
    for correction in corrections:
        is_own = correction.recap if report.recap else report.is_weekly and correction.brief == report.as_of
        if correction.action == "intro" and is_own:
            intro = correction.text

    def commented(event: Event) -> Event:
        comment = comments.get(event.id, "")
        return event if comment == event.comment else event.model_copy(update={"comment": comment})

    drops = {correction.id for correction in corrections if correction.action == "drop"}
    tips = tuple(tip for tip in report.tips if tip.id not in drops)
    remaining = {
        "tips": tips,
        "suggestions": tuple(line for line in report.suggestions if line.id not in drops),
        "market_stories": tuple(line for line in report.market_stories if line.id not in drops),
    }
    return Corrected(
        report.with_events(commented).model_copy(update={"intro": intro, **remaining}),
        list(map(commented, dropped)),
        tuple(tip for tip in report.tips if tip.id in drops),
        tuple(line for line in report.unwatched_lines if line.id in drops),
    )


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
    return not event.is_page_change and any(
        source.url in correction.urls and source.published <= correction.brief for source in event.evidence
    )


def _changed(event: Event, correction: Correction, tier: int) -> Event:
    """Return the event with one correction applied, other than a merge."""
    match correction.action:
        case "reword":
            return _marked(event, "reworded", headline=correction.text)
        case "retype":
            return _marked(retyped(event, correction.type or event.type, tier), "retyped")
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

    Events that the team pinned or put in order lead, the latest change first. The rest follow in the
    editor's order, or else by score.
    """
    chosen = [] if report.top == top_by_score(report) else list(report.top)
    leading: list[str] = []
    for correction in reversed(corrections):
        if correction.action == "pin":
            leading.append(correction.id)
        elif correction.brief == report.as_of:
            leading += correction.top
    pinned = [event for event in corrected.events if "pinned" in event.edits or event.id in leading]
    pinned.sort(key=lambda event: leading.index(event.id) if event.id in leading else len(leading))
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
