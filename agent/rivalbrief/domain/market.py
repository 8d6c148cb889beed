"""Figures read from a market export."""

import re
from datetime import date
from typing import Literal

from rivalbrief.domain.base import Frozen

UNDATED = "undated"


class Change(Frozen):
    """A figure against a comparable earlier one, computed by code."""

    basis: Literal["qoq", "yoy"]
    period: str
    value: float
    percent: float


class Figure(Frozen):
    """One number of one company, in base units."""

    metric: str
    period: str
    value: int | float
    currency: str | None = None
    source: str
    """File and row, such as "export.csv, row 212"."""
    period_end: date | None = None
    period_kind: Literal["year", "half", "quarter", "month", "day"] | None = None
    """A "day" is a figure at a date, or one whose span nothing states. None if it is undated."""
    stale: bool = False
    """The company's newest figure for this metric is too old to be called current."""
    changes: tuple[Change, ...] = ()
    conflicts: tuple[str, ...] = ()
    """Other rows or files that give another value for the same metric and period."""
    novelty: Literal["new", "restated"] | None = None
    """Set when this brief is the first to show the figure, or when its value has changed."""
    restated_from: int | float | None = None
    derived: bool = False
    """Computed from other figures, as a fourth quarter is from the year less nine months."""
    competitor: str = ""
    """Set where figures of several companies stand together."""

    @property
    def period_name(self) -> str:
        """The period for readers. A year and its last quarter end on one day, so a date gets its kind."""
        is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", self.period)
        has_span = self.period_kind not in (None, "day")
        return f"{self.period_kind} to {self.period}" if is_date and has_span else self.period


class QueryResult(Frozen):
    """One page of the answer to an SQL query, as recorded by code."""

    sql: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str | int | float | None, ...], ...]
    offset: int = 0
    next_offset: int | None = None
