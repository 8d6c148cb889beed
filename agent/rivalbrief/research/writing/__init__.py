"""What a chat model writes from checked facts: the summary, the outlook and the advice for sales.

All three go through `write_from_facts`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Generic, TypeVar

from pydantic import BaseModel

from rivalbrief.domain.news import Event, Withheld
from rivalbrief.models import Asker
from rivalbrief.verify.findings import Verifier
from rivalbrief.workspace.settings.schema import CompanySettings

Fact = TypeVar("Fact")
Item = TypeVar("Item")
Reply = TypeVar("Reply", bound=BaseModel)


@dataclass(frozen=True)
class WrittenClaim(Generic[Item]):
    """One piece of a model's writing, with the facts that it is checked against."""

    item: Item
    """What goes into the report if the claim passes."""
    text: str
    competitor: str
    events: Sequence[Event]
    background: Sequence[str] = ()
    """What an interpretation may draw on besides its events and our profile."""
    factual: bool = False
    """Whether it must follow from its events' quotes. An interpretation need only invent nothing."""
    objection: str | None = None
    """Why it is withheld."""


@dataclass(frozen=True)
class Writing(Generic[Reply, Fact, Item]):
    """A model's reply, the facts that it was shown by their numbers, and its checked claims."""

    reply: Reply
    facts: Mapping[int, Fact]
    claims: Sequence[WrittenClaim[Item]]

    @property
    def passed(self) -> list[Item]:
        """The items whose claims passed their checks."""
        return [claim.item for claim in self.claims if not claim.objection]

    @property
    def withheld(self) -> list[Withheld]:
        """A record of every claim that failed its check, with the reason."""
        return [
            Withheld(competitor=claim.competitor, what="analysis", reason=claim.objection)
            for claim in self.claims
            if claim.objection
        ]


def write_from_facts(
    model: Asker,
    role: str,
    schema: type[Reply],
    facts: Sequence[tuple[Fact, str]],
    claims_in: Callable[[Reply, Mapping[int, Fact]], Iterable[WrittenClaim[Item]]],
    *,
    verifier: Verifier,
    reviewer: Asker | None,
    company: CompanySettings,
    heading: str = "",
    separator: str = "\n",
) -> Writing[Reply, Fact, Item]:
    """Number the facts, ask the model to write from them, and check every claim in its reply.

    Each fact comes with the text that the model is shown. Facts past the model's room are left out, though
    never the first. `claims_in` is given the reply and the facts by number. Raises `ServiceError` or
    `BudgetError` if the model gives no valid reply.
    """
    opening = [heading] if heading else []
    lines = [f"{number}. {text}" for number, (_, text) in enumerate(facts, 1)]
    sizes = accumulate(len(f"{part}{separator}".encode()) for part in (*opening, *lines))
    fitting = max(1, sum(size <= model.room for size in sizes) - len(opening))
    reply = model.ask(role, separator.join([*opening, *lines[:fitting]]), schema)
    numbered = {number: fact for number, (fact, _) in enumerate(facts[:fitting], 1)}
    return Writing(reply, numbered, _checked(list(claims_in(reply, numbered)), verifier, reviewer, company))


def _checked(
    claims: Sequence[WrittenClaim[Item]], verifier: Verifier, reviewer: Asker | None, company: CompanySettings
) -> list[WrittenClaim[Item]]:
    """Return the claims with the verifier's objections. One that already has an objection is not checked."""
    unchecked = [claim for claim in claims if not claim.objection]
    statements = [(claim.text, claim.events) for claim in unchecked if claim.factual]
    views = [(claim.text, claim.events, claim.background) for claim in unchecked if not claim.factual]
    objections = verifier.check_sentences(statements, reviewer) if statements else []
    to_statements = iter(objections)
    to_views = iter(verifier.check_analyses(views, company, reviewer))
    return [
        replace(claim, objection=claim.objection or next(to_statements if claim.factual else to_views))
        for claim in claims
    ]
