"""Reads a table's company, metric, period and unit from its file name, sheet name, titles and footnotes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from rivalbrief.files.tables import Row, Table
from rivalbrief.market.ingest.vocabulary import (
    HEADLINES,
    ROLES,
    WORDS,
    is_known_metric,
    key,
    sounds_like_metric,
)
from rivalbrief.text.amounts import Unit, split_unit, stated_unit
from rivalbrief.text.periods import Period, split_period

SUFFIXES = re.compile(r"(?:\.(?:csv|tsv|tab|txt|xls[xmb]?|ods|parquet|duckdb|db|gz|zip))+$", re.IGNORECASE)
CLUTTER = re.compile(
    r"\(\d+\)|\b(?:sheet|table|tabelle|blatt|feuil|hoja|v) ?\d+\b|\bby \w+|\b10-[kq]\b", re.IGNORECASE
)
COMPANY_TITLE = re.compile(r"(?:[^\s():]+ ){1,4}(?i:Inc|Corp|Corporation|Ltd|plc|AG|GmbH|SE)\.?")
LISTING = re.compile(
    r"[^():]+ \([A-Z][A-Za-z]+: ?[A-Z\d.]{1,7}\)|" + COMPANY_TITLE.pattern + r" +\([A-Z][A-Z. ]{0,8}\)"
)
NOT_MONEY = re.compile(r"\bshares in \w+|\bexcept\b.*", re.IGNORECASE)
ABOUT_THE_FILE = re.compile(r"export|generat|print|download|creat|updat|retriev|copyright|©", re.IGNORECASE)
HEADLINE_WORDS = frozenset(word for name in (*HEADLINES, "sales") for word in key(name).split())
GENERIC_IN_METRICS = (WORDS["generic"] - {"income", "market"}) | {"company", "competitor"}


@dataclass(frozen=True)
class Surroundings:
    """The text around a table, which may say what its cells leave out."""

    names: list[str]
    """The sheet's name, the file's, then its folder's."""
    titles: list[str]
    footnotes: list[str]

    @classmethod
    def of(cls, table: Table, rows: Sequence[Row]) -> "Surroundings":
        """Collect a table's names, and the notes before its first full row and after its last."""
        path = PurePosixPath(table.where)
        names = [table.sheet, SUFFIXES.sub("", path.name), SUFFIXES.sub("", path.parent.name)]
        full = [index for index, row in enumerate(rows) if not is_note(row)] or [0]
        titles = [" ".join(filter(None, row.cells)) for row in (*table.titles, *rows[: full[0]])]
        footnotes = [" ".join(filter(None, row.cells)) for row in rows[full[-1] + 1 :]]
        return cls(
            [name for name in names if name],
            [text[:300] for text in titles],
            [text[:300] for text in footnotes],
        )

    def units(self, corner: str) -> list[Unit]:
        """Return every unit stated for the whole table. `corner` is the heading over the row labels."""
        from_names = [split_unit(name.replace("-", "_"))[1] for name in self.names]
        sure = [unit for unit in from_names if unit.currency]
        texts = (NOT_MONEY.sub("", text) for text in (corner, *self.titles, *self.footnotes, *self.names))
        stated = [stated_unit(clause) for text in texts for clause in re.split(r"[,;](?!000)", text)]
        return [unit for unit in (*stated, *sure) if unit != Unit()]

    @property
    def period(self) -> Period | None:
        """The one period that a title or a name gives, ignoring titles that say when the file was made."""
        titles = [title for title in self.titles if not ABOUT_THE_FILE.search(title)]
        for text in (*titles, *self.names):
            if re.search(r"(?i)(global|top|russell)\W?2000", text):  # the name of a list, not a year
                continue
            for spelling in (text, re.sub(r"(?<=[A-Za-z]{2})-|-(?=[A-Za-z]{2})", " ", text)):
                with suppress(ValueError):
                    rest, period = split_period(spelling)
                    if period and not split_period(rest)[1]:
                        return period
        return None

    @property
    def metric(self) -> str | None:
        """The well-known metric that a title, a name or a footnote consists of."""
        notes = (_trimmed(text, GENERIC_IN_METRICS) for text in self.footnotes if ":" not in text)
        return next(filter(is_known_metric, (*self._subjects(), *notes)), None)

    def loose_metric(self, company: str) -> str | None:
        """Return a title or name that reads like a metric, for a table in which nothing else names one."""
        subjects = (re.sub(rf"(?i)^{re.escape(company)} ", "", subject) for subject in self._subjects())
        short = (_trimmed(subject, GENERIC_IN_METRICS) for subject in subjects if len(subject.split()) <= 4)
        return next(filter(sounds_like_metric, short), None)

    @property
    def company(self) -> str | None:
        """The company that a title such as "Acme Inc." gives, or else a file or sheet name or ticker."""
        headlines = [title for title in self.titles if not HEADLINE_WORDS.isdisjoint(key(title).split())]
        trimmed = (_trimmed(text, WORDS["generic"] | HEADLINE_WORDS) for text in (*self.names, *headlines))
        named = next(filter(None, trimmed), "")
        named = named.upper() if re.fullmatch("[a-z]{1,5}", named) else named
        for title in self.titles:
            label, _, name = title.partition(":")
            if key(label) in (*ROLES["company"], *ROLES["ticker"]) and name.strip():
                return name.strip()
            if (listing := LISTING.match(title)) and not split_unit(listing[0])[1].currency:
                return listing[0]
            if COMPANY_TITLE.fullmatch(title):
                return f"{title} ({named})" if named.isupper() else title
        return named or None

    def _subjects(self) -> list[str]:
        return [_trimmed(text, GENERIC_IN_METRICS) for text in (*self.titles, *self.names)]


def is_note(row: Row) -> bool:
    """Return whether a row is a note and not data: one cell, or a sentence that the separator cut up."""
    first, *rest = [cell for cell in row.cells if cell] or [""]
    if re.search(r"\d", "".join(rest)):
        return False
    return bool(not rest or ": " in first or len(first.split()) > 5 or stated_unit(first).power)


def _trimmed(text: str, generic: frozenset[str]) -> str:
    """Strip a name of its period, unit and copy number, and of generic words at either end."""
    text = CLUTTER.sub(" ", text.replace("_", " "))
    with suppress(ValueError):
        text = split_period(text)[0]
    words = re.split(r"[\s,:-]+", split_unit(re.sub(r"(?<!\d)-|-(?!\d)", " ", text))[0])
    kept = []
    for at, word in enumerate(words):
        is_generic = generic.issuperset(key(word).split()) and not re.fullmatch("[A-Z]", word)
        is_date = re.fullmatch(r"(?i)(?:19|20)\d{2,6}|0\d|(?:fy|q)\d+(?:q\d)?", word)
        if not is_generic and not is_date:
            kept.append(at)
    return " ".join(words[kept[0] : kept[-1] + 1]) if kept else ""
