"""Builds the answer to a question: code chooses passages and records, then a chat model may improve on them.

The model searches again in other words, picks its points and concludes. All that it writes is checked.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain, groupby, zip_longest

from pydantic import BaseModel

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.models import Asker
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.questions import selection
from rivalbrief.questions.corrections import with_draft_marks, without_dropped
from rivalbrief.questions.parse import ParsedQuestion, parse_question
from rivalbrief.questions.records import answer_with_records
from rivalbrief.questions.search import QuestionSearch
from rivalbrief.research.reported import reported_events, with_sources
from rivalbrief.research.services import Services
from rivalbrief.research.state import ResearchState
from rivalbrief.search.passages import Candidate, RivalText
from rivalbrief.text.markup import one_line
from rivalbrief.verify.findings import Verifier
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.settings.schema import CompanySettings

LIKELY = 0.5  # the chance of answering above which a passage is shown
ROUNDS = 3  # of calls to the model
MOST_SEARCHES = 3  # in a round
MOST_SHOWN = 24  # passages, to the model
MOST_POINTS = 10


# The schema of the model's reply. A docstring here would be sent to the model.
class Point(BaseModel):
    passage: int
    statement: str


class Points(BaseModel):
    points: list[Point]
    conclusion: str = ""
    searches: list[str] = []


def answer_question(state: ResearchState, events: Sequence[Event] = ()) -> tuple[Answer, list[Document]]:
    """Answer the question of `run --question` from the events that its research found, and earlier ones.

    Returns the answer and the documents that it quotes. Its gaps and warnings are added to `state`.
    """
    services, assignment, competitor = state.services, state.assignment, state.competitor
    end = assignment.window.end
    question = parse_question(
        assignment.question,
        (),
        services.embedder,
        today=end if end == date.today() else services.before,
        last_day=end,
        since=assignment.since,
        about=[competitor],
    )
    reported = reported_events(services, [competitor], question.window)
    cited = {evidence.document for event in events for evidence in event.quotes}
    stories = [*events, *(event for event in reported if event.evidence[0].document not in cited)]
    # The dossier's own research has searched its days already.
    reaches_further_back = question.dated and question.window.start < assignment.window.start
    live = question.kind == "results" or reaches_further_back
    result, quoted = answer(services, question, stories, state.search.documents, state.budget, live)
    state.problems += result.gaps
    state.remarks += result.warnings
    return result, quoted


def answer(
    services: Services,
    question: ParsedQuestion,
    stories: Sequence[Event],
    documents: Mapping[str, Document],
    budget: CompetitorBudget,
    live: bool,
) -> tuple[Answer, list[Document]]:
    """Return the answer to a question, and the documents that it quotes.

    `stories` and `documents` are what is already known. `live` lets it search more than what is stored.
    """
    rivals = {rival.name: rival for rival in question.named or services.competitors}
    stories, sources = with_sources(services.workspace, stories, documents)
    known = [
        RivalText(rivals[event.competitor], sources[evidence.document])
        for event in stories
        for evidence in event.quotes
    ]
    if len(question.named) == 1:
        known += [RivalText(question.named[0], document) for document in documents.values()]
    search = QuestionSearch(services, question, known, budget, live)
    corrected = selection.CorrectedAmounts(stories, rivals, sources)
    if question.kind == "anything":
        candidates, passages = selection.top_stories(question, stories, rivals, sources)
    elif question.kind == "notes" and not question.specifics:
        candidates = search.note_sentences()
        passages = [candidate.passage() for candidate in candidates]
    else:
        hits = corrected.applied(without_dropped(search.hits(question), services, stories))
        candidates = selection.spread_over_rivals(hits)
        likely = [hit for hit in hits if hit.chance > LIKELY]
        passages = list(selection.by_story(question, likely, services.embedder))
    result = answer_with_records(question, passages, services, live)
    seen = list(candidates)

    def search_again(query: str) -> list[Candidate]:
        end = question.window.end
        reworded = parse_question(query, (), services.embedder, today=end, last_day=end, about=question.named)
        further = search.hits(replace(reworded, window=question.window))
        found = selection.spread_over_rivals(corrected.applied(without_dropped(further, services, stories)))
        seen.extend(found)
        return found

    if model := services.metered(budget):
        try:
            result = _with_model_points(result, candidates, search_again, model, services.verifier)
        except (ServiceError, BudgetError) as error:
            search.gaps.append(f"The model gave no answer, so the best passages are shown: {error}")
    redact = services.workspace.redact
    changes = {
        "searched": (*search.searched(), *result.searched),
        "gaps": tuple(map(redact, dict.fromkeys([*result.gaps, *search.gaps]))),
        "warnings": tuple(map(redact, [*result.warnings, *search.warnings])),
    }
    cited = {passage.document for passage in result.passages}
    quoted = {found.document.id: found.document for found in seen if found.document.id in cited}
    return with_draft_marks(result, stories).model_copy(update=changes), list(quoted.values())


def _with_model_points(
    answer: Answer,
    candidates: Sequence[Candidate],
    search: Callable[[str], Sequence[Candidate]],
    model: Asker,
    verifier: Verifier,
) -> Answer:
    """Return the answer with the model's checked points and conclusion in place of code's passages.

    Raises `ServiceError` and `BudgetError`.
    """
    records, tried = _record_lines(answer), [answer.question]
    for turn in range(1, ROUNDS + 1):
        prompt, shown = _prompt(answer, records, candidates, tried, turn == ROUNDS, model.room)
        reply = model.ask("answerer", prompt, Points)
        statements = {
            shown[point.passage - 1]: point.statement
            for point in reply.points
            if 1 <= point.passage <= len(shown)
        }
        asked_for = dict.fromkeys(map(prompt_line, reply.searches))
        queries = [query for query in asked_for if query and query not in tried][:MOST_SEARCHES]
        if not queries or turn == ROUNDS:
            break
        tried += queries
        interleaved = chain.from_iterable(zip_longest(*map(search, queries)))
        candidates = list(dict.fromkeys([*statements, *filter(None, interleaved), *shown]))
    statements = dict(list(statements.items())[:MOST_POINTS])
    answer = answer.model_copy(update={"passages": _checked(statements, model, verifier), "more": 0})
    conclusion = one_line(reply.conclusion)
    if not (answer.found and conclusion):
        return answer
    grounds = [*records, *map(_candidate_line, statements)]
    [reason] = verifier.check_analyses([(conclusion, (), grounds)], CompanySettings(), model)
    if reason:
        return answer.model_copy(update={"warnings": (f"The model's conclusion was withheld. {reason}",)})
    return answer.model_copy(update={"conclusion": conclusion})


def _prompt(
    answer: Answer,
    records: Sequence[str],
    candidates: Sequence[Candidate],
    tried: Sequence[str],
    last: bool,
    room: int,
) -> tuple[str, list[Candidate]]:
    """Return the prompt for one round, and the candidates that fitted into it."""
    about = f" about {', '.join(answer.competitors)}" if answer.competitors else ""
    closing = ". No more searches." if last else ""
    lines = [
        f"Question{about}: {answer.question}",
        f"Days: {answer.since or 'any'} to {answer.until}",
        f"Searched: {'; '.join(tried)}{closing}",
    ]
    if records:
        lines += ["Records:", "\n".join(records)[: room // 3]]
    lines.append("")
    shown: list[Candidate] = []
    for candidate in candidates[:MOST_SHOWN]:
        line = f"{len(shown) + 1}. {_candidate_line(candidate)}"
        if len("\n".join([*lines, line]).encode(errors="replace")) <= room:
            lines.append(line)
            shown.append(candidate)
    return "\n".join(lines), shown


def _candidate_line(candidate: Candidate) -> str:
    labels = [candidate.competitor.name, str(candidate.document.published or "")]
    origin = "team note" if candidate.is_note else prompt_line(candidate.title)
    if origin != candidate.quote:
        labels.append(origin)
    return f"({', '.join(filter(None, labels))}) {one_line(candidate.quote)}"


def _record_lines(answer: Answer) -> list[str]:
    """Describe the answer's figures, prices, price changes and deals for the model, a line each."""
    lines = []
    for figure in answer.figures:
        amount = f"{figure.value:,} {figure.currency or ''}"
        changes = "".join(f", {change.percent:+.1f}% on {change.period}" for change in figure.changes)
        lines.append(f"{figure.competitor}, {figure.metric}, {figure.period_name}: {amount}{changes}")
    lines += [f"{price.competitor}, {price.plan} plan: {price.label}" for price in answer.prices]
    for change in answer.price_changes:
        before, after = (offer.label if offer else "none" for offer in (change.before, change.after))
        lines.append(f"{change.competitor}, {change.plan} plan, {change.day}: {before} became {after}")
    lines += [record.summary(name) for name, record in answer.deals.items()]
    return list(filter(None, map(prompt_line, lines)))


def _checked(statements: dict[Candidate, str], model: Asker, verifier: Verifier) -> tuple[Passage, ...]:
    """Return the candidates as passages, each with its statement only if its quote supports that."""
    passed = set()
    by_name = sorted(statements, key=lambda candidate: candidate.competitor.name)
    for competitor, group in groupby(by_name, key=lambda candidate: candidate.competitor):
        own = list(group)
        pairs = [(statements[candidate], candidate.quote) for candidate in own]
        verdicts = verifier.supports(pairs, [competitor.name, *competitor.aliases], model)
        passed |= {candidate for candidate, supported in zip(own, verdicts, strict=True) if supported}
    return tuple(
        candidate.passage().model_copy(update={"statement": one_line(text) if candidate in passed else ""})
        for candidate, text in statements.items()
    )
