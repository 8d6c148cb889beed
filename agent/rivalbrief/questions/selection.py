"""Which of the passages that answer a question are shown, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from math import log1p

from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Passage
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.questions.candidates import Candidate, Text
from rivalbrief.questions.parse import ParsedQuestion
from rivalbrief.questions.search import Hit
from rivalbrief.research.shortlist import shortlist_stories
from rivalbrief.text.words import stems

MOST_PASSAGES = 12
MOST_OF_A_RIVAL = 6  # where there is one; where there are several, half as many
PASSAGES_OF_A_STORY = 2


def top_stories(
    question: ParsedQuestion,
    stories: Sequence[Event],
    rivals: Mapping[str, Competitor],
    sources: Mapping[str, Document],
) -> tuple[list[Candidate], list[Passage]]:
    """The weightiest. If no period is named, a story's weight halves with each quarter of age."""
    events = [each for each in stories if each.date in question.window and each.type != "other"]
    newest = max((each.date for each in events), default=question.window.end)
    fading = timedelta.max if question.dated else timedelta(90)
    events.sort(key=lambda each: each.score / 2 ** ((newest - each.date) / fading), reverse=True)
    candidates, passages = [], []
    weightiest = {each.story or each.id: each for each in reversed(events)}
    for event in (each for each in events if weightiest[each.story or each.id] is each):
        lead, *others = event.evidence
        candidate = Candidate(
            Text(rivals[event.competitor], sources[lead.document]), (lead.start, lead.end), lead.title
        )
        also = tuple(dict.fromkeys(each.url for each in others if each.url != lead.url))
        candidates.append(candidate)
        passages.append(candidate.passage().model_copy(update={"statement": event.headline, "also": also}))
    return candidates, passages


def by_story(question: ParsedQuestion, hits: Sequence[Hit], embedder: Embedder | None) -> Iterator[Passage]:
    """The best article of each story with its best passages, and each passage of a note."""
    articles: dict[Competitor, dict[str, Hit]] = defaultdict(dict)
    for hit in reversed(hits):
        if hit.relevance:
            articles[hit.candidate.text.competitor][hit.candidate.text.document.id] = hit
    ranked = [(hit.chance, [hit.candidate.passage()]) for hit in hits if not hit.relevance]
    for competitor, best in articles.items():
        assessments = {name: hit.relevance for name, hit in best.items() if hit.relevance}
        documents = [hit.candidate.text.document for hit in best.values()]
        for story in shortlist_stories(competitor, documents, assessments, embedder, len(documents)).stories:
            reports = sorted((best[each.id] for each in story.articles), key=_merit, reverse=True)
            prominence = 1 if question.specifics else story.weight * log1p(len(story.articles))
            passages = _story_passages(reports, hits, fuller=len(articles) == 1)
            ranked.append((_merit(reports[0]) * prominence, passages))
    shown = set()
    for _, passages in sorted(ranked, key=lambda each: -each[0]):
        yield from (each for each in passages if each.quote not in shown)
        shown |= {each.quote for each in passages}


def _story_passages(reports: Sequence[Hit], hits: Sequence[Hit], fuller: bool) -> list[Passage]:
    """The best report's passages and, for a `fuller` answer, the other report that adds most to them."""
    lead, *others = reports
    own = [hit.candidate for hit in hits if hit.candidate.text is lead.candidate.text][:PASSAGES_OF_A_STORY]
    own.sort(key=lambda each: each.span)
    said = {stem for each in own for stem in stems(each.context)}
    added = {
        each.candidate: len(set(stems(each.candidate.context)) - said) * each.chance**4 for each in others
    }
    if fuller and any(added.values()):
        own.append(max(added, key=added.__getitem__))
    quoted = {each.text.document.url for each in own}
    also = dict.fromkeys(url for each in others if (url := each.candidate.text.document.url) not in quoted)
    first, *rest = (each.passage() for each in own)
    return [first.model_copy(update={"also": tuple(also)}), *rest]


def _merit(hit: Hit) -> float:
    """Of two that answer, the report of a development comes before a comment on it."""
    return hit.chance * (1 + (hit.relevance.probability if hit.relevance else 0) / 4)


def fitting(passages: Sequence[Passage]) -> list[Passage]:
    """Every rival's first few, so that the one most written about leaves room for the others."""
    taken: Counter[str] = Counter()
    places = []
    for passage in passages:
        taken[passage.competitor] += 1
        places.append(taken[passage.competitor])
    most = MOST_OF_A_RIVAL if len(taken) == 1 else MOST_OF_A_RIVAL // 2
    kept = sorted((at for at, place in enumerate(places) if place <= most), key=places.__getitem__)
    return [passages[at] for at in sorted(kept[:MOST_PASSAGES])]


def spread(hits: Sequence[Hit]) -> list[Hit]:
    """For a model to read: those that code would show first, and among them every rival's best."""
    taken: Counter[str] = Counter()
    places = {}
    for hit in hits:
        taken[hit.candidate.text.competitor.name] += 1
        places[id(hit)] = taken[hit.candidate.text.competitor.name]
    return sorted(hits, key=lambda each: -each.chance / places[id(each)] ** 0.5)
