"""Decides what a run's audience may see of the team's settings, reported events and corrections.

Material is public or the team's. An external run gets only what is public, so the code that researches and
writes has no need to ask who will read.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from rivalbrief.classify.product_features import FeatureMatcher
from rivalbrief.domain.comparison import Cell
from rivalbrief.domain.news import Event, Evidence
from rivalbrief.domain.scope import Audience
from rivalbrief.domain.state import Correction, Memory
from rivalbrief.sources.registry import Sources
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.notes import Notes
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import CompanySettings


def workspace_for(audience: Audience, workspace: Workspace) -> Workspace:
    """Return the workspace as an audience sees it. Outsiders get our name, but no profile or priorities.

    The muted kinds are left out of their reports too, but are not named there.
    """
    if audience == "internal":
        return workspace
    company = CompanySettings(**workspace.settings.company.model_dump(include={"name", "mute"}))
    return replace(workspace, settings=workspace.settings.model_copy(update={"company": company}))


def corrections_for(audience: Audience, corrections: Sequence[Correction]) -> Sequence[Correction]:
    """Return the corrections that apply to an audience's reports. Outsiders get none of the team's words."""
    if audience == "internal":
        return corrections
    return [correction for correction in corrections if correction.action not in ("reword", "note", "intro")]


def team_texts(workspace: Workspace, notes: Notes, sources: Sources) -> list[str]:
    """Return all that the team wrote: its profile, notes, deals, mail, chat, rewordings and comments."""
    company = workspace.settings.company
    return [
        f"We are {company.name}",
        company.profile,
        *company.priorities,
        *company.mute,
        *(feature for feature in company.features if not FeatureMatcher(feature, None).is_common),
        *notes.team_texts(),
        *sources.team_texts(),
        *(correction.text for correction in load_corrections(workspace.root)),
    ]


class Gate:
    """Passes what earlier runs stored on to a run. This one, the team's own, holds nothing back."""

    def events(self, events: Sequence[Event]) -> Sequence[Event]:
        """Return one competitor's reported events, as the audience may see them."""
        return events

    def memory(self, memory: Memory) -> Memory:
        """Return one competitor's memory, as the audience may see it."""
        return memory

    def cells(self, cells: Sequence[Cell]) -> Sequence[Cell]:
        """Return one company's kept cells of the feature comparison, as the audience may see them."""
        return cells


@dataclass(frozen=True)
class PublicGate(Gate):
    """The gate of an external run, which passes only what public sources said."""

    sources: Sources
    checked_headlines: Mapping[str, str]
    """The headline of each corrected event before the team reworded it, by the event's id."""

    @classmethod
    def open(cls, workspace: Workspace, sources: Sources) -> Self:
        """Build the gate on a workspace's corrections and open sources."""
        corrections = load_corrections(workspace.root)
        return cls(sources, {correction.id: correction.headline for correction in corrections})

    def events(self, events: Sequence[Event]) -> Sequence[Event]:
        """Return the events that neither quote the team's material nor follow an event that does.

        They come without the team's rewording, priorities and analysis.
        """
        hidden = {event.id for event in events if not all(map(self._is_public, event.quotes))}
        while followers := _followers(events, hidden) - hidden:
            hidden |= followers
        shown = [event for event in events if event.id not in hidden]
        headlines = {event.id: self._checked_headline(event) for event in shown}
        return tuple(_in_public_words(event, headlines) for event in shown)

    def memory(self, memory: Memory) -> Memory:
        """Return the memory's public events, and the days that they cover.

        If a public article's story is held back for its other sources, no day counts as covered, so that
        the story is researched again from the public ones.
        """
        events = self.events(memory.events)
        shown = {event.id for event in events}
        held_back = (event for event in memory.events if event.id not in shown)
        if any(self._is_public(evidence) for event in held_back for evidence in event.quotes):
            return Memory(events=tuple(events))
        return Memory(first_day=memory.first_day, resume=memory.resume, events=tuple(events))

    def cells(self, cells: Sequence[Cell]) -> Sequence[Cell]:
        """Return none of the kept cells, since they answer the team's features, often in its words."""
        return ()

    def _is_public(self, evidence: Evidence) -> bool:
        return evidence.is_public and not self.sources.keeps_internal(evidence)

    def _checked_headline(self, event: Event) -> str:
        """Return an event's headline before any rewording, or its quote if that headline is lost."""
        if "reworded" not in event.edits:
            return event.headline
        return self.checked_headlines.get(event.id) or event.evidence[0].quote


def _followers(events: Sequence[Event], ids: set[str]) -> set[str]:
    """Return the ids of the events that update or correct one of the events with these ids."""
    return {event.id for event in events if event.previous and event.previous.id in ids}


def _in_public_words(event: Event, headlines: Mapping[str, str]) -> Event:
    """Return an event with the given headlines, and without anything that the team or its profile added.

    A link to an earlier event that is not in `headlines` is cut, since it may repeat the team's words.
    """
    edits = tuple(edit for edit in event.edits if edit != "reworded")
    changes: dict[str, object] = {
        "headline": headlines[event.id],
        "edits": edits,
        "edited": bool(edits),
        "analysis": None,
        "priorities": (),
        "alerted": None,
    }
    if event.previous and event.previous.id in headlines:
        changes["previous"] = event.previous.model_copy(update={"headline": headlines[event.previous.id]})
    elif event.previous:
        changes |= {"previous": None, "novelty": "new"}
    return event.model_copy(update=changes)
