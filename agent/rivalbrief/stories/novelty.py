"""What a finding adds to a story that earlier briefs told."""

from collections.abc import Sequence

from rivalbrief.classify.comparison import deeds
from rivalbrief.classify.same_story import SameStory, new_turn
from rivalbrief.classify.statements import StatedAmount, amounts_in, unmatched
from rivalbrief.domain.news import Event, Novelty, Stage
from rivalbrief.stories.candidates import StoryCandidate
from rivalbrief.stories.recall import Thread
from rivalbrief.text.hosts import host_of
from rivalbrief.text.words import holds

PROGRESS: dict[Stage, int] = {"rumoured": 0, "denied": 1, "announced": 2, "completed": 3}
TURN = 0.5  # the probability from which a report tells a new deed
REPEAT = 0.33  # that it is the same story and no new turn, from which it is not told again
SMALL = 1.6  # as a weight
COMPARABLE = 20  # times; a price per share is not a new value of the whole deal


def novelty(candidate: StoryCandidate, thread: Thread, model: SameStory) -> Novelty | None:
    """None if the finding only repeats what was told."""
    event, told = candidate.event, thread.events
    stages = [old.stage for old in told] + [fact.stage for old in told for fact in old.facts]
    if _changes_a_figure(candidate, told):
        return "correction" if _corrects(candidate) else "update"
    if event.stage == "denied" and "denied" not in stages:
        return "update" if stages[0] == "rumoured" else "correction"
    if (
        PROGRESS[event.stage] > max(PROGRESS[each] for each in stages)
        or all(_is_lesser(each, candidate) for each in told)
        or all(is_further_post(candidate, each) for each in told)
    ):
        return "update"
    # A report may have joined its story through others, or on the agent's word.
    same = min(
        thread.probability, 2 * max(model.same(each, candidate.statement) for each in thread.statements)
    )
    turn = min(new_turn(each, candidate.statement) for each in thread.statements)
    return None if turn < TURN and same * (1 - turn) >= REPEAT else "update"


def is_further_post(candidate: StoryCandidate, told: Event) -> bool:
    """Whether the rival's own site, which told that event, has posted again. It does not reprint itself."""
    new = candidate.evidence
    posts = [each for each in told.evidence if host_of(each.url) == host_of(new.url)]
    others = all(each.url != new.url and each.published != new.published for each in posts)
    return candidate.statement.own and bool(posts) and others


def _is_lesser(told: Event, candidate: StoryCandidate) -> bool:
    """A preview or a minor item never suppresses the announcement."""
    if deeds(told.headline)["ahead"] > TURN > deeds(candidate.statement.headline)["ahead"]:
        return True
    is_small = told.weight is not None and told.weight < SMALL and candidate.weight > told.weight + 1
    return is_small or (told.type == "other" and candidate.event.type != "other")


def _changes_a_figure(candidate: StoryCandidate, told: Sequence[Event]) -> bool:
    """Whether it gives the story's first sum, or another than was told. A stale rumour changes nothing."""
    event = candidate.event
    if event.stage == "rumoured" and told[0].stage != "rumoured":
        return False
    if event.type == "results" and not _corrects(candidate):
        return False  # each outlet picks its own figures from the same report
    headlines = [old.headline for old in told] + [fact.headline for old in told for fact in old.facts]
    known = amounts_in("\n".join([*headlines, *(each.quote for old in told for each in old.quotes)]))
    new = unmatched(candidate.statement.key_amounts, known)
    if any(each.is_money for each in new) and not any(each.is_money for each in known):
        return True
    sums = frozenset(each for each in candidate.amounts if each.unit)
    if len(unmatched(sums, known)) == len(sums) or _corrects(
        candidate
    ):  # beside a told sum, another is a detail
        new += unmatched(sums, known)
    return any(_comparable(one, other) for one in new for other in known)


def _corrects(candidate: StoryCandidate) -> bool:
    return holds(f"{candidate.evidence.title} {candidate.evidence.quote}", "corrections")


def _comparable(new: StatedAmount, old: StatedAmount) -> bool:
    return (
        new.unit == old.unit and abs(old.value) / COMPARABLE <= abs(new.value) <= abs(old.value) * COMPARABLE
    )
