"""Asks models whether the evidence bears a claim out. A check that cannot be made is a failed check."""

import re
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, StrictBool

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.models.cross_encoder import load_entailment
from rivalbrief.models.protocols import Asker
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.rules import added_words
from rivalbrief.verify.tokens import sentences

PREMISE_SENTENCES = 4
LIKELY = 0.5
SPEAKER = re.compile(r"\b(?:[Tt]he [Cc]ompany|[Ww]e|^It)\b(?!['’](?:re|ve|ll|d))")
SCALES = {"m": "million", "mn": "million", "b": "billion", "bn": "billion"}
SHORT_SCALE = re.compile(r"([$€£]\d[\d.,]*)(mn?|bn?)\b", re.IGNORECASE | re.ASCII)
CLOSES_ROUND = re.compile(
    r"\b[Cc]los(es|ed)(?= (?:an? |its )?[$€£]\S+ (?:\w+ ){0,2}(?i:series|seed|round|funding))"
)
NOT_ENTAILED = Objection("is not borne out by the source, in the local model's judgement")
NOT_JUDGED_TRUE = Objection("is not borne out by the source, in the chat model's judgement")
UNCHECKED = Objection("could not be checked")


class Verdicts(BaseModel):
    supported: list[StrictBool]


def local_objection(claim: str, source: Premise) -> Objection | None:
    """What the local model holds against a claim. Raises `ServiceError` if it cannot be had."""
    model = load_entailment()
    for sentence in sentences(claim):
        premises = source.excerpt(sentence, PREMISE_SENTENCES)
        entailed, contradicted = model.chances(
            _spelled_out(_named(" ".join(premises), sentence, source)), _spelled_out(sentence)
        )
        # So small a model answers "neutral" to most true claims that join the facts of several sentences.
        joined = len(premises) > 1 and contradicted < LIKELY and not added_words(sentence, source)
        if entailed < LIKELY and not joined:
            return NOT_ENTAILED
    return None


def _named(premise: str, claim: str, source: Premise) -> str:
    """The premise with the name that the claim uses in place of "we" or "the company"."""
    used = [name for name in source.known if name.casefold() in claim.casefold()]
    if not used or any(name.casefold() in premise.casefold() for name in used):
        return premise
    named, count = SPEAKER.subn(lambda _: used[0], premise, count=1)
    return named if count else f"{used[0]} announced: {premise}"


def _spelled_out(text: str) -> str:
    """The model does not know that "$50M" is "$50 million", nor that to close a round is to raise it."""
    text = CLOSES_ROUND.sub(r"rais\1", text)
    return SHORT_SCALE.sub(lambda found: f"{found[1]} {SCALES[found[2].lower()]}", text)


def judge(pairs: Sequence[tuple[str, str]], about: str, asker: Asker) -> Iterator[bool | Exception]:
    """The chat model's verdict on each claim and quote, or why there is none. One call if they fit in one."""
    heading = f"The quotes are from articles on {about}.\n" if about else ""
    items = [f"Claim: {' '.join(claim.split())}\nQuote: {' '.join(quote.split())}" for claim, quote in pairs]
    for batch in _batches(items, asker.room - _size(heading)):
        try:
            yield from _ask(heading + _numbered(batch), len(batch), asker)
        except Exception as error:  # whatever went wrong, the check has failed and the run goes on
            yield from [error] * len(batch)


def _ask(question: str, count: int, asker: Asker) -> list[bool]:
    if _size(question) > asker.room:
        raise BudgetError("a quote is longer than the model's window")
    verdicts = asker.ask("judge", question, Verdicts).supported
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
