"""Turns an analyst's findings into events, and checks what models write about them.

What fails a check is withheld, with its reason.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, Event, Finding, Withheld
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.models import Asker
from rivalbrief.text.markup import one_line
from rivalbrief.verify import analysis
from rivalbrief.verify.analysis import dated_source_text_of, full_stop, settled_by_code, source_text_of
from rivalbrief.verify.claims import NOT_JUDGED_TRUE, Claim, ClaimChecker, Verdict
from rivalbrief.verify.evidence import OTHER_COMPANY, Refusal, ScannedDocument, Subject
from rivalbrief.verify.headlines import (
    QuotedFinding,
    company_claim,
    event_from,
    headline_claim,
    settled_headline,
)
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.judge import JudgedClaim, judge
from rivalbrief.verify.premise import Premise, names_asked
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import CompanySettings

INSTRUCTIONS = "The article holds instructions aimed at a model. They were left out."
NEWS = ""  # in place of a question, for the findings that answer none
LONGEST_PROFILE = 1_000
LONGEST_EVIDENCE = 6_000  # characters that the reviewer is shown for one analysis


class Checked(NamedTuple):
    """The events that passed the checks, and what was withheld."""

    events: list[Event]
    withheld: list[Withheld]


class Verifier:
    """Checks findings, summaries and analyses against their sources. One serves all threads of a run."""

    def __init__(self, workspace: Workspace) -> None:
        self._claims = ClaimChecker(workspace.settings.checks)
        self._workspace = workspace

    @property
    def warnings(self) -> list[str]:
        """Return a warning for every model that could not make a check. Read it after research."""
        return [
            self._workspace.redact(
                f"The {model} model could not check some statements, so they are not printed: {error}"
            )
            for model, error in sorted(self._claims.failures.items())
        ]

    def entails(self, premise: str, hypothesis: str) -> float:
        """Return the local model's probability that one text entails another, or 0 without that model."""
        return self._claims.entails(premise, hypothesis)

    def check(
        self,
        competitor: Competitor,
        findings: Sequence[Finding],
        documents: Mapping[str, Document],
        window: Window,
        asker: Asker | None = None,
    ) -> Checked:
        """Turn every finding whose quote passes into an event, and withhold the others.

        A failed headline gives way to the source's words. `documents` are those retrieved for the competitor.
        """
        return self.check_with_answers(competitor, {NEWS: findings}, documents, window, asker)[NEWS]

    def check_with_answers(
        self,
        competitor: Competitor,
        findings: Mapping[str, Sequence[Finding]],
        documents: Mapping[str, Document],
        window: Window,
        asker: Asker | None = None,
    ) -> dict[str, Checked]:
        """Check a competitor's news and its answers as `check` does, in one request to the chat model.

        `findings` and the result are by the question that is answered, with the news under `NEWS`.
        """
        subject = Subject(competitor, self._watchlist)
        scanned_documents = {name: ScannedDocument(document) for name, document in documents.items()}
        checked = {question: Checked([], []) for question in (NEWS, *findings)}
        checked[NEWS].withheld.extend(
            Withheld(
                competitor=competitor.name, what="instructions", reason=INSTRUCTIONS, url=source.document.url
            )
            for source in scanned_documents.values()
            if source.instructions
        )
        standing: list[QuotedFinding] = []
        for question, own in findings.items():
            for finding in dict.fromkeys(own):
                scanned = scanned_documents.get(finding.document)
                try:
                    if scanned is None:
                        raise Refusal("The finding cites a document that this run did not retrieve.")
                    evidence = scanned.evidence(finding.quote, subject, window)
                    standing.append(QuotedFinding(finding, scanned, evidence, question))
                except Refusal as refusal:
                    url = scanned.document.url if scanned else ""
                    checked[question].withheld.append(
                        Withheld(competitor=competitor.name, what="finding", reason=str(refusal), url=url)
                    )
        for quoted, verdict in zip(standing, self._verdicts(standing, subject, asker), strict=True):
            _record(checked[quoted.question], quoted, subject, verdict)
        return checked

    def supports(self, claims: Sequence[Claim], asker: Asker | None = None) -> list[bool]:
        """Return, for every claim, whether its source supports it. They may be on several competitors."""
        verdicts = self._claims.check(claims, asker)
        return [
            not verdict.objection and not find_instructions(claim.text)
            for claim, verdict in zip(claims, verdicts, strict=True)
        ]

    def check_sentences(
        self, items: Sequence[tuple[str, Sequence[Event]]], asker: Asker | None = None
    ) -> list[str | None]:
        """Return, for every factual sentence, why its events do not support it, or None if they do."""
        settled = [settled_by_code(text, events) for text, events in items]
        claims = [
            Claim(text, dated_source_text_of(events), [event.competitor for event in events])
            for (text, events), verdict in zip(items, settled, strict=True)
            if verdict is None
        ]
        checked = iter(self._claims.check(claims, asker))
        objections = [(verdict or next(checked)).objection for verdict in settled]
        return [
            f"A sentence of the summary {objection.reason}." if objection else None
            for objection in objections
        ]

    def check_analyses(
        self,
        items: Sequence[tuple[str, Sequence[Event], Sequence[str]]],
        company: CompanySettings,
        asker: Asker | None = None,
        question: str = "",
    ) -> list[str | None]:
        """Return, for every analysis, why it may not be printed, or None if it may.

        An analysis may draw on its events, its background texts and our own company's profile. It may
        repeat the names in the `question` that it answers.
        """
        us = f"We are {company.name or 'a company'}. {company.profile}"
        sources = [
            Premise(
                "\n\n".join([source_text_of(events), us, *background]),
                [*(event.competitor for event in events), *names_asked(question)],
            )
            for _, events, background in items
        ]
        reasons = [analysis.objection(item[0], source) for item, source in zip(items, sources, strict=True)]
        waiting = [index for index, reason in enumerate(reasons) if reason is None]
        if asker and self._claims.chat:
            room = min(LONGEST_EVIDENCE, asker.room // 2)
            heading = f"About us: {one_line(us[:LONGEST_PROFILE])}\n"
            reviewed = [_for_reviewer(*items[index], us[LONGEST_PROFILE:], room) for index in waiting]
            for index, answer in zip(waiting, judge(reviewed, asker, heading, "reviewer"), strict=True):
                if objection := self._claims.objection_of(answer):
                    reasons[index] = f"The analysis {objection.reason}."
        return reasons

    @cached_property
    def _watchlist(self) -> Sequence[Competitor]:
        """The watched companies. A command that needs the watchlist reports its faults itself."""
        try:
            return self._workspace.watchlist().competitors
        except InputError:
            return ()

    def _verdicts(
        self, standing: Sequence[QuotedFinding], subject: Subject, asker: Asker | None
    ) -> list[Verdict | None]:
        """Return a verdict on every finding's headline, or None where the quote is about another company.

        The models are asked only where code cannot decide.
        """
        settled = [settled_headline(quoted, subject) for quoted in standing]
        headlines = {
            index: headline_claim(quoted, subject)
            for index, quoted in enumerate(standing)
            if not settled[index]
        }
        companies = {
            index: claim
            for index, quoted in enumerate(standing)
            if asker and (claim := company_claim(quoted, subject))
        }
        verdicts = self._claims.check(
            [*headlines.values(), *companies.values()], asker, subject.competitor.name
        )
        for index, verdict in zip(headlines, verdicts, strict=False):
            settled[index] = verdict
        for index, verdict in zip(companies, verdicts[len(headlines) :], strict=True):
            if verdict.objection == NOT_JUDGED_TRUE:
                settled[index] = None
        return settled


def _record(checked: Checked, quoted: QuotedFinding, subject: Subject, verdict: Verdict | None) -> None:
    """Add a finding's event to `checked`, with whatever of it is withheld.

    Findings on one quote make one event, which has a headline that passed if any did.
    """
    name, url = subject.competitor.name, quoted.evidence.url
    if verdict is None:
        checked.withheld.append(Withheld(competitor=name, what="finding", reason=OTHER_COMPANY, url=url))
        return
    event = event_from(quoted, subject, verdict)
    place = next((place for place, earlier in enumerate(checked.events) if earlier.id == event.id), None)
    if place is None:
        checked.events.append(event)
    elif "rules" in event.checks and "rules" not in checked.events[place].checks:
        checked.events[place] = event
    if verdict.objection:
        stand_in = "title" if "title" in event.checks else "quote"
        reason = f"The headline {verdict.objection.reason}, so the {stand_in} stands in for it."
        checked.withheld.append(Withheld(competitor=name, what="headline", reason=reason, url=url))


def _for_reviewer(
    text: str, events: Sequence[Event], background: Sequence[str], rest_of_profile: str, room: int
) -> JudgedClaim:
    """Pair an analysis with all that it may draw on or, if that is longer than `room`, with an excerpt.

    An excerpt may lose what happened, so the headlines are always included.
    """
    source = Premise("\n\n".join([source_text_of(events), rest_of_profile, *background]))
    excerpt = source.for_judge(text, room)
    headlines = (full_stop(event.headline) for event in events)
    return JudgedClaim(text, " ".join([*(line for line in headlines if line not in excerpt), excerpt]))
