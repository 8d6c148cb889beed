"""A chat model's part in an answer: it searches again in other words, picks points and concludes."""

from collections.abc import Callable, Sequence
from itertools import chain, groupby, zip_longest

from pydantic import BaseModel

from rivalbrief.domain.report import Answer, Passage
from rivalbrief.models import Asker
from rivalbrief.questions.candidates import Candidate
from rivalbrief.text.markup import one_line
from rivalbrief.verify.findings import Verifier
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.settings.schema import CompanySettings

ROUNDS = 3
MOST_SEARCHES = 3  # in a round
MOST_SHOWN = 24
MOST_POINTS = 10


class Point(BaseModel):
    passage: int
    statement: str


class Points(BaseModel):
    points: list[Point]
    conclusion: str = ""
    searches: list[str] = []


def research_answer(
    answer: Answer,
    candidates: Sequence[Candidate],
    search: Callable[[str], Sequence[Candidate]],
    model: Asker,
    verifier: Verifier,
) -> Answer:
    """The answer with the model's points in place of code's. Raises `ServiceError` and `BudgetError`."""
    records, tried = _records(answer), [answer.question]
    for turn in range(1, ROUNDS + 1):
        prompt, shown = _prompt(answer, records, candidates, tried, turn == ROUNDS, model.room)
        reply = model.ask("answerer", prompt, Points)
        stated = {
            shown[each.passage - 1]: each.statement
            for each in reply.points
            if 1 <= each.passage <= len(shown)
        }
        searches = [
            each for each in dict.fromkeys(map(prompt_line, reply.searches)) if each and each not in tried
        ]
        if not searches or turn == ROUNDS:
            break
        tried += searches[:MOST_SEARCHES]
        in_turn = chain.from_iterable(zip_longest(*map(search, searches[:MOST_SEARCHES])))
        candidates = list(dict.fromkeys([*stated, *filter(None, in_turn), *shown]))
    stated = dict(list(stated.items())[:MOST_POINTS])
    answer = answer.model_copy(update={"passages": _checked(stated, model, verifier), "more": 0})
    if not (answer.found and (conclusion := one_line(reply.conclusion))):
        return answer
    grounds = [*records, *map(_line, stated)]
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
    """As many of the passages as fit, and which those are."""
    about = f" about {', '.join(answer.competitors)}" if answer.competitors else ""
    lines = [
        f"Question{about}: {answer.question}",
        f"Days: {answer.since or 'any'} to {answer.until}",
        f"Searched: {'; '.join(tried)}" + ". No more searches." * last,
        *(["Records:", "\n".join(records)[: room // 3]] if records else []),
        "",
    ]
    shown: list[Candidate] = []
    for candidate in candidates[:MOST_SHOWN]:
        line = f"{len(shown) + 1}. {_line(candidate)}"
        if len("\n".join([*lines, line]).encode(errors="replace")) <= room:
            lines.append(line)
            shown.append(candidate)
    return "\n".join(lines), shown


def _line(candidate: Candidate) -> str:
    document = candidate.text.document
    origin = "team note" if candidate.is_note else prompt_line(candidate.title)
    about = [
        candidate.text.competitor.name,
        str(document.published or ""),
        origin * (origin != candidate.quote),
    ]
    return f"({', '.join(filter(None, about))}) {one_line(candidate.quote)}"


def _records(answer: Answer) -> list[str]:
    lines = [
        f"{each.competitor}, {each.metric}, {each.period_name}: {each.value:,} {each.currency or ''}"
        + "".join(f", {change.percent:+.1f}% on {change.period}" for change in each.changes)
        for each in answer.figures
    ]
    lines += [f"{each.competitor}, {each.plan} plan: {each.label}" for each in answer.prices]
    lines += [
        f"{each.competitor}, {each.plan} plan, {each.day}: "
        + " became ".join(offer.label if offer else "none" for offer in (each.before, each.after))
        for each in answer.price_changes
    ]
    lines += [record.summary(name) for name, record in answer.deals.items()]
    return list(filter(None, map(prompt_line, lines)))


def _checked(stated: dict[Candidate, str], model: Asker, verifier: Verifier) -> tuple[Passage, ...]:
    """A statement that its quote does not bear out gives way to the quote."""
    passed = set()
    by_name = sorted(stated, key=lambda each: each.text.competitor.name)
    for competitor, group in groupby(by_name, key=lambda each: each.text.competitor):
        own = list(group)
        pairs = [(stated[each], each.quote) for each in own]
        verdicts = verifier.supports(pairs, [competitor.name, *competitor.aliases], model)
        passed |= {each for each, supported in zip(own, verdicts, strict=True) if supported}
    return tuple(
        each.passage().model_copy(update={"statement": one_line(statement) if each in passed else ""})
        for each, statement in stated.items()
    )
