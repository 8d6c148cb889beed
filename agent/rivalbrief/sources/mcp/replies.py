"""Finds the articles in a search tool's reply. MCP sets no shape for one, so the usual ones are known."""

import json
import re
from collections.abc import Sequence

from rivalbrief.sources.articles import is_field
from rivalbrief.sources.vocabulary import LISTS

NOTHING = re.compile(
    r"no (\w+ ){0,2}(results|matches|articles|news)( (were )?found)?( for .*)?\.?", re.IGNORECASE
)
TITLE_LINE = re.compile(r"^(?=Title: )", re.MULTILINE)
LABEL = re.compile(r"([A-Z][A-Za-z ]{1,20}): *(.*)")
OTHER_LABELS = ("Author", "Score", "ID", "Source", "Age", "Favicon")
DEEPEST = 4


def records_in(structured: object, texts: Sequence[str]) -> list[object]:
    """Raises ValueError for a reply that is no list of articles: that is not the same as no news."""
    if structured is not None and (found := _records(structured, DEEPEST)) is not None:
        return found
    replies = [_records(text, DEEPEST) for text in texts]
    records = [record for reply in replies for record in reply or []]
    if not records and (None in replies or (structured and not texts)):
        raise ValueError("its reply is no list of articles with url, title, published and text")
    return records


def _records(value: object, depth: int) -> list[object] | None:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return _labelled(str(value))
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or not depth:
        return None
    for name in LISTS:
        if name in value and (found := _records(value[name], depth - 1)) is not None:
            return found
    return [value] if sum(map(is_field, value)) >= 2 else None


def _labelled(text: str) -> list[object] | None:
    """Blocks of lines such as "Title: …", "URL: …" and "Content: …"."""
    if NOTHING.fullmatch(text.strip()):
        return []
    records: list[object] = []
    for block in TITLE_LINE.split(text)[1:]:
        record: dict[str, str] = {}
        name = ""
        for line in block.splitlines():
            label = LABEL.match(line)
            if label and (is_field(label[1]) or label[1] in OTHER_LABELS) and label[1] not in record:
                name = label[1]
                record[name] = label[2]
            else:
                name = "Text" if name.casefold() in ("title", "url") or "date" in name.casefold() else name
                record[name] = f"{record.get(name, '')}\n{line}"
        records.append(record)
    return records or None
