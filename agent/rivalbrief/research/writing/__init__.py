"""What a chat model writes from checked facts: the summary, answers, the outlook and the advice for sales.

All of it goes through `write_from_facts`.
"""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Generic, TypeVar

from rivalbrief.domain.errors import BudgetError, ServiceError, explain
from rivalbrief.domain.news import Event, Withheld
from rivalbrief.domain.scope import digest
from rivalbrief.models import Asker, Reply
from rivalbrief.research.agent.task import AgentTask, Citable
from rivalbrief.verify.claims import Claim
from rivalbrief.verify.findings import Verifier
from rivalbrief.workspace.settings.schema import CompanySettings

Item = TypeVar("Item")

BRIEFING_SHARE = 0.35  # of a request to the agent. The rest is for what its tools return
FURTHER_NUMBERS = range(1_000, 10_000)
UNSUPPORTED = "A statement says more than the passage that it cites."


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
    quote: str = ""
    """The one passage that it must follow from, if it rests on no event."""
    before: str = ""
    """What precedes that passage, which shows whom it is about."""
    names: tuple[str, ...] = ()
    """The names that it may use although that passage does not."""
    objection: str | None = None
    """Why it is withheld."""


@dataclass(frozen=True)
class Writing(Generic[Reply, Item]):
    """A model's reply, the facts that it was shown by their numbers, and its checked claims."""

    reply: Reply
    facts: Mapping[int, Citable]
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


class WritingTask(AgentTask[Reply]):
    """A task whose result is text for readers. Whatever the model is shown gets a number to be cited by."""

    opening = ""
    """The first message, which `write_from_facts` sets."""

    @cached_property
    def facts(self) -> dict[int, Citable]:
        """Everything that the model was shown, by number."""
        return {}

    @property
    def uses_agent(self) -> bool:
        """Whether the agent writes it. Otherwise one call does, which needs no tool calling of the model."""
        return self.services.workspace.settings.uses_agent and bool(self.tools)

    def briefing(self) -> str:
        """Return the heading and the numbered facts."""
        return self.opening

    def progress(self) -> list[str]:
        """List the facts that tools have added, with their numbers."""
        lines = (f"{number}. {fact.text}" for number, fact in sorted(self.facts.items()))
        return [line for line in lines if line not in self.opening]

    def number(self, fact: Citable) -> int:
        """Return a fact's number, giving it one if it is new.

        A new one is made from the content, so that the order of parallel tool calls cannot alter it.
        """
        with _NUMBERING:
            for number, known in self.facts.items():
                if (known.text, known.source) == (fact.text, fact.source):
                    return number
            number = FURTHER_NUMBERS[int(digest(fact.text, fact.source), 16) % len(FURTHER_NUMBERS)]
            while number in self.facts:
                number += 1
            self.facts[number] = fact
            return number

    def line(self, fact: Citable) -> str:
        """Return a fact's text under its number."""
        return f"{self.number(fact)}. {fact.text}"

    def stop(self, reason: str) -> None:
        """End the writing with a `BudgetError`."""
        raise BudgetError(reason)


_NUMBERING = threading.Lock()


def write_from_facts(
    task: WritingTask[Reply],
    heading: Sequence[str],
    facts: Sequence[Citable],
    claims_in: Callable[[Reply, Mapping[int, Citable]], Iterable[WrittenClaim[Item]]],
    company: CompanySettings,
    separator: str = "\n",
    question: str = "",
) -> Writing[Reply, Item]:
    """Number the facts, have the model write from them and from what it looks up, and check every claim.

    Facts past the model's room are left out, though never the first. `claims_in` is given the reply and the
    facts by number. A claim may repeat the names in the `question` that it answers. Raises `ServiceError` or
    `BudgetError` if the model gives no valid reply.
    """
    model = task.model
    room = model.chat.request_bytes * BRIEFING_SHARE if task.uses_agent else model.room
    opening = ["\n".join(heading)] if heading else []
    lines = [f"{number}. {fact.text}" for number, fact in enumerate(facts, 1)]
    sizes = accumulate(len(f"{part}{separator}".encode(errors="replace")) for part in (*opening, *lines))
    fitting = max(1, sum(size <= room for size in sizes) - len(opening))
    task.opening = separator.join([*opening, *lines[:fitting]])
    task.facts.update(enumerate(facts[:fitting], 1))
    reply = _agents_result(task) if task.uses_agent else model.ask(task.role, task.opening, task.schema)
    claims = list(claims_in(reply, task.facts))
    return Writing(reply, task.facts, _checked(claims, task.services.verifier, model, company, question))


def _agents_result(task: WritingTask[Reply]) -> Reply:
    """Have the agent carry out a task, and return its result. Raises `ServiceError` or `BudgetError`."""
    from rivalbrief.research.agent.graph import run_agent

    try:
        run_agent(task)
    except (ServiceError, BudgetError):
        raise
    except Exception as error:  # a fault in the graph must not cost the research that is already done
        raise ServiceError(f"the agent failed ({explain(error)})", "garbage") from error
    if not task.result:
        raise ServiceError("the agent's result was not in the form asked for", "garbage")
    return task.result


def _checked(
    claims: Sequence[WrittenClaim[Item]],
    verifier: Verifier,
    reviewer: Asker,
    company: CompanySettings,
    question: str,
) -> list[WrittenClaim[Item]]:
    """Return the claims with the verifier's objections. One that already has an objection is not checked."""
    on_passages, statements, views = {}, {}, {}
    for place, claim in enumerate(claims):
        if claim.objection:
            continue
        if claim.quote:
            on_passages[place] = Claim(claim.text, claim.quote, claim.names, claim.before, question)
        elif claim.factual:
            statements[place] = claim.text, claim.events
        else:
            views[place] = claim.text, claim.events, claim.background
    verdicts = zip(on_passages, verifier.supports(list(on_passages.values()), reviewer), strict=True)
    objections: dict[int, str | None] = {place: UNSUPPORTED for place, supported in verdicts if not supported}
    if statements:
        reasons = verifier.check_sentences(list(statements.values()), reviewer)
        objections |= zip(statements, reasons, strict=True)
    objections |= zip(
        views, verifier.check_analyses(list(views.values()), company, reviewer, question), strict=True
    )
    return [
        replace(claim, objection=claim.objection or objections.get(place))
        for place, claim in enumerate(claims)
    ]
