"""Revenue from the SEC's company facts."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

from rivalbrief.domain.figures import Change, Figure
from rivalbrief.text.periods import Period, parse_period

TAGS = (
    ("us-gaap", "Revenues"),
    ("us-gaap", "RevenueFromContractWithCustomerExcludingAssessedTax"),
    ("us-gaap", "RevenueFromContractWithCustomerIncludingAssessedTax"),
    ("us-gaap", "RevenuesNetOfInterestExpense"),
    ("us-gaap", "SalesRevenueNet"),
    ("ifrs-full", "Revenue"),
    ("ifrs-full", "RevenueFromContractsWithCustomers"),
)
"""The XBRL tags that hold revenue. Those for total revenue come before those for a part of it."""
QUARTER, NINE_MONTHS, YEAR = range(77, 120), range(245, 290), range(350, 380)  # days; some count in weeks
RECAST = 0.005  # a smaller share of change in a filed amount is rounding


class FiledAmount(NamedTuple):
    """The revenue of one period, as one filing gave it."""

    start: date
    end: date
    value: int | float
    currency: str
    filed: date
    source: str
    derived: bool = False

    @property
    def days(self) -> int:
        """Return the length of the period in days."""
        return (self.end - self.start).days


def revenue_series(facts: Any) -> list[list[FiledAmount]]:
    """Return the revenue amounts in the SEC's company facts, as one series per tag and currency.

    A reply of the wrong shape raises a built-in error.
    """
    series = []
    for taxonomy, tag in TAGS:
        units = facts["facts"].get(taxonomy, {}).get(tag, {}).get("units", {})
        for currency, rows in units.items():
            series.append([_filed_amount(row, currency) for row in rows if "start" in row])
    return series


def revenue_figures(series: Sequence[Sequence[FiledAmount]], before: date, grace: int) -> tuple[Figure, ...]:
    """Build revenue figures from the amounts filed before a day, newest first.

    They are quarters, or years if the latest year ends after the latest quarter. They are marked stale once
    the next period has been over for more than `grace` days.
    """
    filed = [[amount for amount in rows if amount.filed < before] for rows in series]
    # Companies change tags, and foreign ones add a translation of their last year into dollars.
    rows = max(filter(None, map(_latest, filed)), key=lambda rows: (rows[0].end, len(rows) > 2), default=[])
    recasts = sorted({day for versions in filed for day in _recast_days(versions)})
    quarters = _latest(
        [*_fourth_quarters(rows, recasts), *(amount for amount in rows if amount.days in QUARTER)],
        by_end=True,
    )
    years = [amount for amount in rows if amount.days in YEAR]
    kind: Literal["quarter", "year"] = "quarter"
    periods = quarters
    if years and (not quarters or quarters[0].end < years[0].end):
        periods, kind = years, "year"
    stale = bool(periods) and (before - periods[0].end).days > periods[0].days + grace
    return tuple(
        Figure(
            metric="Revenue",
            period=str(amount.end),
            value=amount.value,
            currency=amount.currency,
            source=amount.source,
            period_end=amount.end,
            period_kind=kind,
            stale=stale,
            derived=amount.derived,
            changes=tuple(_changes(amount, periods, recasts)),
        )
        for amount in periods
    )


def in_period(figures: Sequence[Figure], text: str) -> list[Figure]:
    """Return the figures within a period such as "2024 Q2" or "latest". Raises ValueError for other text."""
    if text.strip().casefold() in ("latest", "last", "newest"):
        return list(figures[:1])
    wanted = parse_period(text)
    return [
        figure
        for figure in figures
        if figure.period_kind
        and figure.period_end
        and wanted.covers(Period(figure.period_kind, figure.period_end, dated=True))
    ]


def _filed_amount(row: Any, currency: str) -> FiledAmount:
    # The row's `fy` and `fp` describe the filing, not the period, so they are not used.
    return FiledAmount(
        start=date.fromisoformat(row["start"]),
        end=date.fromisoformat(row["end"]),
        value=row["val"] + 0,  # raises TypeError unless it is a number
        currency=currency,
        filed=date.fromisoformat(row["filed"]),
        source=f"SEC, {row['form']} filed {row['filed']}",
    )


def _latest(rows: Iterable[FiledAmount], by_end: bool = False) -> list[FiledAmount]:
    """Keep one amount per period, newest period first, preferring a stated one and then the last filed."""
    ordered = sorted(rows, key=lambda row: (not row.derived, row.filed))
    periods = {row.end if by_end else (row.start, row.end): row for row in ordered}
    return sorted(periods.values(), key=lambda row: row.end, reverse=True)


def _recast_days(rows: Iterable[FiledAmount]) -> Iterator[date]:
    """Yield the day of each filing that changed a period's amount, as after the sale of a business."""
    last: dict[tuple[date, date], float] = {}
    for row in sorted(rows, key=lambda row: row.filed):
        earlier = last.get((row.start, row.end), row.value)
        if abs(row.value - earlier) > RECAST * abs(earlier):
            yield row.filed
        last[row.start, row.end] = row.value


def _same_basis(amounts: Sequence[FiledAmount], recasts: Sequence[date]) -> bool:
    """Return whether amounts can be compared, since nothing was recast between their filings."""
    first, last = min(amount.filed for amount in amounts), max(amount.filed for amount in amounts)
    return not any(first < day <= last for day in recasts)


def _fourth_quarters(rows: Sequence[FiledAmount], recasts: Sequence[date]) -> Iterator[FiledAmount]:
    """Derive each fourth quarter as the year less its first nine months, since few companies state it.

    None is derived from amounts on different bases.
    """
    for year in (row for row in rows if row.days in YEAR):
        parts = [row for row in rows if row.start == year.start and row.days in NINE_MONTHS]
        if not parts:
            parts = [
                row for row in rows if row.days in QUARTER and year.start <= row.start < row.end < year.end
            ]
        value = year.value - sum(row.value for row in parts)
        if (
            sum(row.days for row in parts) in NINE_MONTHS
            and value > 0
            and _same_basis([year, *parts], recasts)
        ):
            source = f"{year.source}; derived: the year less its first nine months"
            yield year._replace(start=parts[0].end + timedelta(1), value=value, source=source, derived=True)


def _changes(period: FiledAmount, series: Sequence[FiledAmount], recasts: Sequence[date]) -> Iterator[Change]:
    """Yield a period's changes from the quarter before and from the year before, where comparable."""
    bases: dict[Literal["qoq", "yoy"], range] = {"qoq": QUARTER, "yoy": YEAR}
    for basis, days in bases.items():
        earlier = (other for other in series if (period.end - other.end).days in days and other.value)
        if (base := next(earlier, None)) and _same_basis([period, base], recasts):
            percent = round((period.value - base.value) / abs(base.value) * 100, 2)
            yield Change(basis=basis, period=str(base.end), value=base.value, percent=percent)
