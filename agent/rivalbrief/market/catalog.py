"""The types that describe an export: its tables, companies, metrics, periods and currencies."""

from collections.abc import Hashable
from datetime import date
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from rivalbrief.text.periods import Period

T = TypeVar("T", bound=Hashable)


class Unclear(ValueError):
    """A table cannot be read without a guess. The message ends in the setting that settles it."""


class NoFigures(Unclear):
    """A table does not seem to hold companies' figures."""


class Company(NamedTuple):
    """A company as an export gives it. Either field may be empty."""

    name: str
    ticker: str


class TableSummary(BaseModel):
    """How one table was read, or why it was not."""

    where: str
    figures: int = 0
    how: list[str] = []
    problems: list[str] = []
    """What was left out or is uncertain, in whole sentences."""


class Catalog(BaseModel):
    """Everything about an export besides its numbers. Facts refer to these lists by position."""

    readings: list[TableSummary] = []
    companies: list[Company] = []
    metrics: list[str] = []
    periods: list[Period | None] = []
    currencies: list[str | None] = []
    checksum: str = ""
    """The checksum of the file of facts that belongs to it."""


class Observation(NamedTuple):
    """One number in an export, with its metric, period, currency and place."""

    table: str
    row: int
    metric: str
    period: Period | None
    value: float
    currency: str | None
    saved: date
    """When the file was last changed: all that is known about the age of an undated figure."""

    @property
    def source(self) -> str:
        """The table and row, as a citation."""
        return f"{self.table}, row {self.row}"


class Numbering(dict[T, int]):
    """A dictionary that gives each new key the next number."""

    def __missing__(self, key: T) -> int:
        self[key] = len(self)
        return self[key]
