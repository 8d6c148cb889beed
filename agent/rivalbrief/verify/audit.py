"""Repeats the checks on a stored brief, offline."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, Event, Evidence
from rivalbrief.domain.report import Passage, Report
from rivalbrief.store import reports
from rivalbrief.text.sentences import without_tickers
from rivalbrief.verify.analysis import source_text_of
from rivalbrief.verify.premise import Premise, locate
from rivalbrief.verify.rules import unknown_number

SYMBOL = re.compile(r"\s\([A-Z0-9.:-]{1,16}\)")
# Headlines that code wrote or a person corrected. Only the checksums protect them.
NOT_THE_SOURCES_WORDS = {"page-change", "reworded"}


class Audit(NamedTuple):
    """The result of checking a stored brief: how much was checked, and what is wrong."""

    counts: dict[str, int]
    """How much was checked."""
    problems: list[str]


def audit(folder: Path) -> Audit:
    """Check a brief's folder against its stored sources and checksums, and list all that has changed."""
    report = reports.load_report(folder)
    documents: dict[str, Document] = {}
    problems = []
    for name in sorted(reports.cited(report)):
        try:
            documents[name] = _load_source(folder, name)
        except InputError as error:
            problems.append(str(error))
    for event in report.events:
        for problem in _event_problems(event, documents):
            problems.append(f"{event.competitor}: event {event.id}: {problem}")
    for place, cited in reports.citations(report):
        problems += [f"{place}: {problem}" for problem in _citation_problems(cited, documents)]
    problems += [*_reference_problems(report), *_summary_problems(report)]
    if not (folder / reports.CHECKSUMS).is_file():
        return Audit({}, [*problems, f"{reports.CHECKSUMS} has been removed"])
    checksums = reports.read_json(folder / reports.CHECKSUMS)
    parts, pages = checksums.get("report"), checksums.get("pages")
    if not isinstance(parts, dict) or not isinstance(pages, dict):
        raise InputError(f"{folder / reports.CHECKSUMS} is damaged. Restore it, or run that date again.")
    problems += _differences(parts, reports.checksums(reports.read_json(folder / reports.REPORT)))
    # Files that readers added to the folder are not checked.
    written = {name: checksum for name, checksum in reports.pages(folder).items() if name in pages}
    problems += _differences(pages, written)
    figures = sum(len(competitor.figures) for competitor in report.competitors)
    counts = {
        "events": len(report.events),
        "figures": figures,
        "sources": len(documents),
        "pages": len(pages),
    }
    return Audit(counts, problems)


def _load_source(folder: Path, name: str) -> Document:
    """Load a stored source by its id, or raise InputError if it has been removed or changed."""
    place = f"{reports.EVIDENCE}/{name}.json"
    if not name.isalnum() or not (folder / place).is_file():
        raise InputError(f"{place} has been removed")
    document = reports.load_document(folder / place)
    if document.id != name:
        raise InputError(f"{place} has been changed")
    return document


def _event_problems(event: Event, documents: Mapping[str, Document]) -> Iterator[str]:
    if not event.evidence:
        yield "it has no evidence"
    checks = (*event.checks, *event.edits)
    yield from _headline_problems(event.headline, checks, event.evidence, event.competitor, documents)
    for number, fact in enumerate(event.facts, 1):
        problems = _headline_problems(
            fact.headline, fact.checks, [fact.evidence], event.competitor, documents
        )
        yield from (f"fact {number}: {problem}" for problem in problems)


def _headline_problems(
    headline: str,
    checks: Collection[str],
    evidence: Sequence[Evidence],
    company: str,
    documents: Mapping[str, Document],
) -> Iterator[str]:
    """Yield what is wrong with a headline's citations, its wording and its numbers."""
    for cited in evidence:
        yield from _citation_problems(cited, documents)
    sources = [documents[cited.document].content for cited in evidence if cited.document in documents]
    if len(sources) < len(evidence) or NOT_THE_SOURCES_WORDS & {*checks}:
        return
    if {"verbatim", "title"} & {*checks}:
        if not any(locate(_without_symbols(headline), _without_symbols(text)) for text in sources):
            yield "the headline is not in the stored source"
        return
    quotes = [cited.quote for cited in evidence]  # a sum must be worked out from one of them
    if all(unknown_number(headline, Premise(text, [company])) for text in [*quotes, " | ".join(quotes)]):
        yield "the headline gives a number that its quotes do not"


def _reference_problems(report: Report) -> Iterator[str]:
    """Yield a problem for every cited event that the report does not hold."""
    citing: list[tuple[str, Sequence[str]]] = [("the top moves", report.top)]
    for number, sentence in enumerate(report.summary, 1):
        citing.append((f"the summary: sentence {number}", sentence.events))
    if recap := report.recap:
        for number, arc in enumerate(recap.arcs, 1):
            citing.append((f"the recap: story {number}", (arc.lead, *arc.events)))
        for direction in recap.directions:
            citing.append((f"the recap: the direction of {direction.competitor}", direction.events))
    known = {event.id for event in report.events}
    for place, event_ids in citing:
        for event_id in dict.fromkeys(event_ids):
            if event_id not in known:
                yield f"{place}: there is no event {event_id}"


def _summary_problems(report: Report) -> Iterator[str]:
    """Yield a problem for every factual sentence that cites no event, or gives a number that they lack."""
    for number, sentence in enumerate(report.summary, 1):
        events = [event for event in report.events if event.id in sentence.events]
        if sentence.interpretation:
            continue
        source = Premise(source_text_of(events), [event.competitor for event in events])
        if not sentence.events:
            yield f"the summary: sentence {number}: it cites no event"
        elif events and unknown_number(sentence.text, source):
            yield f"the summary: sentence {number}: it gives a number that its events do not"


def _without_symbols(text: str) -> str:
    """Remove ticker symbols, which a printed headline leaves out."""
    return SYMBOL.sub("", without_tickers(text))


def _citation_problems(cited: Evidence | Passage, documents: Mapping[str, Document]) -> Iterator[str]:
    if document := documents.get(cited.document):
        if not cited.quote or document.content[cited.start : cited.end] != cited.quote:
            yield "the quote is not what the stored source says"
        if (cited.url, cited.published) != (document.url, document.published):
            yield "the address or the date is not the stored source's"


def _differences(then: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    """Yield a message for every name whose checksum was added, removed or changed."""
    for name in {**then, **now}:
        if then.get(name) != now.get(name):
            fate = "removed" if name not in now else "changed" if name in then else "added"
            yield f"{name} has been {fate}"
