"""Which of the passages that answer a question are shown, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from math import log1p

from rivalbrief.classify.statements import StatedAmount, amounts_in
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Passage
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.questions.parse import ParsedQuestion
from rivalbrief.questions.search import Hit
from rivalbrief.research.shortlist import shortlist_stories
from rivalbrief.search.passages import Candidate, RivalText
from rivalbrief.text.sentences import Span
from rivalbrief.text.words import stems

MOST_PASSAGES = 12
MOST_OF_A_RIVAL = 6  # in an answer on one rival; half as many in an answer on several
PASSAGES_OF_A_STORY = 2
NEARLY = 0.8  # of the best passage's chance and relevance, from which a newer one answers as well
SAME_NEWS = timedelta(3)  # stories so close together are equally new
RETOLD = timedelta(14)  # for so long, a story's reports retell it, unless they give another sum


class CorrectedAmounts:
    """Finds the passages that give an amount which a later story corrected, and the correction of each."""

    def __init__(
        self, stories: Sequence[Event], rivals: Mapping[str, Competitor], sources: Mapping[str, Document]
    ) -> None:
        self._corrections: list[tuple[frozenset[StatedAmount], Event, Candidate]] = []
        for event in sorted(stories, key=lambda event: event.date, reverse=True):
            if event.novelty == "correction" and event.previous:
                old = frozenset(amount for amount in amounts_in(event.previous.headline) if amount.unit)
                # "$54 million, not $45 million" names the wrong amount, and leaves the story's others be.
                wrong = old & amounts_in(event.evidence[0].quote) or old
                self._corrections.append((wrong, event, _lead(event, rivals, sources)))

    def applied(self, hits: Sequence[Hit]) -> list[Hit]:
        """Return the hits, best first, with the correction in the place of any that gives a wrong amount."""
        kept: dict[tuple[str, str, Span], Hit] = {}
        for hit in hits:
            for candidate in self._in_place_of(hit.candidate):
                key = (candidate.competitor.name, candidate.document.id, candidate.span)
                kept.setdefault(key, hit._replace(candidate=candidate))
        return list(kept.values())

    def _in_place_of(self, candidate: Candidate) -> list[Candidate]:
        """Return what to show for a candidate.

        If only its title gives the wrong amount, it follows the correction, without that title.
        """
        published = candidate.document.published or date.max
        for wrong, event, correction in self._corrections:
            if candidate.competitor.name != event.competitor or candidate.is_note or published > event.date:
                continue
            if wrong & amounts_in(candidate.quote):
                return [correction]
            if wrong & amounts_in(candidate.title):
                if candidate.document.id == correction.document.id:
                    return [replace(candidate, span=correction.span), candidate]
                return [correction, replace(candidate, title="")]
        return [candidate]


def _lead(event: Event, rivals: Mapping[str, Competitor], sources: Mapping[str, Document]) -> Candidate:
    """Return the quote that leads an event, as a candidate."""
    lead = event.evidence[0]
    text = RivalText(rivals[event.competitor], sources[lead.document])
    return Candidate(text, (lead.start, lead.end), lead.title)


def top_stories(
    question: ParsedQuestion,
    stories: Sequence[Event],
    rivals: Mapping[str, Competitor],
    sources: Mapping[str, Document],
) -> tuple[list[Candidate], list[Passage]]:
    """Return the lead quote of every story in the window, as candidates and as passages, best first.

    If the question names no period, a story's score halves with each quarter of age. A corrected event gives
    way to its correction. A story ranks by its best event, and is told by its newest.
    """
    events = [event for event in stories if event.date in question.window and not event.is_minor]
    corrected = {event.previous.id for event in events if event.novelty == "correction" and event.previous}
    events = [event for event in events if event.id not in corrected]
    newest = max((event.date for event in events), default=question.window.end)
    half_life = timedelta.max if question.dated else timedelta(90)
    events.sort(key=lambda event: event.score / 2 ** ((newest - event.date) / half_life), reverse=True)
    candidates, passages = [], []
    by_date = sorted(events, key=lambda event: (event.date, event.score))
    newest_of_story = {event.story or event.id: event for event in by_date}
    for story in dict.fromkeys(event.story or event.id for event in events):
        event = newest_of_story[story]
        lead, *others = event.evidence
        candidate = _lead(event, rivals, sources)
        also = tuple(dict.fromkeys(other.url for other in others if other.url != lead.url))
        candidates.append(candidate)
        passages.append(candidate.passage().model_copy(update={"statement": event.headline, "also": also}))
    return candidates, passages


def by_story(question: ParsedQuestion, hits: Sequence[Hit], embedder: Embedder | None) -> Iterator[Passage]:
    """Yield the passages to show: those of each story's best article, and those of notes.

    The newest of those that answer about as well as any comes first, and then the best.
    """
    articles: dict[Competitor, dict[str, Hit]] = defaultdict(dict)
    for hit in reversed(hits):
        if hit.relevance:
            articles[hit.candidate.competitor][hit.candidate.document.id] = hit
    scores = {hit: hit.chance for hit in hits if not hit.relevance}
    passages_of = {hit: [hit.candidate.passage()] for hit in scores}
    for competitor, best in articles.items():
        assessments = {name: hit.relevance for name, hit in best.items() if hit.relevance}
        documents = [hit.candidate.document for hit in best.values()]
        for story in shortlist_stories(competitor, documents, assessments, embedder, len(documents)).stories:
            reports = sorted((best[article.id] for article in story.articles), key=_merit, reverse=True)
            reports = _newest_first(question, reports, _moves_story_on)
            prominence = 1 if question.specifics else story.weight * log1p(len(story.articles))
            passages_of[reports[0]] = _story_passages(reports, hits, fuller=len(articles) == 1)
            scores[reports[0]] = _merit(reports[0]) * prominence
    shown = set()
    for lead in _newest_first(question, sorted(scores, key=scores.__getitem__, reverse=True)):
        passages = passages_of[lead]
        yield from (passage for passage in passages if passage.quote not in shown)
        shown |= {passage.quote for passage in passages}


def _newest_first(
    question: ParsedQuestion, ranked: list[Hit], adds_to: Callable[[Hit, Hit], bool] | None = None
) -> list[Hit]:
    """Put in front the best of the newest hits that answer nearly as well as the first.

    Later comment on old news is no newer fact, so the hit must be as likely to report a development.
    `adds_to` may narrow the choice. A question on one period keeps its order.
    """
    if not ranked or question.period or _day(ranked[0]) == date.min:
        return ranked
    first = ranked[0]
    as_good = [
        hit
        for hit in ranked
        if hit.chance >= NEARLY * first.chance
        and not (
            hit.relevance
            and first.relevance
            and hit.relevance.probability < NEARLY * first.relevance.probability
        )
        and (hit is first or not adds_to or adds_to(hit, first))
    ]
    newest = max(map(_day, as_good))
    lead = next(hit for hit in as_good if newest - _day(hit) <= SAME_NEWS)
    return [lead, *(hit for hit in ranked if hit is not lead)]


def _moves_story_on(later: Hit, first: Hit) -> bool:
    """Return whether a report comes long after a story's first, or replaces one of its sums."""
    new, old = (amounts_in(hit.candidate.quote) for hit in (later, first))
    units = {amount.unit for amount in old - new if amount.unit}
    return _day(later) - _day(first) > RETOLD or any(amount.unit in units for amount in new - old)


