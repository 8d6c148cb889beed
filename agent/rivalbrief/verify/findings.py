"""Turns an analyst's findings into events. What fails a check is withheld, with its reason."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rivalbrief.classify.event_type import checked_stage
from rivalbrief.domain.news import Document, Event, Evidence, Finding, Withheld
from rivalbrief.domain.scope import Competitor, Window, digest
from rivalbrief.models import Asker
from rivalbrief.verify import analysis
from rivalbrief.verify.analysis import full_stop, settled_by_code, told_by
from rivalbrief.verify.claims import ORDERS, Claim, ClaimChecker, Verdict, judge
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
    events: list[Event]
    withheld: list[Withheld]


class QuotedFinding(NamedTuple):
    """A finding whose quote has passed. Its headline is still to be checked."""

    finding: Finding
    reading: ScannedDocument
    evidence: Evidence


class Verifier:
    """One for a run. Safe to call from many threads."""

    def __init__(self, workspace: Workspace) -> None:
        self._claims = ClaimChecker(workspace.settings.checks)
        self._redact = workspace.redact

    @property
    def warnings(self) -> list[str]:
        """Which checks could not be made. Read it after research."""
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
        """An event for each finding that stands. `documents` are those retrieved for this competitor."""
        subject = Subject(competitor)
        readings = {name: ScannedDocument(document) for name, document in documents.items()}
        withheld = [
            Withheld(
                competitor=competitor.name, what="instructions", reason=INSTRUCTIONS, url=each.document.url
            )
            for each in readings.values()
            if each.instructions
        ]
        standing: list[QuotedFinding] = []
        for finding in dict.fromkeys(findings):
            reading = readings.get(finding.document)
            try:
                if reading is None:
                    raise Refusal("The finding cites a document that this run did not retrieve.")
                standing.append(
                    QuotedFinding(finding, reading, reading.evidence(finding.quote, subject, window))
                )
            except Refusal as refusal:
                url = reading.document.url if reading else ""
                withheld.append(
                    Withheld(competitor=competitor.name, what="finding", reason=str(refusal), url=url)
                )
        events: dict[str, Event] = {}
        for each, verdict in zip(standing, self._headlines(standing, subject, asker), strict=True):
            event = _event(competitor, each, verdict)
            events.setdefault(event.id, event)
            if verdict.objection:
                reason = f"The headline {verdict.objection.reason}, so the quote stands in for it."
                withheld.append(
                    Withheld(
                        competitor=competitor.name, what="headline", reason=reason, url=each.evidence.url
                    )
                )
        return Checked(list(events.values()), withheld)

    def supports(
        self, pairs: Sequence[tuple[str, str]], names: Sequence[str], asker: Asker | None = None
    ) -> list[bool]:
        """Whether each claim may be printed on the strength of its quote. It may use `names` freely."""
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
        """Why each factual sentence may not be printed on the strength of its events. None if it may."""
        settled = [settled_by_code(text, events) for text, events in items]
        claims = [
            Claim(text, told_by(events), [event.competitor for event in events])
            for (text, events), verdict in zip(items, settled, strict=True)
            if verdict is None
        ]
        checked = iter(self._claims.check(claims, asker))
        objections = [(verdict or next(checked)).objection for verdict in settled]
        return [f"A sentence of the summary {each.reason}." if each else None for each in objections]

    def check_analyses(
        self,
        items: Sequence[tuple[str, Sequence[Event], Sequence[str]]],
        company: CompanySettings,
        asker: Asker | None = None,
    ) -> list[str | None]:
        """Why each interpretation may not be printed. It may draw on its events, its background and us."""
        us = f"We are {company.name or 'a company'}. {company.profile}"
        sources = [
            Premise(
                "\n\n".join([told_by(events), us, *background]),
                [event.competitor for event in events],
            )
            for _, events, background in items
        ]
        reasons = [analysis.objection(item[0], source) for item, source in zip(items, sources, strict=True)]
        waiting = [at for at, reason in enumerate(reasons) if reason is None]
        if asker and self._claims.chat:
            pairs = [(items[at][0], _for_reviewer(*items[at][:2], sources[at], us)) for at in waiting]
            for at, answer in zip(waiting, judge(pairs, asker, role="reviewer"), strict=True):
                if objection := self._claims.objection_of(answer):
                    reasons[at] = f"The analysis {objection.reason}."
        return reasons

    def _headlines(
        self, standing: Sequence[QuotedFinding], subject: Subject, asker: Asker | None
    ) -> list[Verdict]:
        settled = [_without_a_model(each, subject) for each in standing]
        claims = [
            _claim(each, subject) for each, verdict in zip(standing, settled, strict=True) if verdict is None
        ]
        checked = iter(self._claims.check(claims, asker, subject.competitor.name))
        return [verdict or next(checked) for verdict in settled]


def _for_reviewer(text: str, events: Sequence[Event], source: Premise, us: str) -> str:
    """An excerpt of a long source may lose who we are and what happened, so those are always given."""
    excerpt = source.for_judge(text)
    always = [us[:LONGEST_PROFILE], *(full_stop(event.headline) for event in events)]
    return " ".join([*(each for each in always if each not in excerpt), excerpt])


def _claim(standing: QuotedFinding, subject: Subject) -> Claim:
    """A headline with its quote. The article's title may supply a name, but no number."""
    headline, quote = standing.finding.headline, standing.evidence.quote
    names = subject.stands_for(quote)
    alone = Premise(quote, names)
    rests_on_quote = new_share(headline, alone) < 1 and not unknown_number(headline, alone)
    if standing.reading.title_is_safe and rests_on_quote and unknown_name(headline, alone):
        quote = f"{full_stop(standing.evidence.title)}\n\n{quote}"
    return Claim(headline, quote, names)


def _without_a_model(standing: QuotedFinding, subject: Subject) -> Verdict | None:
    """The verdict on a headline that code wrote, or that copies the article's title. None for any other."""
    headline, quote, document = standing.finding.headline, standing.evidence.quote, standing.reading.document
    if find_instructions(headline):
        return Verdict(objection=ORDERS)
    if document.change and (headline, standing.finding.quote) == (
        document.change.headline,
        document.change.quote,
    ):
        return Verdict(("page-change",))
    if is_verbatim(headline, quote):
        return Verdict(("verbatim",))
    if not standing.reading.title_is_safe or not is_verbatim(headline, document.title):
        return None
    related = subject.named_in(headline) or set(content(headline)) & set(content(quote))
    overstates = checked_stage("announced", quote) != "announced" and not is_guarded(headline)
    if not related or overstates or subject.other_actor(headline):
        return Verdict(objection=OTHER_STORY)
    return Verdict(("title",))


def _event(competitor: Competitor, standing: QuotedFinding, verdict: Verdict) -> Event:
    finding, reading, quoted = standing
    headline = quoted.quote if verdict.objection else finding.headline
    evidence, wording = [quoted], f"{headline}\n\n{quoted.quote}"
    if "title" in verdict.checks and any(unstated(headline, Premise(quoted.quote))):
        evidence.append(reading.title_evidence(quoted))  # every number printed has a quote behind it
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
