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
from rivalbrief.verify.analysis import told_by
from rivalbrief.verify.premise import Premise, locate
from rivalbrief.verify.rules import unknown_number

SYMBOL = re.compile(r"\s\([A-Z0-9.:-]{1,16}\)")
NOT_THE_SOURCES_WORDS = {"page-change", "reworded"}  # code's and the team's editor's, held by the checksums


class Audit(NamedTuple):
    counts: dict[str, int]
    """How much was checked."""
    problems: list[str]


def audit(folder: Path) -> Audit:
    """Everything in a brief's folder that is no longer as it was written."""
    report = reports.load_report(folder)
    documents: dict[str, Document] = {}
    problems = []
    for name in sorted(reports.cited(report)):
        try:
            documents[name] = _source(folder, name)
        except InputError as error:
            problems.append(str(error))
    for event in report.events:
        problems += [f"{event.competitor}: event {event.id}: {each}" for each in _event(event, documents)]
    for place, cited in reports.citations(report):
        problems += [f"{place}: {each}" for each in _citation(cited, documents)]
    problems += [*_references(report), *_summary(report)]
    if not (folder / reports.CHECKSUMS).is_file():
        return Audit({}, [*problems, f"{reports.CHECKSUMS} has been removed"])
    sealed = reports.read_json(folder / reports.CHECKSUMS)
    parts, pages = sealed.get("report"), sealed.get("pages")
    if not isinstance(parts, dict) or not isinstance(pages, dict):
        raise InputError(f"{folder / reports.CHECKSUMS} is damaged. Restore it, or run that date again.")
    problems += _differences(parts, reports.checksums(reports.read_json(folder / reports.REPORT)))
    # Readers' own files are passed over.
    ours = {name: now for name, now in reports.pages(folder).items() if name in pages}
    problems += _differences(pages, ours)
    figures = sum(len(competitor.figures) for competitor in report.competitors)
    counts = {
        "events": len(report.events),
        "figures": figures,
        "sources": len(documents),
        "pages": len(pages),
    }
    return Audit(counts, problems)


def _source(folder: Path, name: str) -> Document:
    place = f"{reports.EVIDENCE}/{name}.json"
    if not name.isalnum() or not (folder / place).is_file():
        raise InputError(f"{place} has been removed")
    document = reports.load_document(folder / place)
    if document.id != name:
        raise InputError(f"{place} has been changed")
    return document


def _event(event: Event, documents: Mapping[str, Document]) -> Iterator[str]:
    if not event.evidence:
        yield "it has no evidence"
    checks = (*event.checks, *event.edits)
    yield from _statement(event.headline, checks, event.evidence, event.competitor, documents)
    for number, fact in enumerate(event.facts, 1):
        problems = _statement(fact.headline, fact.checks, [fact.evidence], event.competitor, documents)
        yield from (f"fact {number}: {each}" for each in problems)


def _statement(
    headline: str,
    checks: Collection[str],
    evidence: Sequence[Evidence],
    company: str,
    documents: Mapping[str, Document],
) -> Iterator[str]:
    for each in evidence:
        yield from _citation(each, documents)
    sources = [documents[each.document].content for each in evidence if each.document in documents]
    if len(sources) < len(evidence) or NOT_THE_SOURCES_WORDS & {*checks}:
        return
    if {"verbatim", "title"} & {*checks}:
        if not any(locate(_bare(headline), _bare(text)) for text in sources):
            yield "the headline is not in the stored source"
        return
    quotes = [each.quote for each in evidence]  # a sum must be worked out from one of them
    if all(unknown_number(headline, Premise(text, [company])) for text in [*quotes, " | ".join(quotes)]):
        yield "the headline gives a number that its quotes do not"


def _references(report: Report) -> Iterator[str]:
    """Whatever cites an event must find it in the report."""
    citing: list[tuple[str, Sequence[str]]] = [("the top moves", report.top)]
    citing += [(f"the summary: sentence {at}", each.events) for at, each in enumerate(report.summary, 1)]
    if recap := report.recap:
        citing += [
            (f"the recap: story {at}", (arc.lead, *arc.events)) for at, arc in enumerate(recap.arcs, 1)
        ]
        citing += [
            (f"the recap: the direction of {each.competitor}", each.events) for each in recap.directions
        ]
    known = {event.id for event in report.events}
    for place, names in citing:
        yield from (
            f"{place}: there is no event {name}" for name in dict.fromkeys(names) if name not in known
        )


def _summary(report: Report) -> Iterator[str]:
    for number, sentence in enumerate(report.summary, 1):
        events = [event for event in report.events if event.id in sentence.events]
        if sentence.interpretation:
            continue
        if not sentence.events:
            yield f"the summary: sentence {number}: it cites no event"
        elif events and unknown_number(
            sentence.text, Premise(told_by(events), [each.competitor for each in events])
        ):
            yield f"the summary: sentence {number}: it gives a number that its events do not"


def _bare(text: str) -> str:
    """Without ticker symbols, which a printed headline leaves out."""
    return SYMBOL.sub("", without_tickers(text))


def _citation(cited: Evidence | Passage, documents: Mapping[str, Document]) -> Iterator[str]:
    if document := documents.get(cited.document):
        if not cited.quote or document.content[cited.start : cited.end] != cited.quote:
            yield "the quote is not what the stored source says"
        if (cited.url, cited.published) != (document.url, document.published):
            yield "the address or the date is not the stored source's"


def _differences(then: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    for name in {**then, **now}:
        if then.get(name) != now.get(name):
            fate = "removed" if name not in now else "changed" if name in then else "added"
            yield f"{name} has been {fate}"