def _day(hit: Hit) -> date:
    return hit.candidate.document.published or date.min


def _story_passages(reports: Sequence[Hit], hits: Sequence[Hit], fuller: bool) -> list[Passage]:
    """Return the best report's passages and, for a `fuller` answer, the other report that adds most."""
    lead, *others = reports
    chosen = [hit.candidate for hit in hits if hit.candidate.text is lead.candidate.text]
    chosen = sorted(chosen[:PASSAGES_OF_A_STORY], key=lambda candidate: candidate.span)
    said = {stem for candidate in chosen for stem in stems(candidate.context)}
    added = {hit.candidate: len(set(stems(hit.candidate.context)) - said) * hit.chance**4 for hit in others}
    if fuller and any(added.values()):
        chosen.append(max(added, key=added.__getitem__))
    quoted = {candidate.document.url for candidate in chosen}
    other_urls = dict.fromkeys(hit.candidate.document.url for hit in others)
    also = tuple(url for url in other_urls if url not in quoted)
    first, *rest = (candidate.passage() for candidate in chosen)
    return [first.model_copy(update={"also": also}), *rest]


def _merit(hit: Hit) -> float:
    """Score a hit so that the report of a development comes before a comment on it."""
    return hit.chance * (1 + (hit.relevance.probability if hit.relevance else 0) / 4)


def fitting(passages: Sequence[Passage]) -> list[Passage]:
    """Return the passages that fit in an answer: every rival's first few, so none crowds out the rest."""
    taken: Counter[str] = Counter()
    ranks = []
    for passage in passages:
        taken[passage.competitor] += 1
        ranks.append(taken[passage.competitor])
    most = MOST_OF_A_RIVAL if len(taken) == 1 else MOST_OF_A_RIVAL // 2
    kept = sorted((index for index, rank in enumerate(ranks) if rank <= most), key=ranks.__getitem__)
    return [passages[index] for index in sorted(kept[:MOST_PASSAGES])]


def spread_over_rivals(hits: Sequence[Hit]) -> list[Candidate]:
    """Order candidates for a model to read: by their chance, lowered for a rival's later ones."""
    taken: Counter[str] = Counter()
    scored = []
    for hit in hits:
        rival = hit.candidate.competitor.name
        taken[rival] += 1
        scored.append((hit.chance / taken[rival] ** 0.5, hit.candidate))
    return [candidate for _, candidate in sorted(scored, key=lambda pair: -pair[0])]
