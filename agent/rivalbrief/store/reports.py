"""Writes and reads the record of a brief: report.json, the sources that it quotes, and their checksums."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, Evidence
from rivalbrief.domain.report import REPORT_FORMAT, Passage, Report
from rivalbrief.domain.scope import digest
from rivalbrief.domain.state import Step
from rivalbrief.files.reading import write_atomically

REPORT, EVIDENCE, CHECKSUMS, TRACE = "report.json", "evidence", "checksums.json", "trace.jsonl"
TRACE_FORMAT = 1
PAGES = (".html", ".md", ".csv", ".docx", ".pdf", ".pptx")
_OPTIONAL_PARTS = {
    "top": "the order of the top moves",
    "summary": "the summary",
    "recap": "the recap",
    "battlecard": "the battlecard",
    "comparison": "the comparison",
}


def write_record(folder: Path, report: Report, documents: Mapping[str, Document]) -> None:
    """Store a report with the documents that it quotes, and checksums of it and of the folder's pages."""
    stored = write_report(folder, report, documents)
    _write(folder / CHECKSUMS, {"format": REPORT_FORMAT, "report": checksums(stored), "pages": pages(folder)})


def write_report(folder: Path, report: Report, documents: Mapping[str, Document]) -> dict[str, Any]:
    """Store the documents that a report quotes, and then the report. Returns the report as stored."""
    for name in sorted(cited(report) & documents.keys()):
        write_document(folder, name, documents[name])
    stored = report.model_dump(mode="json")
    _write(folder / REPORT, stored)
    return stored


def write_document(folder: Path, name: str, document: Document) -> None:
    """Store a source in a report's folder, unless it is there: its name is a digest of its content."""
    path = folder / EVIDENCE / f"{name}.json"
    if not path.exists():
        write_atomically(path, document_json(document))


def document_json(document: Document) -> str:
    """Return the text of a stored source's file."""
    return _json({"format": REPORT_FORMAT, **document.model_dump(mode="json")})


def trace_jsonl(trace: Sequence[Step]) -> str:
    """Return `trace.jsonl`: one step a line, each with the format, so that any line can be read alone."""
    return "".join(json.dumps({"format": TRACE_FORMAT, **step.model_dump()}) + "\n" for step in trace)


def update_page_checksums(folder: Path) -> None:
    """Update the checksums of a folder's pages after they were rendered again. The report's own stay."""
    _write(folder / CHECKSUMS, read_json(folder / CHECKSUMS) | {"pages": pages(folder)})


def load_report(folder: Path) -> Report:
    """Read the report in a brief's folder. Raises InputError if it is missing or damaged."""
    path = folder / REPORT
    if not path.is_file():
        raise InputError(f"{folder} holds no {REPORT}. Name one brief's folder, such as reports/2026-03-16.")
    try:
        return Report.model_validate(read_json(path))
    except ValidationError as error:
        raise _damaged(path, error) from error


def load_unchanged(folder: Path) -> tuple[Report, dict[str, Document]]:
    """Read a brief's report and the sources that it cites. Raises InputError if either has been changed."""
    report = load_report(folder)
    paths = {name: folder / EVIDENCE / f"{name}.json" for name in cited(report) if name.isalnum()}
    documents = {name: load_document(path) for name, path in paths.items() if path.is_file()}
    is_whole = {document.id for document in documents.values()} == cited(report)
    if is_whole and (folder / CHECKSUMS).is_file():
        is_whole = read_json(folder / CHECKSUMS).get("report") == checksums(read_json(folder / REPORT))
    if not is_whole:
        raise InputError(f"{folder} is not as it was written. Restore it, or run that date again.")
    return report, documents


def load_documents(folder: Path) -> dict[str, Document]:
    """Read a brief's stored sources, by the id under which the report cites them."""
    return {path.stem: load_document(path) for path in sorted((folder / EVIDENCE).glob("[!.]*.json"))}


