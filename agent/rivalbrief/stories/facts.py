"""Merges one story's findings into one event: picks the lead, and keeps the findings that add a fact."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from heapq import nlargest
from math import prod, sqrt
from statistics import fmean

from rivalbrief.classify.comparison import NO_PROGRESS, action_probabilities
from rivalbrief.classify.same_story import SameStory, new_turn
from rivalbrief.classify.statements import amounts_in, dates_in, unmatched
from rivalbrief.domain.news import Event, EventType, Evidence, Fact
from rivalbrief.domain.scope import Competitor
from rivalbrief.stories.candidates import StoryCandidate
from rivalbrief.stories.clustering import SAME, centrality
from rivalbrief.stories.novelty import PROGRESS, TURN
from rivalbrief.stories.ranking import count_outlets
from rivalbrief.text.names import words
from rivalbrief.text.sentences import headline_of, without_tickers
from rivalbrief.text.words import is_ordinary

FEW = 4  # articles; in a larger story, what one outlet alone adds in its own words is left out
MOST_FACTS = 4  # in the sources' own words; past this, articles are still cited and quoted
LONGEST_FACT = 240  # characters
LONG_HEADLINE = 120
REWORDED = 0.62  # the likeness of two headlines from which they say the same
REVERSAL, PREVIEW = "ended", "ahead"  # actions
DAILY_DECAY = 0.96  # the share of its merit that a report keeps for each day after the first


def merge_story(
    competitor: Competitor, story: Sequence[StoryCandidate], model: SameStory, order: Mapping[str, int]
) -> Event:
    """Build one event from a story's findings: the lead, its further facts, and each article cited once.

    `order` is the agent's place for each finding that it grouped, by id. Those come first.
    """
    ranked = _best_first(story, model)
    best, *rest = sorted(ranked, key=lambda candidate: order.get(candidate.event.id, len(order)))
    lead = best if best.event.id in order else _ending(best, rest) or best
    overtaken = {} if lead is best else {best: best.event.headline}
    rest = [candidate for candidate in (best, *rest) if candidate is not lead]
    if shorter := _shorter_telling(lead, rest, model):
        lead, rest = shorter, [lead, *(candidate for candidate in rest if candidate is not shorter)]
        overtaken.pop(shorter, None)
    kept_first = {*overtaken, *(candidate for candidate in rest if candidate.event.id in order)}
    facts = _further_facts(competitor, lead, rest, model, overtaken)
    other_sources: dict[str, Evidence] = {}
    for candidate in rest:
        if candidate.evidence.url != lead.evidence.url:
            other_sources.setdefault(candidate.evidence.url, candidate.evidence)
    articles = [article for candidate in story for article in (candidate.article, *candidate.unread)]
    may_be_minor = all(candidate.may_be_minor for candidate in story)
    repeats = [candidate for candidate in rest if candidate not in facts]
    found = {
        "headline": _clean(lead.event.headline, lead, competitor),
        "type": "other" if may_be_minor else _voted_type(lead, repeats),
        "evidence": (*lead.event.evidence, *other_sources.values()),
        "facts": tuple(
            _fact(competitor, candidate, facts[candidate])
            for candidate in _amounts_before_titles(lead, facts, kept_first)
        ),
        "weight": _weight(story),
        "outlets": count_outlets(competitor, articles),
        "official": any(candidate.statement.own for candidate in story),
    }
    return lead.event.model_copy(update=found)


def _best_first(story: Sequence[StoryCandidate], model: SameStory) -> list[StoryCandidate]:
    """Sort findings by weight, probability and centrality. Earlier reports win: later ones are aftermath."""
    if len(story) == 1:
        return list(story)
    central = dict(zip(story, centrality([candidate.statement for candidate in story], model), strict=True))
    crowded = len({candidate.article.id for candidate in story}) > FEW
    usual_type = Counter(candidate.event.type for candidate in story).most_common(1)[0][0]
    first = min(candidate.event.date for candidate in story)

    def merit(candidate: StoryCandidate) -> float:
        event, statement = candidate.event, candidate.statement
        factors = (
            (1.6, statement.own and event.type != "incident"),  # a status page plays an outage down
            (0.75, bool(candidate.article.change)),  # an announcement reads better than a page's difference
            (1.03, any(amount.is_money for amount in statement.key_amounts)),
            (0.6, event.stage == "rumoured"),
            (0.7, event.is_minor),
            (0.7, crowded and event.type != usual_type),
            (0.75, len(statement.headline) > LONG_HEADLINE),
        )
        value = candidate.probability * candidate.weight * (0.3 + central[candidate])
        if crowded:  # many outlets agree on what happened, and a side angle may sound weightier
            value *= (0.3 + central[candidate]) ** 2 / sqrt(candidate.weight)
        value *= DAILY_DECAY ** (event.date - first).days
        return round(value * prod(factor for factor, applies in factors if applies), 6)

    return sorted(story, key=merit, reverse=True)


def _ending(best: StoryCandidate, rest: Sequence[StoryCandidate]) -> StoryCandidate | None:
    """Find the report of how the story ended, if one should lead instead of `best`.

    In a large story, two later reports must give a reversal, or tell what `best` only previews.
    """
    if len(rest) < FEW:
        return next((candidate for candidate in rest if _overtakes(candidate, best)), None)
    later = [candidate for candidate in rest if candidate.event.date > best.event.date]
    reversals = [candidate for candidate in later if _tells(candidate, REVERSAL)]
    if len(reversals) > 1 and not _tells(best, REVERSAL):
        return reversals[0]
    outcomes = [
        candidate
        for candidate in later
        if not _tells(candidate, PREVIEW) and candidate.event.stage != "rumoured"
    ]
    return outcomes[0] if len(outcomes) > 1 and _tells(best, PREVIEW) else None


def _tells(candidate: StoryCandidate, action: str) -> bool:
    """Return whether a finding's headline probably reports this action."""
    return action_probabilities(candidate.statement.headline)[action] > TURN


