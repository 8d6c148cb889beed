"""Scores weekly reports against labelled (company, article) pairs. docs/benchmarks.md defines the figures."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel

from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report

Story = tuple[str, str]
"""A competitor and the name of one of its stories."""


class Label(BaseModel, frozen=True):
    competitor: str
    url: str
    published: date
    relation: Literal["event", "minor", "mention", "namesake"]
    type: str | None = None
    story: str | None = None
    weight: int | None = None
    """3 for a top move, 2 for what an executive wants, 1 for small."""
    first_seen: str | None = None
    """Set where an earlier week already had the story."""

    @property
    def key(self) -> Story:
        return self.competitor, self.story or ""


class Tally:
    """Takes the reports oldest first."""

    def __init__(self, labels: Sequence[Label], articles: Iterable[Mapping[str, Any]]) -> None:
        self.errors: list[str] = []
        self._labels = labels
        self._texts = {
            article["url"].rstrip("/"): f"{article['title']} {article['text']}" for article in articles
        }
        self._count: Counter[str] = Counter()
        self._told: set[Story] = set()
        self._stories = {(x.competitor, x.url.rstrip("/")): x.key for x in labels if x.story}
        self._weights = {x.key: x.weight for x in labels if x.weight}
        self._leading: set[Story] = set()
        self._top: set[Story] = set()

    def add(self, report: Report) -> None:
        week = {(x.competitor, x.url.rstrip("/")): x for x in self._labels if x.published in report.window}
        due = {x.key for x in week.values() if x.story and not x.first_seen}
        found: set[Story] = set()
        noisy: set[Label] = set()
        for event in (event for competitor in report.competitors for event in competitor.events):
            self._count["events"] += 1
            self._check_quotes(event)
            cited = [
                week[key] for x in event.evidence if (key := (event.competitor, x.url.rstrip("/"))) in week
            ]
            if stories := [x for x in cited if x.story]:
                label = next((x for x in stories if x.key not in found), stories[0])
                self._check_story(event, label, due, found)
                found.add(label.key)
            elif not (minor := {x for x in cited if x.relation == "minor"}):
                self._mistake(cited[0].relation if cited else "unlabelled", event)
            elif not event.is_minor:
                noisy |= minor
                self._mistake("minor", event)
        self.errors += [f"{'missed':10} {name}: {story}" for name, story in due - found]
        self._count.update(due=len(due), found=len(due & found), noisy=len(noisy))
        self._count["minor articles"] += sum(x.relation == "minor" for x in week.values())
        self._told |= found
        self._leading |= self._led(report.events)
        self._top |= self._led(event for event in report.events if event.id in report.top)
        self._count["top moves"] += len(report.top)

    def figures(self) -> dict[str, float]:
        def share(part: str, *whole: str) -> float:
            return round(self._count[part] / max(1, sum(self._count[name] for name in whole)), 3)

        return {
            "events": self._count["events"],
            "precision": share("right", "right", "mention", "namesake", "unlabelled"),
            "recall": share("found", "due"),
            "duplicates": share("duplicate", "events"),
            "minor": share("noisy", "minor articles"),
            "typed": share("typed", "found"),
            "repeats": self._count["repeat"],
            "quotes": share("exact", "exact", "misquote"),
            "useful": round(len(self._leading) / max(1, self._count["events"]), 3),
            **(self._by_weight() if self._weights else {}),
        }

    def _by_weight(self) -> dict[str, float]:
        major, wanted = ({x for x, weight in self._weights.items() if weight >= least} for least in (3, 2))
        return {
            "major": round(len(major & self._leading) / max(1, len(major)), 3),
            "wanted": round(len(wanted & self._leading) / max(1, len(wanted)), 3),
            "top": round(len(major & self._top) / max(1, self._count["top moves"]), 3),
            "top_noise": self._count["top moves"] - len(self._top),
        }

    def _led(self, events: Iterable[Event]) -> set[Story]:
        """The stories that a reader gets: an event is judged by its first source, whose words are printed."""
        pairs = ((event.competitor, event.evidence[0].url.rstrip("/")) for event in events)
        return {self._stories[pair] for pair in pairs if pair in self._stories}

    def _check_story(self, event: Event, label: Label, due: set[Story], found: set[Story]) -> None:
        self._count["right"] += 1
        if label.key in found:
            self._mistake("duplicate", event)
            return
        if label.key in self._told and event.novelty == "new":
            self._mistake("repeat", event)
        self._count["typed"] += label.key in due and event.type == label.type

    def _check_quotes(self, event: Event) -> None:
        for evidence in event.evidence:
            quote = _letters(evidence.quote)
            if quote and quote in _letters(self._texts.get(evidence.url.rstrip("/"), "")):
                self._count["exact"] += 1
            else:
                self._mistake("misquote", event)

    def _mistake(self, kind: str, event: Event) -> None:
        self._count[kind] += 1
        self.errors.append(f"{kind:10} {event.competitor}: {event.headline[:100]}")


def _letters(text: str) -> str:
    """Without white space, punctuation and markup."""
    return re.sub(r"[\W_]+", "", re.sub(r"\]\(https?://[^)]*\)", "", html.unescape(text)))