def load_document(path: Path) -> Document:
    """Read one stored source. Raises InputError if it is damaged."""
    try:
        return Document.model_validate(read_json(path))
    except ValidationError as error:
        raise _damaged(path, error) from error


def cited(report: Report) -> set[str]:
    """Return the ids of the documents that a report quotes, apart from those of its `history`."""
    quoted = {evidence.document for event in report.events_and_muted for evidence in event.quotes}
    return quoted | {citation.document for _, citation in citations(report)}


def citations(report: Report) -> Iterator[tuple[str, Evidence | Passage]]:
    """Yield the quotes that belong to no event, each with its place in the report in words."""
    answers = [("the answer", report.answer)] if report.answer else []
    for competitor in report.competitors:
        answers += [
            (f"{competitor.name}: answer {number}", answer)
            for number, answer in enumerate(competitor.answers, 1)
        ]
    for place, answer in answers:
        for number, passage in enumerate(answer.passages, 1):
            yield f"{place}: passage {number}", passage
    for suggestion in report.suggestions:
        quotes = (reason.evidence for reason in suggestion.reasons if reason.evidence)
        yield from ((f"the suggestion of {suggestion.name}", quote) for quote in quotes)
    for story in report.market_stories:
        yield from ((f"the market story {story.id}", quote) for quote in story.quotes)
    if report.battlecard and report.battlecard.self_description:
        yield "the battlecard: the rival's own description", report.battlecard.self_description


def checksums(stored: Mapping[str, Any]) -> dict[str, str]:
    """Return a checksum for each part of report.json, under a name that tells a reader where to look.

    They are taken from the JSON, not from the types, so that fields added later leave them valid.
    """
    sums: dict[str, str] = {}
    for name, part in _parts(stored):
        sums[name] = digest(sums.get(name, ""), json.dumps(part, sort_keys=True))
    return sums


def pages(folder: Path) -> dict[str, str]:
    """Return a checksum for each rendered page, by its path in the folder."""
    files = sorted(path for path in folder.rglob("[!.]*") if path.suffix in PAGES and path.is_file())
    return {path.relative_to(folder).as_posix(): page_checksum(path) for path in files}


def page_checksum(path: Path) -> str:
    """Return a page's checksum. Line endings are ignored, since git and mail change them."""
    return digest(path.read_text("utf-8", "surrogateescape"))


def read_json(path: Path) -> dict[str, Any]:
    """Read one JSON file of the record. Raises InputError if it is damaged or of a newer format."""
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it, or run that date again.") from error
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise InputError(f"{path} has no format number, so rivalbrief did not write it. Restore it.")
    if stored["format"] > REPORT_FORMAT:
        raise InputError(f"{path} has format {stored['format']}, newer than this version reads. Upgrade.")
    return stored


def _parts(stored: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    """Split report.json into the named parts that get a checksum each."""
    rest = dict(stored)
    for competitor in map(dict, rest.pop("competitors")):
        name = competitor["name"]
        for event in competitor.pop("events", ()):
            yield f"{name}: event {event['id']}", event
        for figure in competitor.pop("figures", ()):
            yield f"{name}: figure {figure['metric']}, {figure['period']}", figure
        for number, query in enumerate(competitor.pop("queries", ()), 1):
            yield f"{name}: SQL result {number}", query
        yield f"{name}: status, notes or history", competitor
    yield "the answer", rest.pop("answer", None)
    yield from ((name, rest.pop(key)) for key, name in _OPTIONAL_PARTS.items() if key in rest)
    yield "the report's window, warnings or usage", rest


def _write(path: Path, content: object) -> None:
    write_atomically(path, _json(content))


def _json(content: object) -> str:
    text = json.dumps(content, indent=1, ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace").decode() + "\n"


def _damaged(path: Path, error: ValidationError) -> InputError:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return InputError(f"{path} is damaged at {place}: {first['msg']}. Restore it, or run that date again.")
