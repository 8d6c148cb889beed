"""Finds an article's text under a heading that is not one of the usual ones."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import mean

from rivalbrief.sources.articles import field_key, is_field
from rivalbrief.sources.vocabulary import FIELDS
from rivalbrief.text.decoding import Warn

BODY = re.compile(
    r"content$|text$|body$|sentence|snippet|extract|summary|story$|inhalt|texte|contenu|contenido"
)
WORDS = re.compile(r"\S+ \S+ \S|[^\x00-\u2fff]")
REMARKS = re.compile(r"note|comment|remark|analys|internal|keyword|tag|author|bio|why")


def body_columns(records: Sequence[object], where: str, warn: Warn) -> list[str]:
    """Those that hold the text, judged from the first records. A guess is told to `warn`."""
    cells: dict[str, list[str]] = defaultdict(list)
    for record in records:
        for name, value in record.items() if isinstance(record, Mapping) else ():
            cells[name] += [value] if isinstance(value, str) and value.strip() else []
    sizes = {name: mean(map(len, values)) for name, values in cells.items() if values}
    known = max((size for name, size in sizes.items() if field_key(name) in FIELDS["text"]), default=0)
    longer = [name for name, size in sizes.items() if size > 1.5 * known and not is_field(name)]
    own = [name for name in longer if not REMARKS.search(field_key(name))]
    if named := [name for name in own if is_body(name) and any(map(WORDS.search, cells[name]))]:
        return sorted(named, key=lambda name: -sizes[name])
    prose = [name for name in longer if sum(map(_is_prose, cells[name])) * 2 > len(cells[name])]
    if not prose:
        return []
    longest = max(prose, key=lambda name: (name in own, sizes[name]))
    taken = not known and longest in own
    if taken or not known or longest in own:
        verb = "was read as the articles' text" if taken else "was not read"
        warn(f'{where}: "{longest}" {verb}. To settle which holds the text, name that one "text".')
    return [longest] * taken


def is_body(heading: str) -> bool:
    return bool(BODY.search(field_key(heading)))


def with_body(record: object, columns: Sequence[str]) -> object:
    if not (columns and isinstance(record, Mapping)):
        return record
    parts = [str(record[name]) for name in columns if record.get(name)]
    text = "\n\n".join(part for at, part in enumerate(parts) if not any(part in each for each in parts[:at]))
    return {**record, "text": text} if text else record


def _is_prose(cell: str) -> bool:
    words = len(cell.split())
    is_list = len(re.findall("[,;|]", cell)) * 3 > words
    return cell.endswith("。") or (words >= 4 and cell[-1] in '.!?…"”') or (words >= 8 and not is_list)
