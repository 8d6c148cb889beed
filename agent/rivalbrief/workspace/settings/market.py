"""Settings for market exports."""

from typing import Literal

from pydantic import Field, field_validator

from rivalbrief.text.periods import parse_period
from rivalbrief.workspace.settings.section import Encoding, Section


class ExportSettings(Section):
    """How one export is read, where detection is not enough. `rivalbrief market` shows what was detected."""

    sheets: tuple[str, ...] = ()
    """The only sheets of a workbook, or tables of a database, to read."""
    header_row: int | None = Field(None, ge=1, le=10_000)
    """The number of the row that holds the headings."""
    encoding: Encoding | None = None
    """Such as "cp1250" or "gb18030"."""
    separator: str | None = Field(None, pattern=r'^[^"\r\n]$')
    """The one character between cells."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    dates: Literal["day-first", "month-first", "year-first"] | None = None
    """The order of dates such as 03/04/2025."""
    columns: dict[str, str] = Field(default_factory=dict)
    """New names for headings, rows' metrics or units: a role like "company", "MRR (USD k)", or "ignore"."""
    company: str | None = None
    """The name or ticker of the company, for a file that has no column for it."""
    metric: str | None = None
    """What the numbers are, for a file whose headings are only periods or companies."""
    period: str | None = None
    """The period of a snapshot, such as "2025 Q2" or "2025-06-30"."""
    currency: str | None = Field(None, pattern="^[A-Z]{3}$")
    """The currency of sums of money that state none, and the meaning of "$"."""
    scale: Literal["units", "thousands", "millions", "billions"] | None = None
    """The scale of sums of money whose heading states none."""

    @field_validator("period")
    @classmethod
    def _is_a_period(cls, text: str | None) -> str | None:
        if text is not None:
            parse_period(text)
        return text


class MarketSettings(Section):
    """How the exports under `data/market/` are read."""

    key_metrics: tuple[str, ...] = ()
    """The metrics that the brief shows. By default up to three of revenue, ARR, net income and the like."""
    stale_after_days: int = Field(120, ge=0, le=36_500)
    """A figure is old once the period after it has been over for this long."""
    files: dict[str, ExportSettings] = Field(default_factory=dict)
    """Overrides by file name or pattern, such as `[market.files."sales-*.csv"]`."""
