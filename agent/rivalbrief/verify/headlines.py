"""Decides what headline and stage a finding is printed with, once its quote has passed."""

from typing import NamedTuple

from rivalbrief.classify.features import is_own
from rivalbrief.classify.stage import checked_stage, stage_of
from rivalbrief.domain.news import Event, Evidence, Finding, Stage
from rivalbrief.domain.scope import digest
from rivalbrief.text.sentences import headline_of
from rivalbrief.verify.analysis import full_stop
from rivalbrief.verify.claims import HOLDS_INSTRUCTIONS, Claim, Verdict
from rivalbrief.verify.evidence import ScannedDocument, Subject, is_verbatim
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.rules import is_guarded, new_share, objection, unknown_name, unknown_number, unstated
from rivalbrief.verify.tokens import content

SOURCE_CHECKS = ("retrieved", "window", "company", "quote", "no-instructions")
OTHER_STORY = Objection("is the article's title, which does not tell what the quote tells")
DROPS_HEDGE = Objection("drops the source's hedge")
LONG_QUOTE = 20  # words, from which a quote makes a poor headline
MOST_NEW_IN_TITLE = 0.5  # of the words of a title that tells what a quote tells


class QuotedFinding(NamedTuple):
    """A finding whose quote has passed. Its headline is still to be checked."""

    finding: Finding
    scanned: ScannedDocument
    evidence: Evidence
    question: str = ""
    """The question that it answers, if it is an answer."""


def headline_claim(standing: QuotedFinding, subject: Subject) -> Claim:
    """Build the claim of a headline against its quote. The title may supply a name, but no number."""
    headline, quote = standing.finding.headline, standing.evidence.quote
    names = subject.stands_for(quote)
    alone = Premise(quote, names)
    rests_on_quote = new_share(headline, alone) < 1 and not unknown_number(headline, alone)
    if standing.scanned.title_is_safe and rests_on_quote and unknown_name(headline, alone):
        quote = f"{full_stop(standing.evidence.title)}\n\n{quote}"
    return Claim(headline, quote, names, _before(standing, subject), standing.question)


def company_claim(standing: QuotedFinding, subject: Subject) -> Claim | None:
    """Build the claim that a quote is about the competitor, or None if the quote or its source shows that.

    A quote stands in for a refused headline, so refusing the headline would not remove another firm's fact.
    """
    document, quote = standing.scanned.document, standing.evidence.quote
    if document.change or is_own(subject.competitor, document) or subject.named_in(quote):
        return None
    text = f"The quote is news of {subject.competitor.name}, and not only of another company."
    return Claim(text, quote, before=_before(standing, subject), judge_only=True)


def settled_headline(standing: QuotedFinding, subject: Subject) -> Verdict | None:
    """Return the verdict on a headline if it needs no model, or else None.

    That is so if code wrote it, if it copies the source, or if it states a rumour as fact.
    """
    headline, quote, document = standing.finding.headline, standing.evidence.quote, standing.scanned.document
    if find_instructions(headline):
        return Verdict(objection=HOLDS_INSTRUCTIONS)
    change = document.change
    if change and headline == change.headline and standing.finding.quote == change.quote:
        return Verdict(("page-change",))
    if is_verbatim(headline, quote):
        return Verdict(("verbatim",))
    if standing.scanned.title_is_safe and is_verbatim(headline, document.title):
        return _title_verdict(headline, quote, subject)
    hedged = is_guarded(headline) or stage_of(headline) == "rumoured"
    if not hedged and stage_of(Premise(quote).excerpt(headline, 1)) == "rumoured":
        return Verdict(objection=DROPS_HEDGE)
    return None


def event_from(standing: QuotedFinding, subject: Subject, verdict: Verdict) -> Event:
    """Build the event for a finding. If its headline failed, the source's own words take its place."""
    finding, scanned, quoted, _ = standing
    headline, checks = (
        _stand_in(standing, subject) if verdict.objection else (finding.headline, verdict.checks)
    )
    evidence = [quoted]
    if "title" in checks and any(unstated(headline, Premise(quoted.quote))):
        evidence.append(scanned.title_evidence(quoted))  # every number printed has a quote behind it
    return Event(
        id=digest(subject.competitor.slug, quoted.document, quoted.start, quoted.end, finding.type),
        competitor=subject.competitor.name,
        type=finding.type,
        stage=_stage(standing, subject, headline, verdict),
        date=quoted.published,
        headline=" ".join(headline.split()),
        evidence=tuple(evidence),
        weight=finding.weight,
        checks=(*SOURCE_CHECKS, *checks),
    )


def _before(standing: QuotedFinding, subject: Subject) -> str:
    """Return the text before a quote, if the quote needs it to be understood."""
    if subject.is_clear_in(standing.evidence.quote):
        return ""
    return subject.text_before(standing.scanned.document, standing.evidence.start)


def _title_verdict(title: str, quote: str, subject: Subject) -> Verdict:
    related = subject.named_in(title) or set(content(title)) & set(content(quote))
    overstates = checked_stage("announced", quote) != "announced" and not is_guarded(title)
    if not related or overstates or subject.other_actor(title):
        return Verdict(objection=OTHER_STORY)
    return Verdict(("title",))


def _stand_in(standing: QuotedFinding, subject: Subject) -> tuple[str, tuple[str, ...]]:
    """Return what takes the place of a refused headline, with its check.

    It is the quote or, if that is long, the article's title where the title tells the same.
    """
    quote, title = standing.evidence.quote, headline_of(standing.evidence.title)
    if len(quote.split()) > LONG_QUOTE >= len(title.split()) and not standing.question:
        source = Premise(quote, subject.names)
        tells_the_same = new_share(title, source) <= MOST_NEW_IN_TITLE and not objection(title, source)
        if tells_the_same and subject.named_in(title) and not _title_verdict(title, quote, subject).objection:
            return title, ("title",)
    return quote, ("verbatim",)


def _stage(standing: QuotedFinding, subject: Subject, headline: str, verdict: Verdict) -> Stage:
    """Return the analyst's stage, corrected by the source's wording.

    An analyst whose headline was refused is not trusted that the thing is done, and the title's hedge counts.
    """
    claimed, quote, title = standing.finding.stage, standing.evidence.quote, standing.evidence.title
    if "page-change" in verdict.checks:
        return claimed
    if verdict.objection and claimed != "rumoured":
        shared = set(content(title)) & set(content(quote)) - set(content(" ".join(subject.names)))
        claimed = "rumoured" if shared and stage_of(title) == "rumoured" else stage_of(quote)
    return checked_stage(claimed, f"{headline}\n\n{quote}")