def _shorter_telling(
    lead: StoryCandidate, rest: Sequence[StoryCandidate], model: SameStory
) -> StoryCandidate | None:
    """Find a model's short headline for the same news, if the lead has only a long quote for one."""
    if not lead.is_copied or len(lead.event.headline) <= LONG_HEADLINE:
        return None
    for candidate in rest:
        event = candidate.event
        is_short = not candidate.is_copied and len(event.headline) <= LONG_HEADLINE
        alike = (event.type, event.stage) == (lead.event.type, lead.event.stage)
        if is_short and alike and model.same(lead.statement, candidate.statement) >= SAME:
            return candidate
    return None


def _overtakes(other: StoryCandidate, lead: StoryCandidate) -> bool:
    """Return whether `other` ends the lead's story, as "calls off" does. One with new figures is a detail."""
    if other.event.date < lead.event.date or other.article is lead.article or other.event.stage == "rumoured":
        return False
    if other.weight < lead.weight - 0.6 or unmatched(other.amounts, lead.amounts):
        return False
    closes = other.event.type == "acquisition" and PROGRESS[other.event.stage] > PROGRESS[lead.event.stage]
    forward, backward = new_turn(lead.statement, other.statement), new_turn(other.statement, lead.statement)
    return closes or other.event.stage == "denied" or forward > max(TURN, backward)


