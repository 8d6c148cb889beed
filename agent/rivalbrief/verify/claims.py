"""Checks claims against their sources: the rules first, then the local model, then the chat model."""

from collections.abc import Sequence
from typing import NamedTuple

from rivalbrief.models.cross_encoder import checker_installed, require_checker
from rivalbrief.models.protocols import Asker
from rivalbrief.verify import entailment, rules
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.verbatim import is_verbatim
from rivalbrief.workspace.settings.checks import CheckSettings

LONGEST_QUOTE = 2_000
"""Of a longer source, the chat model sees the sentences that are closest to the claim."""
EMPTY = Objection("says nothing")


class Claim(NamedTuple):
    text: str
    source: str
    names: Sequence[str] = ()
    """What the claim may call a company that the source calls "we" or "the company"."""


class Verdict(NamedTuple):
    checks: tuple[str, ...] = ()
    """The names of the checks that were passed."""
    objection: Objection | None = None


class ClaimChecker:
    """Safe to call from many threads. The local model is loaded when a claim first needs it."""

    def __init__(self, settings: CheckSettings) -> None:
        if settings.local_model == "on":
            require_checker('[checks] local_model = "on"')
        self.local = settings.local_model != "off" and checker_installed()
        self._chat = settings.chat_model
        self.failures: dict[str, Exception] = {}
        """For each model that could not give a verdict, the first cause."""

    def check(self, claims: Sequence[Claim], asker: Asker | None = None) -> list[Verdict]:
        """A verdict for each claim. The chat model is asked once, about those that pass everything else."""
        asker = asker if self._chat else None
        verdicts = [self._offline(claim, judged=asker is not None) for claim in claims]
        waiting = [
            at for at, each in enumerate(verdicts) if not each.objection and "verbatim" not in each.checks
        ]
        if asker and waiting:
            pairs = [(claims[at].text, _quote(claims[at])) for at in waiting]
            about = next((claim.names[0] for claim in claims if claim.names), "")
            for at, answer in zip(waiting, entailment.judge(pairs, about, asker), strict=True):
                verdicts[at] = self._judged(verdicts[at], answer)
        return verdicts

    def _offline(self, claim: Claim, judged: bool) -> Verdict:
        if not any(map(str.isalnum, claim.text)):
            return Verdict(objection=EMPTY)
        if is_verbatim(claim.text, claim.source):
            return Verdict(("verbatim",))
        source = Premise(claim.source, claim.names)
        if found := rules.objection(claim.text, source):
            return Verdict(objection=found)
        if self.local:
            return self._entailed(claim, source)
        # A model that will read the claim can tell a paraphrase from an addition; the rules cannot.
        if found := (rules.added_fact if judged else rules.added_words)(claim.text, source):
            return Verdict(objection=found)
        return Verdict(("rules",))

    def _entailed(self, claim: Claim, source: Premise) -> Verdict:
        if "local" not in self.failures:  # a download that failed is not tried again for every claim
            try:
                found = entailment.local_objection(claim.text, source)
                return Verdict(objection=found) if found else Verdict(("rules", "local-entailment"))
            except Exception as error:  # the check has failed and the run goes on
                self.failures["local"] = error
        return Verdict(objection=entailment.UNCHECKED)

    def _judged(self, verdict: Verdict, answer: bool | Exception) -> Verdict:
        if isinstance(answer, Exception):
            self.failures.setdefault("chat", answer)
            return Verdict(objection=entailment.UNCHECKED)
        return (
            Verdict((*verdict.checks, "chat-entailment"))
            if answer
            else Verdict(objection=entailment.NOT_JUDGED_TRUE)
        )


def _quote(claim: Claim) -> str:
    if len(claim.source) <= LONGEST_QUOTE:
        return claim.source
    return " ".join(Premise(claim.source).excerpt(claim.text, 2 * entailment.PREMISE_SENTENCES))
