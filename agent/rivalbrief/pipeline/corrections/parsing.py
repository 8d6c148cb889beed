"""Turns the words of an edit into corrections, and refuses those that cannot be meant."""

from collections.abc import Sequence
from datetime import date
from typing import get_args

from rivalbrief.domain.errors import EditConflict, InputError
from rivalbrief.domain.news import Event, EventType
from rivalbrief.domain.report import Report, Tip
from rivalbrief.domain.state import Action, Correction
from rivalbrief.domain.unwatched import MarketStory, Suggestion
from rivalbrief.pipeline.corrections.applying import apply_corrections, same_story_elsewhere
from rivalbrief.store.corrections import in_force, not_undone
from rivalbrief.text.markup import in_paragraphs, one_line

Line = Event | Tip | Suggestion | MarketStory

SHORTEST_ID = 4
LONGEST_HEADLINE, LONGEST_NOTE, LONGEST_INTRO = 300, 600, 2_000  # characters


class Parser:
    """Reads edits of one weekly brief or recap, given its report before corrections and the log so far."""

    def __init__(self, report: Report, log: Sequence[Correction]) -> None:
        period = report.recap.period if report.recap else ""
        self._report, self._as_of = report, report.as_of
        self._name = period or str(report.as_of)
        self._title = f"{'recap' if period else 'brief'} of {self._name}"
        self._log = [edit for edit in log if edit.recap == period]
        self._corrections = in_force(log, period)
        self.corrected = apply_corrections(report, self._corrections)
        self._muted = {move.event.id: move.event for move in self.corrected.report.muted}
        self._remaining = {event.id: event for event in self.corrected.report.events} | self._muted

    def parse(self, action: Action, words: Sequence[str], seen: str | None) -> list[Correction]:
        """Return the corrections that an edit other than `add` asks for. Raises `InputError`.

        Raises `EditConflict` if `seen` is given, and is not the text that the edit would replace.
        """
        match action:
            case "undo":
                return self._undo(words)
            case "drop":
                moves = {move.id: move for move in map(self._find, words)}
                return [correction for move in moves.values() for correction in self._drop(move)]
            case "restore":
                return [self._restore(self._find(words[0]))]
            case "merge":
                return self._merge(self._find_event(words[0]), self._find_event(words[1]))
            case "order":
                top = tuple(dict.fromkeys(self._remaining_event(word).id for word in words))
                _check_seen(seen, " ".join(self.corrected.report.top), " ".join(top), "the order")
                return [Correction(brief=self._as_of, action=action, top=top)] if top else []
            case "intro":
                text = _within(in_paragraphs(words[0]), LONGEST_INTRO, "intro")
                _check_seen(seen, self.corrected.report.intro, text, "the intro")
                return [Correction(brief=self._as_of, action=action, text=text)]
        event = self._remaining_event(words[0])
        details = _details(action, words, self._remaining[event.id], seen)
        return [correction_of(event, self._as_of, action, **details)]

    def _undo(self, keys: Sequence[str]) -> list[Correction]:
        """Return the corrections that undo those with these keys or, without keys, the brief's last one."""
        logged = {edit.key for edit in self._log if edit.recap or edit.brief == self._as_of}
        standing = {edit.key: edit for edit in not_undone(self._log) if edit.key in logged}
        if unknown := set(keys) - logged:
            raise InputError(f"The {self._title} has no edit {min(unknown)!r} to undo.")
        keys = keys or [key for key, edit in standing.items() if edit.action != "undo"][-1:]
        if not keys:
            raise InputError(f"The {self._title} has no edit to undo.")
        return [
            Correction(brief=self._as_of, action="undo", id=standing[key].id, undoes=key)
            for key in dict.fromkeys(keys)
            if key in standing
        ]

    def _drop(self, move: Line) -> list[Correction]:
        if isinstance(move, Suggestion | MarketStory):
            is_dropped = move in self.corrected.dropped_lines
            return [] if is_dropped else [Correction(brief=self._as_of, action="drop", id=move.id)]
        if isinstance(move, Tip):
            is_dropped = move in self.corrected.dropped_tips
            return (
                []
                if is_dropped
                else [Correction(brief=self._as_of, action="drop", id=move.id, urls=(move.path,))]
            )
        if any(event.id == move.id for event in self.corrected.dropped):
            return []
        deal = same_story_elsewhere(self._remaining[self._checked(move).id], self._remaining.values())
        rivals = tuple(side.competitor for side in deal)
        urls = article_urls(self._remaining[move.id], *deal)
        return [correction_of(move, self._as_of, "drop", rivals=rivals, urls=urls)]

    def _restore(self, move: Line) -> Correction:
        if not isinstance(move, Event):
            return Correction(brief=self._as_of, action="restore", id=move.id)
        if move.id in self._muted:
            return correction_of(move, self._as_of, "add")
        # An edit that was undone already counts, so that two people may restore the same move.
        is_shown = move.id in self._remaining
        if not any(edit.is_undone_with(move.id) for edit in (self._log if is_shown else self._corrections)):
            hint = "" if is_shown else " It went with its deal: restore the id that was dropped."
            raise InputError(f"The move {move.id} has no edit of its own to undo.{hint}")
        return correction_of(move, self._as_of, "restore")

    def _merge(self, kept: Event, other: Event) -> list[Correction]:
        if any((made.id, made.into) == (other.id, kept.id) for made in self._corrections):
            return []
        if self._checked(kept) is self._checked(other):
            raise InputError("A move cannot be merged with itself. Give two ids.")
        return [correction_of(other, self._as_of, "merge", into=kept.id)]

    def _remaining_event(self, prefix: str) -> Event:
        return self._checked(self._find_event(prefix))

    def _checked(self, event: Event) -> Event:
        """Return the event, or raise `InputError` if it was dropped or merged."""
        if event.id not in self._remaining:
            raise InputError(
                f"The move {event.id} was dropped or merged into another. "
                f"To bring it back: rivalbrief edit {self._name} restore {event.id}"
            )
        return event

    def _find_event(self, prefix: str) -> Event:
        if not isinstance(found := self._find(prefix), Event):
            kind = "a tip" if isinstance(found, Tip) else "a line on an unwatched company"
            raise InputError(f"{found.id} is {kind}, which can only be dropped or restored.")
        return found

    def _find(self, prefix: str) -> Line:
        """Return the one event or other line whose id begins with `prefix`, or raise `InputError`."""
        report = self._report
        moves: list[Line] = [*report.events_and_muted, *report.tips, *report.unwatched_lines]
        found = [move for move in moves if len(prefix) >= SHORTEST_ID and move.id.startswith(prefix.lower())]
        if len(found) != 1:
            many = "more than one move" if found else "no move"
            raise InputError(
                f"{prefix!r} is the id of {many} in the {self._title}. "
                f"List them: rivalbrief edit {self._name}"
            )
        return found[0]


