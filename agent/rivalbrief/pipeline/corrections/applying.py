"""Applies the team's edits to a report as research left it."""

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
from rivalbrief.stories.ranking import score
from rivalbrief.stories.top import choose_top
from rivalbrief.text.words import stems

DROPPED = "Dropped by the editor."


class Corrected(NamedTuple):
    report: Report
    dropped: list[Event]
    """The state keeps these, so that they are not told again."""


def apply_corrections(report: Report, edits: Sequence[Correction]) -> Corrected:
    events = {event.id: event for event in report.events}
    tiers = {each.name: each.tier for each in report.competitors}
    merged: dict[str, str] = {}
    # Merges come first, so that a move becomes a fact in its checked words.
    for edit in sorted(edits, key=lambda each: each.action != "merge"):
        for event in _targets(edit, report, events):
            if edit.action == "merge":
                _merge(event, edit.into, events, merged)
            else:
                events[event.id] = _changed(event, edit, tiers[event.competitor])
    if not any(event.edited for event in events.values()):
        return Corrected(report, [])
    dropped = [event for event in events.values() if is_dropped(event) and event.id not in merged]
    edited = report.model_copy(
        update={"competitors": tuple(_competitor(each, events, merged) for each in report.competitors)}
    )
    edited = edited.model_copy(update={"top": _top(report, edited, edits)})
    return Corrected(edited.model_copy(update={"summary": _summary(report, edited, merged)}), dropped)


def joined(kept: Event, other: Event) -> Event:
    """With the other's articles and facts as well as its own."""
    lead = Fact(
        evidence=other.evidence[0], **other.model_dump(include={"headline", "type", "stage", "checks"})
    )
    cited = {each.url for each in kept.evidence}
    said = {each.quote for each in kept.quotes}
    evidence = (*kept.evidence, *(each for each in other.evidence if each.url not in cited))
    facts = (*kept.facts, *(each for each in (lead, *other.facts) if each.evidence.quote not in said))
    return kept.model_copy(update={"evidence": evidence, "facts": facts})


def _targets(edit: Correction, report: Report, events: Mapping[str, Event]) -> list[Event]:
    """The move itself or, in a dossier or an external brief, the one that cites its articles.

    A deal is dropped under every rival that it stands under.
    """
    found = {events[edit.id].competitor: events[edit.id]} if edit.id in events else {}
    if not report.is_weekly:
        rivals = set(map(slugify, (edit.competitor, *edit.rivals)))
        for event in events.values():
            if _cites(event, edit) and slugify(event.competitor) in rivals:
                found.setdefault(event.competitor, event)
    if edit.action == "drop":
        for event in list(found.values()):
            found = {each.competitor: each for each in deal_of(event, events.values())} | found
    return list(found.values())


def deal_of(event: Event, events: Iterable[Event]) -> list[Event]:
    """The same story under other rivals."""
    return [e for e in events if event.story and e.story == event.story and e.competitor != event.competitor]


def _cites(event: Event, edit: Correction) -> bool:
    """Every change of a watched page has one address, so only its id finds such a move."""
    return "page-change" not in event.checks and any(
        each.url in edit.urls and each.published <= edit.brief for each in event.evidence
    )


def _changed(event: Event, edit: Correction, tier: int) -> Event:
    match edit.action:
        case "reword":
            return _marked(event, "reworded", headline=edit.text)
        case "retype":
            retyped = _marked(event, "retyped", type=edit.type)
            rescored = event.score * score(retyped, tier) / score(event, tier)
            return retyped.model_copy(update={"score": round(rescored, 4)})
        case _:
            return _marked(event, {"drop": "dropped", "pin": "pinned", "add": "added"}[edit.action])


def _merge(event: Event, into: str, events: dict[str, Event], merged: dict[str, str]) -> None:
    """One rival's two moves become one. Two rivals' moves become one story, which stands under both."""
    kept = events.get(merged.get(into, into))
    if kept is None or kept.id == event.id or event.id in merged:
        return
    if kept.competitor != event.competitor:
        for each in (kept, event):
            events[each.id] = _marked(each, "merged", story=kept.story or kept.id)
        return
    events[kept.id] = _marked(joined(kept, event), "merged", score=max(kept.score, event.score))
    events[event.id] = _marked(event, "dropped")
    merged |= {name: kept.id for name in merged if merged[name] == event.id} | {event.id: kept.id}


def _marked(event: Event, mark: str, **changes: object) -> Event:
    edits = tuple(dict.fromkeys([*event.edits, mark]))
    return event.model_copy(update={"edited": True, "edits": edits, **changes})


def _competitor(
    result: CompetitorReport, events: Mapping[str, Event], merged: Mapping[str, str]
) -> CompetitorReport:
    """Its status stays: a rival whose only move was dropped was not quiet."""
    own = sorted((events[each.id] for each in result.events), key=lambda each: -each.score)
    kept = tuple(event for event in own if not is_dropped(event))
    cited = {each.url for event in kept for each in event.quotes}
    dropped = {
        each.url: SetAside(url=each.url, title=each.title, reason=DROPPED)
        for event in own
        if is_dropped(event) and event.id not in merged
        for each in event.quotes
    }
    others = (each for each in result.set_aside if each.url not in cited and each.url not in dropped)
    gone = dropped.keys() - cited
    answers = tuple(each for each in result.answers if gone.isdisjoint(one.url for one in each.passages))
    return result.model_copy(
        update={"events": kept, "set_aside": (*dropped.values(), *others), "answers": answers}
    )


