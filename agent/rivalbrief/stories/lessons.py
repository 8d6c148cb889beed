"""Judges moves by what the team has taught: the kinds that it muted, and the moves that it corrected."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rivalbrief.classify.kinds import PLAINLY_SAME, SAME_KIND, described_by, likeness, nameless
from rivalbrief.domain.news import Event, EventType
from rivalbrief.domain.scope import Competitor
from rivalbrief.domain.state import Correction
from rivalbrief.models import Embedder
from rivalbrief.stories.ranking import score
from rivalbrief.stories.top import topics_touched

TEACHING = ("drop", "retype", "pin", "add")
NEWEST_LESSONS = 500
ENOUGH = 2  # drops that set a kind aside, or retypes that give it their type
# A move's weight is an estimate, and stories of weight 3 often get less. See docs/benchmarks.md.
NEVER_LOWERED = 2.5
NEVER_HIDDEN, NEVER_HIDDEN_IF_ROUTINE = 1.4, 2.0
TYPES_WITH_ROUTINE_KINDS = ("product", "expansion", "other")
FACTORS = {"lower": 0.3, "higher": 1.5}  # of a move's score
REMARKS = {"lower": "ranks lower", "higher": "ranks higher", "retype": "was retyped"}


@dataclass(frozen=True)
class Verdict:
    """What the team's lessons do to one move."""

    effect: Literal["set aside", "lower", "higher", "retype"]
    reason: str
    """In words for the team, naming the mute or the corrected moves. It is not for outsiders."""
    drops: tuple[str, ...] = ()
    """The ids of the dropped moves that set it aside. Empty for a mute."""
    type: EventType | None = None
    """The type that `retype` gives it."""

    def applied(self, event: Event, tier: int) -> Event:
        """Return a move that is not set aside, with its new score or type."""
        if self.type:
            return retyped(event, self.type, tier)
        return event.model_copy(update={"score": round(event.score * FACTORS[self.effect], 4)})

    def remark(self, event: Event) -> str:
        """Tell the team what became of a move that is not set aside, and why."""
        return f"“{event.headline}” {REMARKS[self.effect]} ({self.reason})."


def retyped(event: Event, new_type: EventType, tier: int) -> Event:
    """Return the event with another type, marked as retyped, and with the score that goes with it."""
    marked = event.model_copy(update={"edits": tuple(dict.fromkeys([*event.edits, "retyped"]))})
    changed = marked.model_copy(update={"type": new_type})
    # A stored report may have scored a major `other` as a minor one, which the mark makes of it.
    as_scored = marked if event.score < 1 else event
    rescored = event.score * score(changed, tier) / score(as_scored, tier)
    return changed.model_copy(update={"score": round(rescored, 4)})


def judge_moves(
    events: Sequence[Event],
    *,
    mute: Sequence[str] = (),
    corrections: Sequence[Correction] = (),
    competitors: Iterable[Competitor] = (),
    embedder: Embedder | None = None,
) -> dict[str, Verdict]:
    """Return a verdict, by id, on each event that is of a muted kind or like a move that the team corrected.

    It reads and changes nothing, so it can also tell what a mute would hide. `corrections` are those in
    force, oldest first, and `competitors` give the names to mask. An event that the team corrected itself
    gets no verdict. Raises `ServiceError` if an embeddings server fails.
    """
    rivals = {rival.name: rival for rival in competitors}

    def rival_of(move: Event | Correction) -> Competitor:
        return rivals.get(move.competitor) or Competitor(name=move.competitor)

    lessons = _lessons(corrections)
    corrected = {event_id for correction in corrections for event_id in (correction.id, correction.into)}
    events = [event for event in events if event.id not in corrected]
    mute = [phrase for phrase in mute if phrase.strip()]
    if not events or not (mute or lessons):
        return {}
    headlines = [nameless(event.headline, rival_of(event)) for event in events]
    examples = [nameless(lesson.headline, rival_of(lesson)) for lesson in lessons]
    rows = likeness(headlines, examples, embedder).tolist() if lessons else [[] for _ in events]
    verdicts = {}
    for event, headline, row in zip(events, headlines, rows, strict=True):
        alike = {lesson: value for lesson, value in zip(lessons, row, strict=True) if value >= SAME_KIND}
        muted, learned = _muted(event, headline, mute, embedder), _learned(event, alike)
        hiding = (verdict for verdict in (muted, learned) if verdict and verdict.effect == "set aside")
        if verdict := next(hiding, muted or learned):
            verdicts[event.id] = verdict
    return verdicts


