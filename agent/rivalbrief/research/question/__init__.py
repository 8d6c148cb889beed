"""Answers `--question` from notes, export and news, in the sources' own words."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.market import Figure
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.research.state import ResearchState
from rivalbrief.search.keywords import coverage, stems, topic
from rivalbrief.text.articles import sentence_at
from rivalbrief.text.sentences import sentence_spans
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.subject import Subject

SENTENCE_LENGTHS = range(25, 700)
MOST_RANKED = 150
MOST_SHOWN = 12  # to a model
MOST_PASSAGES = 5
MOST_FIGURES = 4
RELEVANT = 0.3  # with no model to judge, a passage needs this score
SELF_CONTAINED = 0.1  # how far a passage moves up for naming the company, and again for giving a number


class Point(BaseModel):
    passage: int
    statement: str


class Points(BaseModel):
    points: list[Point]


def answer_question(state: ResearchState) -> tuple[Answer, list[Document]]:
    """The answer, and the documents that it quotes."""
    services, question = state.services, state.assignment.question
    notes = [
        Document(url=note.path, title=note.path, text=note.text, source="notes")
        for note in services.notes.about(state.competitor)
    ]
    documents = [*state.search.documents.values(), *notes]
    ranked = _ranked(state, [passage for document in documents for passage in _passages(document)])
    passages = [passage for score, passage in ranked if score >= RELEVANT][:MOST_PASSAGES]
    if state.model and ranked:
        try:
            passages = _chosen(state, [passage for _, passage in ranked[:MOST_SHOWN]])
        except (ServiceError, BudgetError) as error:
            state.problems.append(f"The model gave no answer, so the best passages are shown: {error}")
    sources = ", ".join(source.name for source in services.sources.news)
    searched = [
        f'{sources}, {state.assignment.window}: "{query}"' for query in dict.fromkeys(state.search.queries)
    ]
    searched += [note.url for note in notes] + list(services.market.files)
    answer = Answer(
        question=question, passages=tuple(passages), figures=_figures(state), searched=tuple(searched)
    )
    return answer, [
        document for document in documents if any(document.id == each.document for each in passages)
    ]


def _passages(document: Document) -> Iterator[Passage]:
    content = document.content
    flagged = find_instructions(content)
    title = "" if any(start < len(document.title) for start, _ in flagged) else document.title
    for start, end in sentence_spans(content):
        inside_flagged = any(start < stop and begin < end for begin, stop in flagged)
        is_file_name = document.source == "notes" and start < len(document.title)
        if end - start in SENTENCE_LENGTHS and not inside_flagged and not is_file_name:
            start = max(start, sentence_at(content, end - 1)[0])  # without a dateline
            where = {"document": document.id, "url": document.url, "title": title}
            yield Passage(
                quote=content[start:end], published=document.published, start=start, end=end, **where
            )


def _ranked(state: ResearchState, passages: Sequence[Passage]) -> list[tuple[float, Passage]]:
    """Keywords narrow the field; the ranker orders what is left."""
    question = state.assignment.question
    wanted = topic(question, state.competitor)
    distinct = {passage.quote: passage for passage in reversed(passages)}.values()
    likely = sorted(distinct, key=lambda each: (-coverage(wanted, each.quote), each.start))[:MOST_RANKED]
    scores = state.services.search.ranker.scores(state.competitor, question, [each.quote for each in likely])
    subject = Subject(state.competitor)

    def worth(scored: tuple[float, Passage]) -> float:
        score, quote = scored[0], scored[1].quote
        return round(score + SELF_CONTAINED * (subject.named_in(quote) + any(map(str.isdigit, quote))), 4)

    return sorted(zip(scores, likely, strict=True), key=worth, reverse=True)


def _chosen(state: ResearchState, passages: Sequence[Passage]) -> list[Passage]:
    """The passages that the model picks. A statement that fails its check gives way to the quote."""
    assert state.model
    lines = [
        f"{number}. ({each.published or 'team note'}) {each.quote}" for number, each in enumerate(passages, 1)
    ]
    question = "\n".join([f"Question about {state.competitor.name}: {state.assignment.question}", "", *lines])
    points = state.model.ask("answerer", question[: state.model.room], Points).points[:MOST_PASSAGES]
    stated = {
        passages[each.passage - 1]: each.statement for each in points if 1 <= each.passage <= len(passages)
    }
    pairs = [(statement, passage.quote) for passage, statement in stated.items()]
    verdicts = state.services.verifier.supports(
        pairs, [state.competitor.name, *state.competitor.aliases], state.model
    )
    return [
        passage.model_copy(update={"statement": statement}) if supported else passage
        for (passage, statement), supported in zip(stated.items(), verdicts, strict=True)
    ]


def _figures(state: ResearchState) -> tuple[Figure, ...]:
    """The newest figures of the most specific metric that the question names, in a year that it names."""
    asked = set(stems(state.assignment.question))
    figures = state.services.market.figures(state.competitor, before=state.services.before)
    named = {
        each.metric: words for each in figures if (words := _metric_words(each.metric)) and words <= asked
    }
    fitting = [each for each in figures if each.metric in named]
    fitting = [each for each in fitting if not any(named[each.metric] < words for words in named.values())]
    years = {word for word in asked if word.isdigit() and len(word) == 4}
    return tuple(each for each in fitting if not years or any(year in each.period for year in years))[
        :MOST_FIGURES
    ]


def _metric_words(metric: str) -> set[str]:
    return set(stems(metric.partition("(")[0])) - {"total"}