def top_by_score(report: Report) -> tuple[str, ...]:
    return tuple(event.id for event in choose_top(report.events))


def _top(report: Report, edited: Report, edits: Sequence[Correction]) -> tuple[str, ...]:
    """Pinned moves, the last pinned first; then the order that a model chose, if one did; then by score."""
    chosen = [] if report.top == top_by_score(report) else list(report.top)
    pins = {edit.id: place for place, edit in enumerate(edits) if edit.action == "pin"}
    pinned = sorted(
        (each for each in edited.events if "pinned" in each.edits), key=lambda e: -pins.get(e.id, 0)
    )
    rest = sorted(edited.events, key=lambda each: chosen.index(each.id) if each.id in chosen else len(chosen))
    top = choose_top(rest)
    stories: dict[str, str] = {}
    for event in (*pinned, *top):
        stories.setdefault(event.story or event.id, event.id)
    return tuple(stories.values())[: max(len(report.top), len(top), len(pinned))]


def _summary(report: Report, edited: Report, merged: Mapping[str, str]) -> tuple[Sentence, ...]:
    if report.summary == headline_summary(report):
        return headline_summary(edited)
    sentences = tuple(_standing(report.summary, edited, merged))
    return sentences if any(not each.interpretation for each in sentences) else headline_summary(edited)


def _standing(summary: Sequence[Sentence], edited: Report, merged: Mapping[str, str]) -> Iterator[Sentence]:
    """A model's sentence on a dropped or reworded move may repeat the mistake, so it gives way to the
    headlines of its moves that remain."""
    events = {event.id: event for event in edited.events}
    sound = {name for name, event in events.items() if "reworded" not in event.edits}
    sentences = [
        each.model_copy(update={"events": tuple(dict.fromkeys(merged.get(n, n) for n in each.events))})
        for each in summary
    ]
    facts = [each for each in sentences if not each.interpretation]
    told = {name for each in facts if sound.issuperset(each.events) for name in each.events}
    for sentence in sentences:
        if sound.issuperset(sentence.events):
            yield sentence
        elif not sentence.interpretation:
            untold = [name for name in sentence.events if name in events and name not in told]
            told.update(untold)
            yield from (Sentence(text=events[name].headline, events=(name,)) for name in untold)


# Moves that closely resemble one that the team dropped, or called minor, rank lower.


MOST_COMPARED = 500  # of the newest edits
CLOSE_BY_MEANING, CLOSE_BY_WORDS = 0.88, 0.5  # where 1 is a rewording
LOWERED = 0.3  # the share of its score that a look-alike keeps


def rank_lookalikes_lower(report: Report, edits: Sequence[Correction], embedder: Embedder | None) -> Report:
    """Only edits of earlier briefs count, so that running a date again gives the same order."""
    unwanted = [
        edit
        for edit in edits
        if edit.brief < report.as_of and (edit.action == "drop" or edit.type == "other") and edit.headline
    ][-MOST_COMPARED:]
    events = [event for event in report.events if event.type != "other"]
    if not unwanted or not events:
        return report
    try:
        likeness = _likeness([_bare(each) for each in events], [_bare(each) for each in unwanted], embedder)
    except ServiceError as error:  # an embeddings server failed; the research is not lost for that
        warnings = (*report.warnings, f"Moves were compared with dropped ones by words alone: {error}.")
        return rank_lookalikes_lower(report.model_copy(update={"warnings": warnings}), edits, None)
    close = CLOSE_BY_MEANING if embedder else CLOSE_BY_WORDS
    like = {
        event.id: unwanted[row.argmax()]
        for event, row in zip(events, likeness, strict=True)
        if row.max() >= close
    }
    if not like:
        return report
    report = report.with_events(
        lambda event: (
            event.model_copy(update={"score": round(event.score * LOWERED, 3)}) if event.id in like else event
        )
    )
    competitors = tuple(
        each.model_copy(
            update={
                "remarks": (*each.remarks, *(_remark(e, like[e.id]) for e in each.events if e.id in like))
            }
        )
        for each in report.competitors
    )
    return report.model_copy(update={"competitors": competitors, "top": top_by_score(report)})


def _bare(move: Event | Correction) -> str:
    """Without the rival's name, which makes any two of its headlines alike."""
    return move.headline.replace(move.competitor, "Company")


def _likeness(texts: Sequence[str], others: Sequence[str], embedder: Embedder | None) -> Vectors:
    if embedder:
        floor, span = cosine_scale(embedder)
        return np.asarray((embedder.embed(texts) @ embedder.embed(others).T - floor) / span, np.float32)
    ours, theirs = ([set(stems(text)) - set(stems("Company")) for text in each] for each in (texts, others))
    return np.array([[len(a & b) / max(1, len(a | b)) for b in theirs] for a in ours], np.float32)


def _remark(event: Event, edit: Correction) -> str:
    return (
        f"Ranked lower, since it resembles a move that the editor rejected on {edit.brief}: {event.headline}"
    )
