"""Applies the team's edits to a report as research left it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rivalbrief.domain.edits import Edit
from rivalbrief.domain.news import Event, Fact
from rivalbrief.domain.report import CompetitorReport, Report, Sentence, SetAside
from rivalbrief.domain.scope import slugify
from rivalbrief.research.editor import headline_summary
from rivalbrief.stories.ranking import score
from rivalbrief.stories.top import choose_top

DROPPED = "Dropped by the editor."


class Edited(NamedTuple):
    report: Report
    dropped: list[Event]
    """Those that were dropped or merged away. The state keeps them, so that they are not told again."""


def apply_edits(report: Report, edits: Sequence[Edit]) -> Edited:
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
        return Edited(report, [])
    dropped = [event for event in events.values() if "dropped" in event.edits]
    edited = report.model_copy(
        update={"competitors": tuple(_competitor(each, events, merged) for each in report.competitors)}
    )
    edited = edited.model_copy(update={"top": _top(report, edited, edits)})
    return Edited(edited.model_copy(update={"summary": _summary(report, edited, merged)}), dropped)


def _targets(edit: Edit, report: Report, events: Mapping[str, Event]) -> list[Event]:
    """The move itself or, in a dossier or an external brief, the one that cites its article.

    A deal is dropped under every rival that it stands under.
    """
    found = [events[edit.id]] if edit.id in events else []
    if not found and (report.kind, report.audience) != ("weekly", "internal"):
        found = [
            event
            for event in events.values()
            if slugify(event.competitor) == slugify(edit.competitor)
            and any(each.document == edit.document for each in event.evidence)
        ][:1]
    if found and found[0].story and edit.action == "drop":
        story, rival = found[0].story, found[0].competitor
        found += [each for each in events.values() if each.story == story and each.competitor != rival]
    return found


def _changed(event: Event, edit: Edit, tier: int) -> Event:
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
    fact = Fact(
        evidence=event.evidence[0], **event.model_dump(include={"headline", "type", "stage", "checks"})
    )
    cited = {each.url for each in kept.evidence}
    events[kept.id] = _marked(
        kept,
        "merged",
        evidence=(*kept.evidence, *(each for each in event.evidence if each.url not in cited)),
        facts=(*kept.facts, fact, *event.facts),
        score=max(kept.score, event.score),
    )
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
    kept = tuple(event for event in own if "dropped" not in event.edits)
    cited = {each.url for event in kept for each in event.quotes}
    dropped = {
        each.url: SetAside(url=each.url, title=each.title, reason=DROPPED)
        for event in own
        if "dropped" in event.edits and event.id not in merged
        for each in event.quotes
    }
    others = (each for each in result.set_aside if each.url not in cited and each.url not in dropped)
    return result.model_copy(update={"events": kept, "set_aside": (*dropped.values(), *others)})


def _top(report: Report, edited: Report, edits: Sequence[Edit]) -> tuple[str, ...]:
    """Pinned moves, the last pinned first; then the order that a model chose, if one did; then by score."""
    by_code = report.top == tuple(each.id for each in choose_top(report.events))
    chosen = [] if by_code else list(report.top)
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
    """A model's sentence goes with a move that was dropped or reworded, since it may repeat the mistake."""
    sound = {event.id for event in edited.events if "reworded" not in event.edits}
    for sentence in summary:
        names = tuple(dict.fromkeys(merged.get(name, name) for name in sentence.events))
        if sound.issuperset(names):
            yield sentence.model_copy(update={"events": names})
