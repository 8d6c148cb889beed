"""What a table's file name, sheet name, titles and footnotes say about it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from rivalbrief.parsing.periods import Period, split_period
from rivalbrief.parsing.tables import Row, Table
from rivalbrief.parsing.units import Unit, split_unit, stated_unit
from rivalbrief.sources.market.vocabulary import HEADLINES, ROLES, WORDS, has_word, is_known_metric, key

SUFFIXES = re.compile(r"(?:\.(?:csv|tsv|tab|txt|xls[xmb]?|ods|parquet|duckdb|db|gz|zip))+$", re.IGNORECASE)
CLUTTER = re.compile(
    r"\(\d+\)|\b(?:sheet|table|tabelle|blatt|feuil|hoja|v) ?\d+\b|\bby \w+|\b10-[kq]\b", re.IGNORECASE
)
COMPANY_TITLE = re.compile(r"(?:[^\s():]+ ){1,4}(?:Inc|Corp|Corporation|Ltd|plc|AG|GmbH|SE)\.?")
NOT_MONEY = re.compile(r"\bshares in \w+|\bexcept\b.*", re.IGNORECASE)
ABOUT_THE_FILE = re.compile(r"export|generat|print|download|creat|updat|retriev|copyright|©", re.IGNORECASE)


@dataclass(frozen=True)
class Surroundings:
    names: list[str]
    """The sheet's name, the file's, then its folder's."""
    titles: list[str]
    footnotes: list[str]

    @classmethod
    def of(cls, table: Table, rows: Sequence[Row]) -> "Surroundings":
        """The notes are the lone cells before the first full row and after the last."""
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
        """Every unit that is stated for the whole table. `corner` is the heading over the row labels."""
        from_names = [split_unit(name.replace("-", "_"))[1] for name in self.names]
        sure = [unit for unit in from_names if unit.currency]
        texts = (NOT_MONEY.sub("", text) for text in (corner, *self.titles, *self.footnotes, *self.names))
        stated = [stated_unit(clause) for text in texts for clause in re.split(r"[,;](?!000)", text)]
        return [unit for unit in (*stated, *sure) if unit != Unit()]

    @property
    def period(self) -> Period | None:
        """The period of a snapshot. A date on which the file was made says less than one in its title."""
        titles = [title for title in self.titles if not ABOUT_THE_FILE.search(title)]
        for text in (*titles, *self.names):
            for spelling in (text, re.sub(r"(?<=[A-Za-z]{2})-|-(?=[A-Za-z]{2})", " ", text)):
                with suppress(ValueError):
                    rest, period = split_period(spelling)
                    if (
                        period
                        and not split_period(rest)[1]
                        and not re.search(r"(?i)(global|top|russell)\W?2000", text)
                    ):
                        return period
        return None

    @property
    def metric(self) -> str | None:
        """The well-known metric that a title or a name consists of."""
        return next(filter(is_known_metric, self._subjects()), None)

    def loose_metric(self, company: str) -> str | None:
        """A title or a name that reads like a metric, for a table in which nothing else names one."""
        subjects = (re.sub(rf"(?i)^{re.escape(company)} ", "", each) for each in self._subjects())
        return next(
            (
                each
                for each in subjects
                if len(each.split()) <= 4 and has_word(each, "money", "counts", "ratios")
            ),
            None,
        )

    @property
    def company(self) -> str | None:
        """From a title such as "Company: Acme" or "Acme Inc.", and from a name, which may be a ticker."""
        metrics = {word for name in HEADLINES for word in key(name).split()} | {"sale"}
        named = next(filter(None, (_trimmed(name, WORDS["generic"] | metrics) for name in self.names)), "")
        named = named.upper() if re.fullmatch("[a-z]{1,5}", named) else named
        for title in self.titles:
            label, _, name = title.partition(":")
            if key(label) in (*ROLES["company"], *ROLES["ticker"]) and name.strip():
                return name.strip()
            if COMPANY_TITLE.fullmatch(title):
                return f"{title} ({named})" if named.isupper() else title
        return named or None

    def _subjects(self) -> list[str]:
        dull = (WORDS["generic"] - {"income", "market"}) | {"company", "competitor"}
        return [_trimmed(text, dull) for text in (*self.titles, *self.names)]


def is_note(row: Row) -> bool:
    """A row of words alone: one cell, or a sentence that the separator cut up."""
    first, *rest = [cell for cell in row.cells if cell] or [""]
    is_sentence = ": " in first or len(first.split()) > 5 or stated_unit(first).power
    return not rest or bool(is_sentence and not re.search(r"\d", "".join(rest)))


def _trimmed(text: str, dull: frozenset[str]) -> str:
    """A name without its period, unit and copy number, and without dull words at either end."""
    text = CLUTTER.sub(" ", text.replace("_", " "))
    with suppress(ValueError):
        text = split_period(text)[0]
    words = re.split(r"[\s,:-]+", split_unit(re.sub(r"(?<!\d)-|-(?!\d)", " ", text))[0])
    telling = [
        at
        for at, word in enumerate(words)
        if not dull.issuperset(key(word).split()) or re.fullmatch("[A-Z]", word)
        if not re.fullmatch(r"(?i)(?:19|20)\d{2,6}|0\d|(?:fy|q)\d+(?:q\d)?", word)
    ]
    return " ".join(words[telling[0] : telling[-1] + 1]) if telling else ""