def _lessons(corrections: Sequence[Correction]) -> list[Correction]:
    """Return the last drop, retype, pin or addition of each move, oldest first."""
    last: dict[str, Correction] = {}
    for correction in corrections:
        if correction.action in TEACHING and correction.headline:
            last.pop(correction.id, None)
            last[correction.id] = correction
    return list(last.values())[-NEWEST_LESSONS:]


def _is_spared(event: Event, weight: float) -> bool:
    """Return whether an event may have this weight or more, or follows up on what readers were told."""
    return event.weight is None or event.weight >= weight or event.previous is not None


def _may_hide(event: Event, by_kind: bool) -> bool:
    """Return whether an event is plainly light, given whether a lesson names its kind or only its topic.

    Launches and expansions have routine kinds, such as an SDK release or a new office. The kinds of other
    types, such as a partnership or an appointment, hold top moves too.
    """
    is_routine = by_kind and event.type in TYPES_WITH_ROUTINE_KINDS and event.outlets <= 1
    return not _is_spared(event, NEVER_HIDDEN_IF_ROUTINE if is_routine else NEVER_HIDDEN)


def _muted(event: Event, headline: str, mute: Sequence[str], embedder: Embedder | None) -> Verdict | None:
    """Judge against an event if a muted phrase names its type, or matches its nameless headline."""
    if not mute or _is_spared(event, NEVER_LOWERED):
        return None
    phrases = topics_touched(mute, [headline], {event.type})
    if embedder:
        phrases = tuple(dict.fromkeys([*phrases, *described_by(headline, mute, embedder)]))
    if not phrases:
        return None
    [alike] = likeness([headline], phrases, embedder)
    hides = _may_hide(event, by_kind=alike.max() >= SAME_KIND)
    return Verdict("set aside" if hides else "lower", f"you muted “{phrases[alike.argmax()]}”")


def _learned(event: Event, alike: dict[Correction, float]) -> Verdict | None:
    """Judge an event by the lessons that it is like, given oldest first with their likeness.

    A pin or an addition overrules the drops before it, so adding one move back brings back its kind.
    """
    wanted = None
    against: list[Correction] = []
    for lesson in alike:
        if lesson.action in ("pin", "add"):
            wanted, against = lesson, []
        elif lesson.action == "drop" or lesson.type == "other":
            against.append(lesson)
    # A price read from a watched page is dropped for being misread, which says nothing of the next one.
    is_price = event.type == "pricing" and event.is_page_change
    if _is_spared(event, NEVER_LOWERED) or event.priorities or is_price:
        against = []
    against.sort(key=lambda lesson: -alike[lesson])
    drops = [lesson for lesson in against if lesson.action == "drop"]
    if len(drops) >= ENOUGH and _may_hide(event, by_kind=True):
        return Verdict("set aside", _like(drops[:ENOUGH]), drops=tuple(drop.id for drop in drops))
    retypes = [lesson for lesson in alike if lesson.type and alike[lesson] >= PLAINLY_SAME][-ENOUGH:]
    if len(retypes) == ENOUGH and len({lesson.type for lesson in retypes}) == 1:
        new_type = retypes[0].type
        applies = bool(against) and not event.is_minor if new_type == "other" else new_type != event.type
        if applies:
            return Verdict("retype", _like(retypes), type=new_type)
    if against:
        return Verdict("lower", _like(against[:1]))
    return Verdict("higher", _like([wanted])) if wanted else None


def _like(lessons: Sequence[Correction]) -> str:
    """Word a reason such as: like what you dropped: “Acme hosts a webinar”."""
    verb = {"drop": "dropped", "retype": "retyped", "pin": "pinned", "add": "added"}[lessons[0].action]
    return f"like what you {verb}: " + " and ".join(f"“{lesson.headline}”" for lesson in lessons)
