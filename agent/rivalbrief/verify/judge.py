"""Asks the chat model for a verdict on each of several claims, in as few calls as its window allows."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel, StrictBool

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.models.protocols import Asker


class Verdicts(BaseModel):
    supported: list[StrictBool]


def judge(
    pairs: Sequence[tuple[str, str]], asker: Asker, heading: str = "", role: str = "judge"
) -> Iterator[bool | Exception]:
    """The verdict on each claim and quote, or why there is none."""
    items = [f"Claim: {' '.join(claim.split())}\nQuote: {' '.join(quote.split())}" for claim, quote in pairs]
    for batch in _batches(items, asker.room - _size(heading)):
        try:
            yield from _ask(role, heading + _numbered(batch), len(batch), asker)
        except Exception as error:  # whatever went wrong, the check has failed and the run goes on
            yield from [error] * len(batch)


def _ask(role: str, question: str, count: int, asker: Asker) -> list[bool]:
    if _size(question) > asker.room:
        raise BudgetError("a quote is longer than the model's window")
    verdicts = asker.ask(role, question, Verdicts, lambda reply: len(reply.supported) == count).supported
    if len(verdicts) != count:
        raise ServiceError("the model gave the wrong number of verdicts", "garbage")
    return verdicts


def _numbered(items: Sequence[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def _batches(items: Sequence[str], room: int) -> Iterator[list[str]]:
    batch: list[str] = []
    for item in items:
        if batch and _size(_numbered([*batch, item])) > room:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch
