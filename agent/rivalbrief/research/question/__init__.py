"""Answers a question from stories, articles, notes, figures, prices and deals, in the sources' own words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from math import log1p

from rivalbrief.budget import CompetitorBudget
from rivalbrief.domain.errors import BudgetError, InputError, ServiceError
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.domain.scope import Audience, Competitor
from rivalbrief.research.question import records
from rivalbrief.research.question.answerer import research_answer
from rivalbrief.research.question.candidates import Candidate, Text, note_sentences
from rivalbrief.research.question.parse import Question, parse_question
from rivalbrief.research.question.search import Hit, QuestionSearch
from rivalbrief.research.services import Services
from rivalbrief.research.shortlist import shortlist_stories
from rivalbrief.research.state import ResearchState
from rivalbrief.research.told import told_events, with_sources

MOST_PASSAGES = 12
MOST_OF_A_RIVAL = 6  # where there is one; where there are several, half as many
PASSAGES_OF_A_STORY = 2


def answer_question(state: ResearchState, events: Sequence[Event] = ()) -> tuple[Answer, list[Document]]:
    """For `run --question`, whose research found these events."""
    services, assignment, competitor = state.services, state.assignment, state.competitor
    end = assignment.window.end
    today = end if end == date.today() else services.before
    question = parse_question(
        assignment.question,
        (),
        services.embedder,
        today=today,
        last_day=end,
        since=assignment.since,
        about=[competitor],
    )
    told = told_events(services, [competitor], question.window, assignment.audience)
    quoted = {each.document for event in events for each in event.quotes}
    stories = [*events, *(each for each in told if each.evidence[0].document not in quoted)]
    # The dossier's own research has searched its days already.
    live = question.kind == "results" or (question.dated and question.window.start < assignment.window.start)
    found = answer(
        services, question, assignment.audience, stories, state.search.documents, state.budget, live
    )
    state.problems += found[0].gaps
    state.remarks += found[0].warnings
    return found


def answer(
    services: Services,
    question: Question,
    audience: Audience,
    stories: Sequence[Event],
    documents: Mapping[str, Document],
    budget: CompetitorBudget,
    live: bool,
) -> tuple[Answer, list[Document]]:
    """The answer, and the documents that it quotes. `live` lets it search more than what is stored."""
    rivals = {each.name: each for each in question.named or services.competitors}
    stories, sources = with_sources(services.workspace.output, stories, documents)
    known = [
        Text(rivals[event.competitor], sources[each.document]) for event in stories for each in event.quotes
    ]
    known += [Text(question.named[0], each) for each in documents.values() if len(question.named) == 1]
    search = QuestionSearch(services, question, audience, known, budget, live)
    if question.kind == "anything":
        candidates, passages = _top_stories(question, stories, rivals, sources)
    elif question.kind == "notes" and not question.specifics:
        candidates = note_sentences(search.notes)
        passages = [each.passage() for each in candidates]
    else:
        hits = search.hits(question)
        candidates = [each.candidate for each in _spread(hits)]
        passages = list(_by_story(question, [each for each in hits if each.chance > 0.5], services))
    result = _with_records(question, passages, services, live)
    seen = list(candidates)

    def again(query: str) -> list[Candidate]:
        end = question.window.end
        reworded = parse_question(query, (), services.embedder, today=end, last_day=end, about=question.named)
        found = [each.candidate for each in _spread(search.hits(replace(reworded, window=question.window)))]
        seen.extend(found)
        return found

    if model := services.metered(budget):
        try:
            result = research_answer(result, candidates, again, model, services.verifier)
        except (ServiceError, BudgetError) as error:
            search.gaps.append(f"The model gave no answer, so the best passages are shown: {error}")
    redact = services.workspace.redact
    changes = {
        "searched": (*search.searched(), *result.searched),
        "gaps": tuple(map(redact, dict.fromkeys([*result.gaps, *search.gaps]))),
        "warnings": tuple(map(redact, [*result.warnings, *search.warnings])),
    }
    cited = {each.document for each in result.passages}
    quoted = {each.text.document.id: each.text.document for each in seen}
    return result.model_copy(update=changes), [document for name, document in quoted.items() if name in cited]


def _with_records(question: Question, matching: Sequence[Passage], services: Services, live: bool) -> Answer:
    competitors, gaps = question.named or services.competitors, []
    try:
        prices, changes = records.prices(question, competitors, services.workspace)
    except InputError as error:
        prices, changes, gaps = [], [], [str(error)]
    filed = {}
    for competitor in question.named if live and question.kind == "results" else ():
        if not services.market.figures(competitor, before=services.before):
            try:
                filed[competitor] = services.sources.revenue(competitor, services.before)
            except ServiceError as error:
                gaps.append(f"The filings of {competitor.name} were not read: {error}")
    passages = _fitting(matching)
    looked = {"pricing": "stored prices", "deals": "CRM exports"}.get(question.type)
    return Answer(
        question=question.text,
        competitors=tuple(each.name for each in question.named),
        since=question.window.start if question.dated else None,
        until=question.window.end,
        passages=tuple(passages),
        more=len(matching) - len(passages),
        figures=tuple(records.figures(question, competitors, services.market, services.before, filed)),
        prices=tuple(prices),
        price_changes=tuple(changes),
        deals=records.deals(question, competitors, services.notes),
        searched=tuple(filter(None, [*services.market.files, looked])),
        gaps=tuple(gaps),
    )


def _top_stories(
    question: Question,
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
    for event in {each.story or each.id: each for each in reversed(events)}.values():
        lead, *others = event.evidence
        candidate = Candidate(
            Text(rivals[event.competitor], sources[lead.document]), (lead.start, lead.end), lead.title
        )
        also = tuple(dict.fromkeys(each.url for each in others if each.url != lead.url))
        candidates.append(candidate)
        passages.append(candidate.passage().model_copy(update={"statement": event.headline, "also": also}))
    return candidates[::-1], passages[::-1]


def _by_story(question: Question, hits: Sequence[Hit], services: Services) -> Iterator[Passage]:
    """The best article of each story with its best passages, and each passage of a note."""
    articles: dict[Competitor, dict[str, Hit]] = defaultdict(dict)
    for hit in reversed(hits):
        if hit.relevance:
            articles[hit.candidate.text.competitor][hit.candidate.text.document.id] = hit
    ranked = [(hit.chance, [hit.candidate.passage()]) for hit in hits if not hit.relevance]
    for competitor, best in articles.items():
        assessments = {name: hit.relevance for name, hit in best.items() if hit.relevance}
        documents = [hit.candidate.text.document for hit in best.values()]
        for story in shortlist_stories(
            competitor, documents, assessments, services.embedder, len(documents)
        ).stories:
            lead = max((best[each.id] for each in story.articles), key=_merit)
            own = [hit.candidate for hit in hits if hit.candidate.text is lead.candidate.text][
                :PASSAGES_OF_A_STORY
            ]
            first, *rest = (each.passage() for each in sorted(own, key=lambda each: each.span))
            also = tuple(dict.fromkeys(each.url for each in story.articles if each.url != first.url))
            prominence = 1 if question.specifics else story.weight * log1p(len(story.articles))
            ranked.append((_merit(lead) * prominence, [first.model_copy(update={"also": also}), *rest]))
    shown = set()
    for _, passages in sorted(ranked, key=lambda each: -each[0]):
        yield from (each for each in passages if each.quote not in shown)
        shown |= {each.quote for each in passages}


def _merit(hit: Hit) -> float:
    """Of two that answer, the report of a development comes before a comment on it."""
    return hit.chance * (1 + (hit.relevance.probability if hit.relevance else 0) / 4)


def _fitting(passages: Sequence[Passage]) -> list[Passage]:
    """Every rival's first few, so that the one most written about leaves room for the others."""
    taken: Counter[str] = Counter()
    places = []
    for passage in passages:
        taken[passage.competitor] += 1
        places.append(taken[passage.competitor])
    most = MOST_OF_A_RIVAL if len(taken) == 1 else MOST_OF_A_RIVAL // 2
    kept = sorted((at for at, place in enumerate(places) if place <= most), key=places.__getitem__)
    return [passages[at] for at in sorted(kept[:MOST_PASSAGES])]


def _spread(hits: Sequence[Hit]) -> list[Hit]:
    """For a model to read: those that code would show first, and among them every rival's best."""
    taken: Counter[str] = Counter()
    places = {}
    for hit in hits:
        taken[hit.candidate.text.competitor.name] += 1
        places[id(hit)] = taken[hit.candidate.text.competitor.name]
    return sorted(hits, key=lambda each: -each.chance / places[id(each)] ** 0.5)
