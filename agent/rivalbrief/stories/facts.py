"""One story's findings as one event: which leads, which add a fact, and which only say it again."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from rivalbrief.classify.same_story import SameStory, new_turn
from rivalbrief.classify.statements import dates_in, unmatched
from rivalbrief.domain.news import Event, EventType, Fact
from rivalbrief.domain.scope import Competitor
from rivalbrief.stories.candidates import Candidate
from rivalbrief.stories.clustering import SAME, centrality
from rivalbrief.stories.novelty import PROGRESS, TURN
from rivalbrief.stories.outlets import count_outlets
from rivalbrief.text.articles import headline_of, without_tickers

MOST_FACTS = 5  # from other outlets' main findings, which past this are still cited and quoted
LONGEST_HEADLINE = 200  # characters; a longer one is a quote that stands in for it
EACH_DAY = 0.96  # of its merit that a report keeps for each day after the first
FEW = 4  # reports; in a larger story, one that tells a later turn does not take the lead


def merged(competitor: Competitor, story: Sequence[Candidate], model: SameStory) -> Event:
    """The leading finding, with the further facts, citing each article once."""
    best, *rest = _best_first(story, model)
    lead = next((each for each in rest if len(story) <= FEW and _overtakes(each, best)), best)
    rest = [each for each in (best, *rest) if each is not lead]
    told, evidence, facts = [lead], list(lead.event.evidence), []
    cited = {lead.evidence.url}
    details = [detail for each in (lead, *rest) for detail in each.details]
    for each in (*rest, *details):
        room = (
            len(facts) < MOST_FACTS
            or (each.evidence.url in cited and each not in details)
            or each.article.change
        )
        if room and (wording := each.event.headline if each is best else _addition(each, told, model)):
            told.append(each)
            facts.append(_fact(competitor, each, wording))
        if each.evidence.url not in cited:
            evidence.append(each.evidence)
            cited.add(each.evidence.url)
    articles = [article for each in story for article in (each.article, *each.unread)]
    found = {
        "headline": _clean(lead.event.headline, lead, competitor),
        "type": _voted_type(lead, [each for each in rest if each not in told]),
        "evidence": tuple(evidence),
        "facts": tuple(facts),
        "weight": _weight(story),
        "outlets": count_outlets(competitor, articles),
        "official": any(each.statement.own for each in story),
    }
    return lead.event.model_copy(update=found)


def _best_first(story: Sequence[Candidate], model: SameStory) -> list[Candidate]:
    """The first days' reports tell the news, and later ones its aftermath."""
    central = dict(zip(story, centrality([each.statement for each in story], model), strict=True))
    first = min(each.event.date for each in story)

    def rank(each: Candidate) -> float:
        return round(_merit(each) * (1 + central[each]) * EACH_DAY ** (each.event.date - first).days, 6)

    return sorted(story, key=rank, reverse=True)


def _merit(candidate: Candidate) -> float:
    """The weightiest and likeliest leads. The rival's own word, and a headline with the sum, go first."""
    event, statement = candidate.event, candidate.statement
    factors = (
        (1.4, statement.own),
        (1.03, any(each.is_money for each in statement.key_amounts)),
        (0.6, event.stage == "rumoured"),
        (0.7, event.type == "other"),
        (0.8, len(event.headline) > LONGEST_HEADLINE),
    )
    merit = candidate.probability * candidate.weight
    for factor, applies in factors:
        merit *= factor if applies else 1
    return merit


def _overtakes(other: Candidate, lead: Candidate) -> bool:
    """Whether it is how the story ended, as "calls off" is. One with figures of its own is a detail."""
    if other.event.date < lead.event.date or other.article is lead.article or other.event.stage == "rumoured":
        return False
    if other.weight < lead.weight - 0.6 or unmatched(other.amounts, lead.amounts):
        return False
    closes = other.event.type == "acquisition" and PROGRESS[other.event.stage] > PROGRESS[lead.event.stage]
    forward, backward = new_turn(lead.statement, other.statement), new_turn(other.statement, lead.statement)
    return closes or other.event.stage == "denied" or forward > max(TURN, backward)


def _addition(candidate: Candidate, told: Sequence[Candidate], model: SameStory) -> str:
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
        or unmatched(statement.key_amounts, known)
        or statement.key_names.difference(*(each.context for each in earlier))
        or any(each.article is candidate.article and each.evidence.quote != quote for each in told)
        or all(model.same(each, statement) < SAME / 2 or new_turn(each, statement) > TURN for each in earlier)
    ):
        return event.headline
    if dates := candidate.later_dates.difference(*(each.later_dates for each in told)):
        return event.headline if dates <= dates_in(event.headline) else quote
    return quote if sums else ""


def _fact(competitor: Competitor, candidate: Candidate, wording: str) -> Fact:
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


def _voted_type(lead: Candidate, retellings: Sequence[Candidate]) -> EventType:
    """The lead wins a tie, and "other" is half a vote."""
    if lead.article.change:
        return lead.event.type
    votes: Counter[EventType] = Counter()
    for each in (lead, *retellings):
        votes[each.event.type] += 1 if each.event.type == "other" else 2
    return votes.most_common(1)[0][0]


def _weight(story: Sequence[Candidate]) -> float:
    """That of its three weightiest articles, less as far as the story is in doubt."""
    by_article = {each.article.id: each.weight for each in sorted(story, key=lambda each: each.weight)}
    weight = fmean(sorted(by_article.values())[-3:])
    return round(1 + (weight - 1) * max(each.probability for each in story), 2)


def _clean(headline: str, candidate: Candidate, competitor: Competitor) -> str:
    """Without wire labels, tickers and the publisher's name."""
    symbols = re.findall(r": ?([A-Z]{1,6})\b", candidate.evidence.quote)
    is_title = headline == " ".join(candidate.evidence.title.split())
    return without_tickers(headline_of(headline) if is_title else headline, [competitor.ticker, *symbols])
