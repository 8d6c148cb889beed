"""One story's findings as one event: which leads, which add a fact, and which only say it again."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from heapq import nlargest
from math import prod
from statistics import fmean

from rivalbrief.classify.comparison import NO_STEP, deeds
from rivalbrief.classify.same_story import SameStory, new_turn
from rivalbrief.classify.statements import dates_in, unmatched
from rivalbrief.domain.news import Event, EventType, Fact
from rivalbrief.domain.scope import Competitor
from rivalbrief.stories.candidates import StoryCandidate
from rivalbrief.stories.clustering import SAME, centrality
from rivalbrief.stories.novelty import PROGRESS, TURN
from rivalbrief.stories.ranking import count_outlets
from rivalbrief.text.sentences import headline_of, without_tickers
from rivalbrief.text.words import is_ordinary

FEW = 4  # articles; in a larger story, what one outlet alone adds in its own words is colour
MOST_FACTS = 4  # in the sources' own words; past this, articles are still cited and quoted
LONGEST_FACT = 240  # characters
LONG_HEADLINE = 120
REWORDED = 0.62  # the likeness of two headlines from which they say the same
REVERSAL = "ended"  # the deed
EACH_DAY = 0.96  # of its merit that a report keeps for each day after the first


def merged(
    competitor: Competitor, story: Sequence[StoryCandidate], model: SameStory, order: Mapping[str, int]
) -> Event:
    """The leading finding, with the further facts, citing each article once.

    `order` is the agent's place for each finding that it grouped, by id. Those come first.
    """
    ranked = _best_first(story, model)
    best, *rest = sorted(ranked, key=lambda each: order.get(each.event.id, len(order)))
    lead = best if best.event.id in order else _ending(best, rest) or best
    rest = [each for each in (best, *rest) if each is not lead]
    facts = _further_facts(lead, rest, model, {} if lead is best else {best: best.event.headline})
    sources = {each.evidence.url: each.evidence for each in reversed(rest)}
    others = dict.fromkeys(sources[x.evidence.url] for x in rest if x.evidence.url != lead.evidence.url)
    found = {
        "headline": _clean(lead.event.headline, lead, competitor),
        "type": _voted_type(lead, [each for each in rest if each not in facts]),
        "evidence": (*lead.event.evidence, *others),
        "facts": tuple(_fact(competitor, each, wording) for each, wording in facts.items()),
        "weight": _weight(story),
        "outlets": count_outlets(competitor, [x for each in story for x in (each.article, *each.unread)]),
        "official": any(each.statement.own for each in story),
    }
    return lead.event.model_copy(update=found)


def _best_first(story: Sequence[StoryCandidate], model: SameStory) -> list[StoryCandidate]:
    """The weightiest, likeliest and most central. Early reports tell the news, later ones its aftermath."""
    if len(story) == 1:
        return list(story)
    central = dict(zip(story, centrality([each.statement for each in story], model), strict=True))
    first = min(each.event.date for each in story)

    def merit(each: StoryCandidate) -> float:
        event, statement = each.event, each.statement
        factors = (
            (1.6, statement.own),
            (1.03, any(amount.is_money for amount in statement.key_amounts)),
            (0.6, event.stage == "rumoured"),
            (0.7, event.type == "other"),
            (0.75, len(statement.headline) > LONG_HEADLINE),
        )
        value = each.probability * each.weight * (0.3 + central[each])
        value *= EACH_DAY ** (event.date - first).days
        return round(value * prod(factor for factor, applies in factors if applies), 6)

    return sorted(story, key=merit, reverse=True)


def _ending(best: StoryCandidate, rest: Sequence[StoryCandidate]) -> StoryCandidate | None:
    """The report of how the story ended. In a large story, only a reversal that two outlets tell later."""
    if len(rest) < FEW:
        return next((each for each in rest if _overtakes(each, best)), None)
    later = (each for each in rest if each.event.date > best.event.date)
    reversals = [each for each in later if deeds(each.statement.headline)[REVERSAL] > TURN]
    is_news = len(reversals) > 1 and deeds(best.statement.headline)[REVERSAL] < TURN
    return reversals[0] if is_news else None


def _overtakes(other: StoryCandidate, lead: StoryCandidate) -> bool:
    """Whether it is how the story ended, as "calls off" is. One with figures of its own is a detail."""
    if other.event.date < lead.event.date or other.article is lead.article or other.event.stage == "rumoured":
        return False
    if other.weight < lead.weight - 0.6 or unmatched(other.amounts, lead.amounts):
        return False
    closes = other.event.type == "acquisition" and PROGRESS[other.event.stage] > PROGRESS[lead.event.stage]
    forward, backward = new_turn(lead.statement, other.statement), new_turn(other.statement, lead.statement)
    return closes or other.event.stage == "denied" or forward > max(TURN, backward)


def _further_facts(
    lead: StoryCandidate, rest: Sequence[StoryCandidate], model: SameStory, facts: dict[StoryCandidate, str]
) -> dict[StoryCandidate, str]:
    """`facts`, and each finding that adds to them, with the words in which it does."""
    everything = [*rest, *(detail for each in (lead, *rest) for detail in each.details)]
    articles = len({each.article.id for each in (lead, *rest)})
    carried = Counter(mark for _, mark in {(x.article.id, mark) for x in everything for mark in _marks(x)})
    crowded = articles > FEW
    # One outlet is enough for a reversal, since without it the story would mislead.
    borne_out = {REVERSAL, *(mark for mark, count in carried.items() if count > max(1, articles / 20))}
    for each in everything:
        wording = "" if each in facts else _addition(each, [lead, *facts], model)
        if wording and each.is_copied and not each.article.change:
            if len(facts) >= MOST_FACTS and (crowded or each not in rest):
                continue
            if crowded and (
                len(wording) > LONGEST_FACT or _is_colour(each, [lead, *facts], borne_out, model)
            ):
                continue
        if wording:
            facts[each] = wording
    return facts


def _is_colour(
    candidate: StoryCandidate, told: Sequence[StoryCandidate], borne_out: set[Hashable], model: SameStory
) -> bool:
    """Whether few other outlets have what it adds, or it only rewords a headline with one more name."""
    new = _marks(candidate).difference(*map(_marks, told)) & borne_out
    ours, *theirs = model.headline_vectors([each.statement for each in (candidate, *told)])
    is_rewording = any(ours @ each > REWORDED for each in theirs)
    return not new or (is_rewording and REVERSAL not in new and all(isinstance(mark, str) for mark in new))


def _marks(candidate: StoryCandidate) -> set[Hashable]:
    """Its sums, dates, coined names and deed, by which other outlets can be seen to bear it out."""
    statement, likeliest = candidate.statement, deeds(candidate.statement.headline)
    return {
        *(each for each in candidate.amounts if each.unit),
        *candidate.later_dates,
        *(name for name in statement.key_names if not is_ordinary(name)),
        *(deed for deed, probability in likeliest.items() if probability > TURN and deed not in NO_STEP),
    }


def _addition(candidate: StoryCandidate, told: Sequence[StoryCandidate], model: SameStory) -> str:
    """The words in which it brings a new amount, party, date or deed. Empty if it brings none."""
    statement, event, quote = candidate.statement, candidate.event, candidate.evidence.quote
    if any(event.headline == each.event.headline and quote == each.evidence.quote for each in told):
        return ""
    known = frozenset().union(*(each.amounts for each in told))
    earlier = [each.statement for each in told]
    sums = any(each.unit for each in unmatched(candidate.amounts, known))
    if statement.english != earlier[0].english and not sums:
        return ""  # every word of a translation would seem new
    if (
        candidate.article.change
        or candidate.weight > told[0].weight + 1
        or unmatched(statement.key_amounts, known)
        or statement.key_names.difference(*(each.context for each in earlier))
        or any(each.article is candidate.article and each.evidence.quote != quote for each in told)
        or all(model.same(each, statement) < SAME / 2 or new_turn(each, statement) > TURN for each in earlier)
    ):
        return event.headline
    if dates := candidate.later_dates.difference(*(each.later_dates for each in told)):
        return event.headline if dates <= dates_in(event.headline) else quote
    return quote if sums else ""


def _fact(competitor: Competitor, candidate: StoryCandidate, wording: str) -> Fact:
    event = candidate.event
    # A headline that copies the title may have its figure there alone.
    evidence = event.evidence[-1] if wording == event.headline else event.evidence[0]
    return Fact(
        headline=_clean(wording, candidate, competitor),
        evidence=evidence,
        type=event.type,
        stage=event.stage,
        checks=event.checks,
    )


def _voted_type(lead: StoryCandidate, retellings: Sequence[StoryCandidate]) -> EventType:
    """The lead wins a tie, and "other" is half a vote."""
    if lead.article.change:
        return lead.event.type
    votes: Counter[EventType] = Counter()
    for each in (lead, *retellings):
        votes[each.event.type] += 1 if each.event.type == "other" else 2
    return votes.most_common(1)[0][0]


def _weight(story: Sequence[StoryCandidate]) -> float:
    """That of its weightier articles, less as far as its likelier ones are in doubt."""
    by_article = {each.article.id: each.weight for each in sorted(story, key=lambda each: each.weight)}
    sure = fmean(nlargest((len(by_article) + 1) // 2, (each.probability for each in story)))
    weight = fmean(nlargest(max(min(3, len(by_article)), len(by_article) // 4), by_article.values()))
    return round(1 + (weight - 1) * sure, 2)


def _clean(headline: str, candidate: StoryCandidate, competitor: Competitor) -> str:
    """Without wire labels, tickers and the publisher's name."""
    symbols = re.findall(r": ?([A-Z]{1,6})\b", candidate.evidence.quote)
    is_title = headline == " ".join(candidate.evidence.title.split())
    return without_tickers(headline_of(headline) if is_title else headline, [competitor.ticker, *symbols])
