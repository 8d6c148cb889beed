"""Checks claims against their sources: the exact rules first, then the local model, then the chat model."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rivalbrief.classify import entailment
from rivalbrief.domain.errors import RivalbriefError
from rivalbrief.models import Asker
from rivalbrief.models.cross_encoder import checker_installed, load_entailment, require_checker
from rivalbrief.models.linear import softmax
from rivalbrief.verify import rules
from rivalbrief.verify.evidence import is_verbatim
from rivalbrief.verify.judge import JudgedClaim, judge
from rivalbrief.verify.opposites import unrelated_word
from rivalbrief.verify.premise import Objection, Premise, names_asked
from rivalbrief.verify.rules import unstated
from rivalbrief.verify.tokens import sentences
from rivalbrief.workspace.settings.schema import CheckSettings

EXCERPT_SENTENCES = 4
MOST_NEW = 1 / 3  # of the words of a claim on a short source, where no model can tell what they add
SPEAKER = re.compile(r"\b(?:[Tt]he [Cc]ompany|[Ww]e|^It)\b(?!['’](?:re|ve|ll|d))")
EMPTY = Objection("says nothing")
HOLDS_INSTRUCTIONS = Objection("holds instructions aimed at a model")
NOT_ENTAILED = Objection("is not borne out by the source, in the local model's judgement")
NOT_JUDGED_TRUE = Objection("is not borne out by the source, in the chat model's judgement")
UNCHECKED = Objection("could not be checked")
NO_CHECKER = Objection("is reworded, and the settings leave no model to check it")
UNJUDGED = "could not be judged, since no model is set to tell whether this word means what the source's does"

LONGEST_CLAIM = 10_000
LONGEST_SOURCE = 5_000_000
CLAIMS_PER_CALL = 20


class Claim(NamedTuple):
    """A statement to check, and the source text that must support it."""

    text: str
    source: str
    names: Sequence[str] = ()
    """What the claim may call a company that the source calls "we" or "the company"."""
    before: str = ""
    """What precedes the source in its article. It tells the chat model who is meant, and lends only names."""
    question: str = ""
    """The question that the claim answers. If a chat model judges the claim, it may use the names in it."""
    judge_only: bool = False
    """Whether code wrote it for the chat model alone. With no chat model, it passes."""


class Verdict(NamedTuple):
    """The outcome of checking a claim: the checks that it passed, or why it failed."""

    checks: tuple[str, ...] = ()
    """The names of the checks that were passed."""
    objection: Objection | None = None


class Result(NamedTuple):
    """The outcome for one line of a file of claims, with a reason to print."""

    supported: bool
    reason: str
    problem: str = ""
    """What is wrong with the line, if it could not be read as a claim."""


class ClaimChecker:
    """Checks claims by the rules and by whichever models the settings allow.

    With neither model, only the source's own words pass, unless `rules_suffice`. Even then, a claim that
    changes a word of a short source fails as not judged if `changed_words_fail`. The local model is loaded
    when a claim first needs it. Safe to call from many threads.
    """

    def __init__(
        self, settings: CheckSettings, *, rules_suffice: bool = False, changed_words_fail: bool = False
    ) -> None:
        if settings.local_model == "on":
            require_checker('[checks] local_model = "on"')
        self.local = settings.local_model != "off" and checker_installed()
        self.chat = settings.chat_model
        self._rules_suffice, self._changed_words_fail = rules_suffice, changed_words_fail
        self.failures: dict[str, Exception] = {}
        """For each model that could not give a verdict, the first cause."""

    def check(self, claims: Sequence[Claim], asker: Asker | None = None, about: str = "") -> list[Verdict]:
        """Return a verdict for every claim. The chat model sees only those that pass everything else."""
        asker = asker if self.chat else None
        verdicts = [self._without_chat_model(claim, judged=asker is not None) for claim in claims]
        waiting = [
            index
            for index, verdict in enumerate(verdicts)
            if not verdict.objection and "verbatim" not in verdict.checks
        ]
        if asker and waiting:
            items = [_for_judge(claims[index]) for index in waiting]
            heading = f"Company that we follow: {about}\n" if about else ""
            for index, answer in zip(waiting, judge(items, asker, heading), strict=True):
                objection = self.objection_of(answer)
                passed = (*verdicts[index].checks, "chat-entailment")
                verdicts[index] = Verdict(objection=objection) if objection else Verdict(passed)
        return verdicts

    def objection_of(self, answer: bool | Exception) -> Objection | None:
        """Turn the chat model's answer into an objection, or None if the claim is supported.

        A check that could not be made has failed, and its error is kept in `failures`.
        """
        if isinstance(answer, Exception):
            self.failures.setdefault("chat", answer)
            return UNCHECKED
        return None if answer else NOT_JUDGED_TRUE

    def _without_chat_model(self, claim: Claim, judged: bool) -> Verdict:
        """Check a claim by the rules and the local model. `judged` says that the chat model comes next."""
        if claim.judge_only:
            return Verdict()
        if not any(map(str.isalnum, claim.text)):
            return Verdict(objection=EMPTY)
        if is_verbatim(claim.text, claim.source):
            return Verdict(("verbatim",))
        # Only the chat model can tell whether a caveat is honest, or a name from elsewhere is rightly used.
        from_elsewhere = [*names_asked(claim.question), *names_asked(claim.before)] if judged else []
        source = Premise(claim.source, [*claim.names, *from_elsewhere])
        stated = rules.without_caveats(claim.text, source) if judged else claim.text
        if found := rules.objection(stated, source):
            return Verdict(objection=found)
        if self.local:
            return self._entailed(stated, source, judged)
        if not judged and not self._rules_suffice:
            return Verdict(objection=NO_CHECKER)
        if not judged and source.is_short and rules.new_share(claim.text, source) > MOST_NEW:
            return Verdict(objection=rules.ADDS)
        if not judged and source.is_short and self._changed_words_fail:
            for sentence in sentences(claim.text):
                if word := unrelated_word(sentence, source.closest(sentence, 1)[0]):
                    return Verdict(objection=Objection(UNJUDGED, word))
        return Verdict(("rules",))

    def entails(self, premise: str, hypothesis: str) -> float:
        """Return the local model's probability that one text entails another, or 0 without that model."""
        if not self.local or "local" in self.failures:
            return 0.0
        try:
            return softmax(dict(enumerate(load_entailment().logits(premise, hypothesis).tolist())))[1]
        except RivalbriefError as error:
            self.failures["local"] = error
            return 0.0

    def _entailed(self, claim: str, source: Premise, judged: bool) -> Verdict:
        if "local" in self.failures:  # a download that failed is not tried again for every claim
            return Verdict(objection=UNCHECKED)
        try:
            support = entailment.support(compare(claim, source), load_entailment().logits)
        except Exception as error:  # the check has failed and the run goes on
            self.failures["local"] = error
            return Verdict(objection=UNCHECKED)
        if support == "likely":
            return Verdict(("rules", "local-entailment"))
        return Verdict(("rules",)) if judged and support == "doubtful" else Verdict(objection=NOT_ENTAILED)


