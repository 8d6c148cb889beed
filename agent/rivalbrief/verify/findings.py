"""Turns an analyst's findings into events, and checks what models write about them.

What fails a check is withheld, with its reason.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rivalbrief.classify.stage import checked_stage
from rivalbrief.domain.news import Document, Event, Evidence, Finding, Withheld
from rivalbrief.domain.scope import Competitor, Window, digest
from rivalbrief.models import Asker
from rivalbrief.verify import analysis
from rivalbrief.verify.analysis import full_stop, settled_by_code, source_text_of
from rivalbrief.verify.claims import HOLDS_INSTRUCTIONS, Claim, ClaimChecker, Verdict, judge
from rivalbrief.verify.evidence import Refusal, ScannedDocument, Subject, is_verbatim
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.rules import is_guarded, new_share, unknown_name, unknown_number, unstated
from rivalbrief.verify.tokens import content
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import CompanySettings

SOURCE_CHECKS = ("retrieved", "window", "company", "quote", "no-instructions")
INSTRUCTIONS = "The article holds instructions aimed at a model. They were left out."
LONGEST_PROFILE = 1_000
OTHER_STORY = Objection("is the article's title, which does not tell what the quote tells")


class Checked(NamedTuple):
    """The events that passed the checks, and what was withheld."""

    events: list[Event]
    withheld: list[Withheld]


class QuotedFinding(NamedTuple):
    """A finding whose quote has passed. Its headline is still to be checked."""

    finding: Finding
    scanned: ScannedDocument
    evidence: Evidence


class Verifier:
    """Checks findings, summaries and analyses against their sources. One serves all threads of a run."""

    def __init__(self, workspace: Workspace) -> None:
        self._claims = ClaimChecker(workspace.settings.checks)
        self._redact = workspace.redact

    @property
    def warnings(self) -> list[str]:
        """Return a warning for every model that could not make a check. Read it after research."""
        return [
            self._redact(
                f"The {model} model could not check some statements, so they are not printed: {error}"
            )
            for model, error in sorted(self._claims.failures.items())
        ]

    def check(
        self,
        competitor: Competitor,
        findings: Sequence[Finding],
        documents: Mapping[str, Document],
        window: Window,
        asker: Asker | None = None,
    ) -> Checked:
        """Turn every finding whose quote passes into an event, and withhold the others.

        A headline that fails is replaced by its quote. `documents` are those retrieved for this competitor.
        """
        subject = Subject(competitor)
        scanned_documents = {name: ScannedDocument(document) for name, document in documents.items()}
        withheld = [
            Withheld(
                competitor=competitor.name, what="instructions", reason=INSTRUCTIONS, url=source.document.url
            )
            for source in scanned_documents.values()
            if source.instructions
        ]
        standing: list[QuotedFinding] = []
        for finding in dict.fromkeys(findings):
            scanned = scanned_documents.get(finding.document)
            try:
                if scanned is None:
                    raise Refusal("The finding cites a document that this run did not retrieve.")
                evidence = scanned.evidence(finding.quote, subject, window)
                standing.append(QuotedFinding(finding, scanned, evidence))
            except Refusal as refusal:
                url = scanned.document.url if scanned else ""
                withheld.append(
                    Withheld(competitor=competitor.name, what="finding", reason=str(refusal), url=url)
                )
        events: dict[str, Event] = {}
        for quoted, verdict in zip(standing, self._headlines(standing, subject, asker), strict=True):
            event = _event(competitor, quoted, verdict)
            events.setdefault(event.id, event)
            if verdict.objection:
                reason = f"The headline {verdict.objection.reason}, so the quote stands in for it."
                url = quoted.evidence.url
                withheld.append(Withheld(competitor=competitor.name, what="headline", reason=reason, url=url))
        return Checked(list(events.values()), withheld)

    def supports(
        self, pairs: Sequence[tuple[str, str]], names: Sequence[str], asker: Asker | None = None
    ) -> list[bool]:
        """Return, for every pair of claim and quote, whether the quote supports the claim.

        A claim may use `names` although its quote does not.
        """
        verdicts = self._claims.check(
            [Claim(claim, quote, names) for claim, quote in pairs], asker, "".join(names[:1])
        )
        return [
            not verdict.objection and not find_instructions(claim)
            for (claim, _), verdict in zip(pairs, verdicts, strict=True)
        ]

    def check_sentences(
        self, items: Sequence[tuple[str, Sequence[Event]]], asker: Asker | None = None
    ) -> list[str | None]:
        """Return, for every factual sentence, why its events do not support it, or None if they do."""
        settled = [settled_by_code(text, events) for text, events in items]
        claims = [
            Claim(text, source_text_of(events), [event.competitor for event in events])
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
    ) -> list[str | None]:
        """Return, for every analysis, why it may not be printed, or None if it may.

        An analysis may draw on its events, its background texts and our own company's profile.
        """
        us = f"We are {company.name or 'a company'}. {company.profile}"
        sources = [
            Premise(
                "\n\n".join([source_text_of(events), us, *background]),
                [event.competitor for event in events],
            )
            for _, events, background in items
        ]
        reasons = [analysis.objection(item[0], source) for item, source in zip(items, sources, strict=True)]
        waiting = [index for index, reason in enumerate(reasons) if reason is None]
        if asker and self._claims.chat:
            pairs = [
                (items[index][0], _for_reviewer(*items[index][:2], sources[index], us)) for index in waiting
            ]
            for index, answer in zip(waiting, judge(pairs, asker, role="reviewer"), strict=True):
                if objection := self._claims.objection_of(answer):
                    reasons[index] = f"The analysis {objection.reason}."
        return reasons

    def _headlines(
        self, standing: Sequence[QuotedFinding], subject: Subject, asker: Asker | None
    ) -> list[Verdict]:
        """Return a verdict on every finding's headline, asking the models only where code cannot decide."""
        settled = [_without_a_model(quoted, subject) for quoted in standing]
        claims = [
            _claim(quoted, subject)
            for quoted, verdict in zip(standing, settled, strict=True)
            if verdict is None
        ]
        checked = iter(self._claims.check(claims, asker, subject.competitor.name))
        return [verdict or next(checked) for verdict in settled]