def _further_facts(
    competitor: Competitor,
    lead: StoryCandidate,
    rest: Sequence[StoryCandidate],
    model: SameStory,
    facts: dict[StoryCandidate, str],
) -> dict[StoryCandidate, str]:
    """Add to `facts` each finding that brings something new, with the wording in which it does."""
    details = [detail for candidate in (lead, *rest) for detail in candidate.details]
    candidates = [*rest, *details]
    articles = len({candidate.article.id for candidate in (lead, *rest)})
    crowded = articles > FEW
    corroborated = _corroborated(candidates, articles)
    for candidate in candidates:
        if candidate in facts:
            continue
        included = [lead, *facts]
        wording = _addition(candidate, included, model)
        if not wording:
            continue
        told = [
            _clean(text, other, competitor) for other, text in {lead: lead.event.headline, **facts}.items()
        ]
        if _is_told(_clean(wording, candidate, competitor), told):
            wording = candidate.evidence.quote
            is_repeat = not wording or _is_told(_clean(wording, candidate, competitor), told)
            if is_repeat or not _quote_adds(candidate, included):
                continue
        if candidate.is_copied and not candidate.article.change:
            if len(facts) >= MOST_FACTS and (crowded or candidate not in rest):
                continue
            too_long = len(wording) > LONGEST_FACT
            if crowded and (too_long or _is_incidental(candidate, included, corroborated, model)):
                continue
        facts[candidate] = wording
    return facts


def _is_told(wording: str, told: Sequence[str]) -> bool:
    """Return whether a wording is one of the told ones, or a part of one, whatever its case and marks."""
    return any(f" {' '.join(words(wording))} " in f" {' '.join(words(text))} " for text in told)


def _quote_adds(candidate: StoryCandidate, included: Sequence[StoryCandidate]) -> bool:
    """Return whether a finding's quote has an amount, a date or a name that the included ones lack."""
    names = candidate.statement.names.difference(*(other.statement.context for other in included))
    known = frozenset().union(*(other.amounts for other in included))
    return bool(names or _new_dates(candidate, included) or unmatched(candidate.amounts, known))


def _new_dates(candidate: StoryCandidate, included: Sequence[StoryCandidate]) -> frozenset[int]:
    """Return a finding's later dates that none of the included findings gives."""
    return candidate.later_dates.difference(*(other.later_dates for other in included))


def _amounts_before_titles(
    lead: StoryCandidate, facts: Mapping[StoryCandidate, str], fixed: Collection[StoryCandidate]
) -> list[StoryCandidate]:
    """Order the facts so that one which only repeats its article's title follows all that add an amount.

    A title keeps its place if it is `fixed`, adds a sum or a percentage, or tells a new stage or a reversal.
    """
    titles, end = set(), 0
    for place, (candidate, wording) in enumerate(facts.items(), 1):
        added = unmatched(amounts_in(wording), lead.amounts)
        is_title = wording in " ".join(candidate.article.title.split()) and not candidate.article.change
        if is_title and not any(amount.unit for amount in added):
            reverses = _tells(candidate, REVERSAL)
            if not (candidate in fixed or reverses or candidate.event.stage != lead.event.stage):
                titles.add(candidate)
        elif added:
            end = place
    ordered = list(facts)
    return sorted(ordered[:end], key=lambda candidate: candidate in titles) + ordered[end:]


def _corroborated(candidates: Sequence[StoryCandidate], articles: int) -> set[Hashable]:
    """Return the specifics that enough of a story's articles share.

    One outlet is enough for a reversal, since without it the story would mislead.
    """
    by_article: dict[str, set[Hashable]] = defaultdict(set)
    for candidate in candidates:
        by_article[candidate.article.id] |= _specifics(candidate)
    counts = Counter(specific for specifics in by_article.values() for specific in specifics)
    return {REVERSAL, *(specific for specific, count in counts.items() if count > max(1, articles / 20))}


def _is_incidental(
    candidate: StoryCandidate,
    included: Sequence[StoryCandidate],
    corroborated: set[Hashable],
    model: SameStory,
) -> bool:
    """Return whether few outlets have what a finding adds, or it only rewords a headline with a new name."""
    new = _specifics(candidate).difference(*map(_specifics, included)) & corroborated
    ours, *theirs = model.headline_vectors([finding.statement for finding in (candidate, *included)])
    is_rewording = any(ours @ vector > REWORDED for vector in theirs)
    adds_only_words = REVERSAL not in new and all(isinstance(specific, str) for specific in new)
    return not new or (is_rewording and adds_only_words)