def check_lines(
    lines: Iterable[str], checker: ClaimChecker, asker: Callable[[], Asker] | None = None
) -> Iterator[Result]:
    """Check JSON lines of claims and sources, and yield one result for every line that is not blank.

    A line that cannot be read gets a result too, so that results and claims stay side by side.
    """
    read = (_read_line(line, number) for number, line in enumerate(lines, 1) if line.strip())
    while batch := list(islice(read, CLAIMS_PER_CALL if asker else 1)):
        claims = [entry for entry in batch if isinstance(entry, Claim)]
        verdicts = iter(checker.check(claims, asker() if asker else None))
        if failure := checker.failures.get("local"):
            raise RivalbriefError(
                f"The local model cannot be used: {failure}. Pass --rules-only to do without it."
            )
        for entry in batch:
            yield _result(next(verdicts)) if isinstance(entry, Claim) else entry


def compare(claim: str, source: Premise) -> list[entailment.Comparison]:
    """Pair every sentence of a claim with the source's closest sentences, as the local model's input."""
    return [
        entailment.Comparison(
            sentence,
            _with_speaker_named(source.excerpt(sentence, EXCERPT_SENTENCES), sentence, source.known),
            source.is_short,
        )
        for sentence in sentences(_without_derived(claim, source))
    ]


def _for_judge(claim: Claim) -> JudgedClaim:
    return JudgedClaim(claim.text, Premise(claim.source).for_judge(claim.text), claim.before)


def _without_derived(claim: str, source: Premise) -> str:
    """Remove from a claim the sums and counts that the rules have checked. The local model cannot add up."""
    for quantity in reversed(list(unstated(claim, source))):
        claim = claim[: quantity.start] + re.sub(r"^(?:-\w+)?\s*", "", claim[quantity.end :])
    return claim


def _with_speaker_named(premise: str, claim: str, known: Sequence[str]) -> str:
    """Return the premise with the name that the claim uses in place of "we" or "the company"."""
    used = [name for name in known if name.casefold() in claim.casefold()]
    if not used or any(name.casefold() in premise.casefold() for name in used):
        return premise
    named, count = SPEAKER.subn(lambda _: used[0], premise, count=1)
    return named if count else f"{used[0]} announced: {premise}"


def _read_line(line: str, number: int) -> Claim | Result:
    """Read a JSON line as a claim, or return the failing result that says what is wrong with it."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    claim, source = (row.get("claim"), row.get("source")) if isinstance(row, dict) else (None, None)
    if not isinstance(claim, str) or not isinstance(source, str):
        problem = 'is not like {"claim": "...", "source": "..."}. Write one such object on each line.'
    elif len(claim) > LONGEST_CLAIM or len(source) > LONGEST_SOURCE:
        problem = f"is too long. A claim may have {LONGEST_CLAIM:,} characters, a source {LONGEST_SOURCE:,}."
    else:
        return Claim(claim, source)
    return Result(False, f"Not checked: line {number} {problem}", f"line {number} {problem}")


def _result(verdict: Verdict) -> Result:
    if objection := verdict.objection:
        detail = f": {objection.detail}" if objection.detail else ""
        return Result(False, f"The claim {objection.reason}{detail}.")
    if verdict.checks == ("rules",):
        return Result(True, "Passed: rules. No model could judge its meaning.")
    return Result(True, f"Passed: {', '.join(verdict.checks)}.")
