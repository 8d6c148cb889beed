"""What is known about an export besides its numbers. Facts refer to these lists by position."""

from collections.abc import Hashable
from datetime import date
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from rivalbrief.text.periods import Period

T = TypeVar("T", bound=Hashable)


class Unclear(ValueError):
    """The table cannot be read without a guess. The message ends in the setting that settles it."""


class NoFigures(Unclear):
    """The table is not one of companies' figures, as far as can be told."""


class Company(NamedTuple):
    name: str
    ticker: str


class TableSummary(BaseModel):
    """How one table was read, or why it was not."""

    where: str
    figures: int = 0
    how: list[str] = []
    problems: list[str] = []
    """What was lost or is in doubt, in whole sentences."""


class Catalog(BaseModel):
    readings: list[TableSummary] = []
    companies: list[Company] = []
    metrics: list[str] = []
    periods: list[Period | None] = []
    currencies: list[str | None] = []
    checksum: str = ""
    """Of the file of facts that belongs to it."""


class Observation(NamedTuple):
    """One cell of an export."""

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
        return f"{self.table}, row {self.row}"


class Numbering(dict[T, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: T) -> int:
        self[key] = len(self)
        return self[key]