def correction_of(event: Event, as_of: date, action: Action, **details: object) -> Correction:
    """Build a correction of an event. `details` are the action's own fields."""
    about = event.model_dump(include={"id", "competitor", "headline"})
    return Correction.model_validate(
        {"brief": as_of, "action": action, **about, "urls": article_urls(event), **details}
    )


def article_urls(*events: Event) -> tuple[str, ...]:
    """Return the addresses of the events' articles, without repeats."""
    return tuple(dict.fromkeys(source.url for event in events for source in event.evidence))


def _details(action: Action, words: Sequence[str], event: Event, seen: str | None) -> dict[str, object]:
    """Return the fields of a correction that belong to its action. `event` is as it stands today."""
    match action:
        case "retype":
            if (new_type := words[1].lower()) not in get_args(EventType):
                raise InputError(f"{words[1]!r} is not a type. Use one of {', '.join(get_args(EventType))}.")
            _check_seen(seen, event.type, new_type, "this move's type")
            return {"type": new_type}
        case "reword":
            if not 0 < len(text := one_line(words[1])) <= LONGEST_HEADLINE:
                raise InputError(f"Give the new headline, in at most {LONGEST_HEADLINE} characters.")
            _check_seen(seen, event.headline, text, "this headline")
            return {"text": text}
        case "note":
            text = _within(one_line(words[1]), LONGEST_NOTE, "comment")
            _check_seen(seen, event.comment, text, "this comment")
            return {"text": text}
    return {}


def _within(text: str, limit: int, name: str) -> str:
    if len(text) > limit:
        raise InputError(f"The {name} has {len(text):,} characters. Shorten it to at most {limit:,}.")
    return text


def _check_seen(seen: str | None, current: str, wanted: str, what: str) -> None:
    """Raise `EditConflict` if the text is neither what the person saw nor what they want it to be."""
    if seen is not None and one_line(current) not in (one_line(seen), one_line(wanted)):
        raise EditConflict(f"Somebody else changed {what} meanwhile, so your change was not saved.", current)