def _specifics(candidate: StoryCandidate) -> set[Hashable]:
    """Return a finding's sums, dates, coined names and action: what other outlets can be seen to share."""
    actions = action_probabilities(candidate.statement.headline)
    return {
        *(amount for amount in candidate.amounts if amount.unit),
        *candidate.later_dates,
        *(name for name in candidate.statement.key_names if not is_ordinary(name)),
        *(action for action in actions if actions[action] > TURN and action not in NO_PROGRESS),
    }


def _addition(candidate: StoryCandidate, included: Sequence[StoryCandidate], model: SameStory) -> str:
    """Return the wording in which a finding brings a new amount, party, date or action, or "" if none."""
    statement, event, quote = candidate.statement, candidate.event, candidate.evidence.quote
    if any(event.headline == other.event.headline and quote == other.evidence.quote for other in included):
        return ""
    known = frozenset().union(*(other.amounts for other in included))
    earlier = [other.statement for other in included]
    sums = any(amount.unit for amount in unmatched(candidate.amounts, known))
    if statement.english != earlier[0].english and not sums:
        return ""  # every word of a translation would seem new
    if not sums and _retells_figures(candidate, included):
        return ""
    outweighs_lead = candidate.weight > included[0].weight + 1
    has_new_amount = bool(unmatched(statement.key_amounts, known))
    has_new_name = bool(statement.key_names.difference(*(other.context for other in earlier)))
    if candidate.article.change or outweighs_lead or has_new_amount or has_new_name:
        return event.headline
    if any(other.article is candidate.article and other.evidence.quote != quote for other in included):
        return event.headline  # a further sentence of an article that is already quoted
    if all(model.same(other, statement) < SAME / 2 or new_turn(other, statement) > TURN for other in earlier):
        return event.headline
    if dates := _new_dates(candidate, included):
        return event.headline if dates <= dates_in(event.headline) else quote
    return quote if sums else ""


def _retells_figures(candidate: StoryCandidate, included: Sequence[StoryCandidate]) -> bool:
    """Return whether a quoted sentence gives sums that another article gave, and no new stage or date."""
    event, lead = candidate.event, included[0].event
    is_sentence = candidate.is_copied and event.headline not in candidate.article.title
    if (
        not is_sentence
        or candidate.article.change
        or event.stage != lead.stage
        or _tells(candidate, REVERSAL)
    ):
        return False
    sums = frozenset(amount for amount in candidate.amounts if amount.unit)
    others = (other.amounts for other in included if other.article is not candidate.article)
    is_retold = bool(sums) and not unmatched(sums, frozenset().union(*others))
    return is_retold and not _new_dates(candidate, included)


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


def _voted_type(lead: StoryCandidate, repeats: Sequence[StoryCandidate]) -> EventType:
    """Return the commonest type among a story's reports. The lead wins a tie, and "other" is half a vote."""
    if lead.article.change:
        return lead.event.type
    votes: Counter[EventType] = Counter()
    for candidate in (lead, *repeats):
        votes[candidate.event.type] += 1 if candidate.event.type == "other" else 2
    return votes.most_common(1)[0][0]


def _weight(story: Sequence[StoryCandidate]) -> float:
    """Average the weights of a story's most important articles, less as far as they may not be news."""
    by_article = {
        candidate.article.id: candidate.weight
        for candidate in sorted(story, key=lambda candidate: candidate.weight)
    }
    sure = fmean(nlargest((len(by_article) + 1) // 2, (candidate.probability for candidate in story)))
    weight = fmean(nlargest(max(min(3, len(by_article)), len(by_article) // 4), by_article.values()))
    return round(1 + (weight - 1) * sure, 2)


def _clean(headline: str, candidate: StoryCandidate, competitor: Competitor) -> str:
    """Remove wire labels, tickers and the publisher's name from a headline."""
    symbols = re.findall(r": ?([A-Z]{1,6})\b", candidate.evidence.quote)
    is_title = headline == " ".join(candidate.evidence.title.split())
    if is_title:
        headline = headline_of(headline, "" if candidate.statement.own else candidate.evidence.url)
    return without_tickers(headline, [competitor.ticker, *symbols])