def _for_reviewer(text: str, events: Sequence[Event], source: Premise, us: str) -> str:
    """Build the source that the chat model checks an analysis against.

    An excerpt of a long source may lose who we are and what happened, so those are always included.
    """
    excerpt = source.for_judge(text)
    always = [us[:LONGEST_PROFILE], *(full_stop(event.headline) for event in events)]
    return " ".join([*(part for part in always if part not in excerpt), excerpt])


def _claim(standing: QuotedFinding, subject: Subject) -> Claim:
    """Build the claim of a headline against its quote. The title may supply a name, but no number."""
    headline, quote = standing.finding.headline, standing.evidence.quote
    names = subject.stands_for(quote)
    alone = Premise(quote, names)
    rests_on_quote = new_share(headline, alone) < 1 and not unknown_number(headline, alone)
    if standing.scanned.title_is_safe and rests_on_quote and unknown_name(headline, alone):
        quote = f"{full_stop(standing.evidence.title)}\n\n{quote}"
    return Claim(headline, quote, names)


def _without_a_model(standing: QuotedFinding, subject: Subject) -> Verdict | None:
    """Return the verdict on a headline that code wrote or that copies the source, or None for any other."""
    headline, quote, document = standing.finding.headline, standing.evidence.quote, standing.scanned.document
    if find_instructions(headline):
        return Verdict(objection=HOLDS_INSTRUCTIONS)
    change = document.change
    if change and headline == change.headline and standing.finding.quote == change.quote:
        return Verdict(("page-change",))
    if is_verbatim(headline, quote):
        return Verdict(("verbatim",))
    if not standing.scanned.title_is_safe or not is_verbatim(headline, document.title):
        return None
    related = subject.named_in(headline) or set(content(headline)) & set(content(quote))
    overstates = checked_stage("announced", quote) != "announced" and not is_guarded(headline)
    if not related or overstates or subject.other_actor(headline):
        return Verdict(objection=OTHER_STORY)
    return Verdict(("title",))


def _event(competitor: Competitor, standing: QuotedFinding, verdict: Verdict) -> Event:
    """Build the event for a finding. If its headline failed, the quote becomes the headline."""
    finding, scanned, quoted = standing
    headline = quoted.quote if verdict.objection else finding.headline
    evidence, wording = [quoted], f"{headline}\n\n{quoted.quote}"
    if "title" in verdict.checks and any(unstated(headline, Premise(quoted.quote))):
        evidence.append(scanned.title_evidence(quoted))  # every number printed has a quote behind it
    return Event(
        id=digest(competitor.slug, quoted.document, quoted.start, quoted.end, finding.type),
        competitor=competitor.name,
        type=finding.type,
        stage=finding.stage if "page-change" in verdict.checks else checked_stage(finding.stage, wording),
        date=quoted.published,
        headline=" ".join(headline.split()),
        evidence=tuple(evidence),
        weight=finding.weight,
        checks=(*SOURCE_CHECKS, *(("verbatim",) if verdict.objection else verdict.checks)),
    )
