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
"""The whole before its parts."""
QUARTER, NINE_MONTHS, YEAR = range(77, 120), range(245, 290), range(350, 380)  # days; some count in weeks


class Filed(NamedTuple):
    """One period's amount, as one filing gave it. Its `fy` and `fp` describe the filing, not the period."""

    start: date
    end: date
    value: int | float
    currency: str
    filed: date
    source: str
    derived: bool = False

    @property
    def days(self) -> int:
        return (self.end - self.start).days


def revenue_series(facts: Any) -> list[list[Filed]]:
    """One for each tag and currency. Raises what a wrong shape raises."""
    return [
        [
            Filed(
                start=date.fromisoformat(row["start"]),
                end=date.fromisoformat(row["end"]),
                value=row["val"] + 0,
                currency=currency,
                filed=date.fromisoformat(row["filed"]),
                source=f"SEC, {row['form']} filed {row['filed']}",
            )
            for row in rows
            if "start" in row
        ]
        for taxonomy, tag in TAGS
        for currency, rows in facts["facts"].get(taxonomy, {}).get(tag, {}).get("units", {}).items()
    ]


def revenue_figures(series: Sequence[Sequence[Filed]], before: date, grace: int) -> tuple[Figure, ...]:
    """Quarters or, where none is current, years, as filed before a day. Newest first."""
    known = [_latest(each for each in rows if each.filed < before) for rows in series]
    # Companies change tags, and foreign ones add a translation of their last year into dollars.
    rows = max(filter(None, known), key=lambda rows: (rows[0].end, len(rows) > 2), default=[])
    quarters = _latest(
        [*_fourth_quarters(rows), *(each for each in rows if each.days in QUARTER)], by_end=True
    )
    years = [each for each in rows if each.days in YEAR]
    kind: Literal["quarter", "year"] = "quarter"
    if years and (not quarters or quarters[0].end < years[0].end):
        quarters, kind = years, "year"
    stale = bool(quarters) and (before - quarters[0].end).days > quarters[0].days + grace
    return tuple(
        Figure(
            metric="Revenue",
            period=str(each.end),
            value=each.value,
            currency=each.currency,
            source=each.source,
            period_end=each.end,
            period_kind=kind,
            stale=stale,
            derived=each.derived,
            changes=tuple(_changes(each, quarters)),
        )
        for each in quarters
    )


def _latest(rows: Iterable[Filed], by_end: bool = False) -> list[Filed]:
    """Each period once, newest first: as stated rather than derived, and as last filed."""
    ordered = sorted(rows, key=lambda each: (not each.derived, each.filed))
    periods = {each.end if by_end else (each.start, each.end): each for each in ordered}
    return sorted(periods.values(), key=lambda each: each.end, reverse=True)


def _fourth_quarters(rows: Sequence[Filed]) -> Iterator[Filed]:
    """Few companies state one, so it is the year less its first nine months."""
    for year in (each for each in rows if each.days in YEAR):
        parts = [each for each in rows if each.start == year.start and each.days in NINE_MONTHS]
        if not parts:
            parts = [
                each
                for each in rows
                if each.days in QUARTER and year.start <= each.start < each.end < year.end
            ]
        value = year.value - sum(each.value for each in parts)
        if sum(each.days for each in parts) in NINE_MONTHS and value > 0:
            source = f"{year.source}; derived: the year less its first nine months"
            yield year._replace(start=parts[0].end + timedelta(1), value=value, source=source, derived=True)


def _changes(period: Filed, series: Sequence[Filed]) -> Iterator[Change]:
    bases: dict[Literal["qoq", "yoy"], range] = {"qoq": QUARTER, "yoy": YEAR}
    for basis, days in bases.items():
        if base := next(
            (each for each in series if (period.end - each.end).days in days and each.value), None
        ):
            percent = round((period.value - base.value) / abs(base.value) * 100, 2)
            yield Change(basis=basis, period=str(base.end), value=base.value, percent=percent)


def in_period(figures: Sequence[Figure], text: str) -> list[Figure]:
    """Those that a period such as "2024 Q2" or "latest" means. Raises ValueError for what is no period."""
    if text.strip().casefold() in ("latest", "last", "newest"):
        return list(figures[:1])
    wanted = parse_period(text)
    return [
        each
        for each in figures
        if each.period_kind
        and each.period_end
        and wanted.covers(Period(each.period_kind, each.period_end, dated=True))
    ]
