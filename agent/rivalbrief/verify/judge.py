"""Puts claims to the chat model, many in one request."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel, StrictBool

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.models import Asker
from rivalbrief.text.markup import one_line

WORTH_SHARING = 100  # characters, from which a quote that a request already holds is only referred to


class JudgedClaim(NamedTuple):
    """A claim with its quote, as the chat model is shown them."""

    claim: str
    quote: str
    before: str = ""
    """What precedes the quote in its article."""


# The reply of the chat model. It has no docstring, since the model would be sent it with the schema.
class Verdicts(BaseModel):
    supported: list[StrictBool]


def judge(
    items: Sequence[JudgedClaim], asker: Asker, heading: str = "", role: str = "judge"
) -> Iterator[bool | Exception]:
    """Ask the chat model whether every quote supports its claim, in as few calls as its window allows.

    Yield a verdict for every item, or the error that prevented one.
    """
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


def _numbered(items: Sequence[JudgedClaim]) -> str:
    """Write out the items under their numbers. A long quote is written once."""
    lines = []
    first_with: dict[tuple[str, str], int] = {}
    for number, (claim, quote, before) in enumerate(items, 1):
        lines.append(f"{number}. Claim: {one_line(claim)}")
        first = first_with.setdefault((before, quote), number)
        if first < number and len(before + quote) >= WORTH_SHARING:
            lines.append(f"Quote: as in item {first}")
            continue
        if before:
            lines.append(f"Before: {one_line(before)}")
        lines.append(f"Quote: {one_line(quote)}")
    return "\n".join(lines)


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def _batches(items: Sequence[JudgedClaim], room: int) -> Iterator[list[JudgedClaim]]:
    """Group items so that a numbered group fits in `room` bytes. An item that is too long goes alone."""
    batch: list[JudgedClaim] = []
    for item in items:
        if batch and _size(_numbered([*batch, item])) > room:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch
