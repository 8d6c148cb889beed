"""Works out the period of each row of a table, from its columns of years, quarters, months and dates."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from rivalbrief.market.catalog import Unclear
from rivalbrief.market.ingest.columns import PART_OF_YEAR, TIME_ROLES, Column, is_period
from rivalbrief.market.ingest.file_hints import Surroundings
from rivalbrief.market.ingest.staging import Staging
from rivalbrief.market.ingest.vocabulary import KINDS, ROLES, key
from rivalbrief.text.dates import (
    AmbiguousDate,
    DateOrder,
    date_order,
    is_date,
    parse_date,
    spreadsheet_date,
)
from rivalbrief.text.periods import LENGTHS, Kind, Period, calendar_period, parse_period
from rivalbrief.text.words import BLANKS, fold
from rivalbrief.workspace.settings.sources import ExportSettings

DATE_SETTING = 'dates = "day-first" or "month-first"'
SPANS: dict[Kind, range] = {
    "month": range(27, 36),
    "quarter": range(80, 120),
    "half": range(170, 195),
    "year": range(350, 380),
}
MOST_NAMED = 3
PLURALS = {
    "year": "years",
    "half": "half years",
    "quarter": "quarters",
    "month": "months",
    "day": "bare dates",
}


@dataclass(frozen=True)
class Timing:
    """How a table writes its dates and periods."""

    order: DateOrder | None = None
    fiscal: bool = False
    kind: Kind = "day"
    """The kind of period that a bare date ends, judged from the spacing of the table's dates."""
    starts: bool = False
    """Whether every date is the first of a month, as a spreadsheet stores "Jan 2024"."""
    year: str = ""
    """The title's year, for quarters and months that name none."""

    def day(self, text: str) -> date | None:
        """Parse a cell as a date, written out or as a spreadsheet's serial number."""
        return spreadsheet_date(text) or parse_date(text, self.order)

    def period(self, cells: Mapping[str, str]) -> Period:
        """Return the period of a row, given its cells by role. A `ValueError` says why it has none."""
        filled = {role: cell for role, cell in cells.items() if fold(cell) not in BLANKS}
        end = self._read(filled["end"]) if "end" in filled else None
        if end and end.year is None and (start := self.day(filled.get("start", ""))):
            return end._replace(kind=_span(start, end.end))
        named = self._named(filled, year_alone=not (end or {"quarter", "month", "period"} & cells.keys()))
        kinds = [KINDS.get(key(filled.get(role, ""))) for role in ("frequency", "period")]
        kind = next(filter(None, kinds), self.kind)
        if end and not named and kind == "year" and "year" in filled:
            named = self._named(filled, year_alone=True)
        if named and end and named.year and end.dated and not self.starts:
            return named._replace(end=end.end, dated=True)
        if period := named or end:
            return self.widen(period, kind)
        raise ValueError("it names no whole period")

    def widen(self, period: Period, kind: Kind) -> Period:
        """Turn a bare date into the period of this kind that it ends, or begins."""
        if period.kind != "day" or kind == "day":
            return period
        if self.starts and (period.end.month - 1) % LENGTHS[kind] == 0:
            return calendar_period(kind, period.end, is_end=False)
        return period._replace(kind=kind)

    def _read(self, text: str) -> Period:
        if serial := spreadsheet_date(text):
            return Period("day", serial, dated=True)
        period = parse_period(text, self.order)
        return period._replace(fiscal=period.fiscal or self.fiscal) if period.year else period

    def _named(self, filled: Mapping[str, str], year_alone: bool) -> Period | None:
        year = re.sub(r"^'?(?=\d\d$)", "20", re.sub(r"\.0$|,", "", filled.get("year", self.year)))
        role = next((role for role in ("month", "quarter", "period") if role in filled), None)
        if role is None:
            return self._read(year) if year and year_alone else None
        part = filled[role]
        if is_period(part) or spreadsheet_date(part):
            return self._read(part)
        if not year:
            if "end" in filled:
                return None
            raise ValueError(f'the {role} "{part}" has no year, or is not a period such as 2024 Q2')
        if key(part) in KINDS:
            return self._read(year) if KINDS[key(part)] == "year" else None
        number = PART_OF_YEAR.fullmatch(fold(part))
        if number and role == "quarter" and "h" not in fold(part):
            part = f"Q{number['number']}"
        elif number and role == "period" and not re.search("[qh]", fold(part)):
            raise ValueError(
                f'the period "{part}" could be a quarter or a month: set columns = {{ period = "quarter" }}'
            )
        return self._read(f"{year} {part.removesuffix('.0')}")


def find_timing(
    roles: dict[str, Column],
    columns: Sequence[Column],
    rows: Sequence[Sequence[str]],
    around: Surroundings,
    settings: ExportSettings,
    year: str,
) -> Timing:
    """Infer the order of a table's dates, and the kind of period that they end, from its first rows."""
    timed = [column for role, column in roles.items() if role in (*TIME_ROLES, "published")]
    in_headings = []
    for column in columns:
        in_headings += [column.heading, *re.split(r"[\s_()]+", column.heading)]
    in_cells = [cell for column in timed for cell in column.cells]
    written = [text for text in (*in_headings, *in_cells) if is_date(text)]
    order = settings.dates or date_order(written)
    fiscal = any(
        re.match(r"f(?:iscal|inancial|[ypq])", key(column.heading))
        for column in timed
        if column is not roles.get("published")
    )
    timing = Timing(order, fiscal, year=year)
    try:
        days = [("", day) for text in written if (day := timing.day(text)) and text in in_headings]
    except AmbiguousDate as error:
        raise Unclear(f"{error.ambiguity}. Set {DATE_SETTING}") from error
    except ValueError as error:
        raise Unclear(f"{error}. Correct it, or change the setting dates") from error
    owner = roles.get("ticker") or roles.get("company")
    for column in (roles[role] for role in ("end", "period", "quarter", "month", "year") if role in roles):
        for company, cell in {(row[owner.at] if owner else "", row[column.at]) for row in rows}:
            with suppress(ValueError):
                if day := timing.day(cell):
                    days.append((company, day))
    _require_time(roles, columns, bool(days))
    kind, starts = _spacing(days, _kind_in([*around.names, *around.titles]))
    return replace(timing, kind=kind, starts=starts)


def _require_time(roles: dict[str, Column], columns: Sequence[Column], has_dates: bool) -> None:
    """Raise `Unclear` if a table has a period column that cannot be read, so it is not taken as undated."""
    headings = {heading for role in ("year", "quarter", "month", "period", "end") for heading in ROLES[role]}
    unused = (column for column in columns if column.cells and column not in roles.values())
    unread = next((column for column in unused if key(column.heading) in headings), None)
    if unread and not has_dates and not roles.keys() & {"quarter", "month", "period", "end"}:
        odd = next((cell for cell in unread.cells if not is_period(cell)), unread.cells[0])
        raise Unclear(
            f'"{odd[:40]}" under "{unread.heading}" is not a period such as 2024 Q2. '
            f'Correct the column, or set columns = {{ "{unread.heading}" = "ignore" }}'
        )


def _spacing(dates: Iterable[tuple[object, date]], named: Kind | None) -> tuple[Kind, bool]:
    """Return the usual kind of period between a company's dates, and whether the dates are first days."""
    by_company = defaultdict(set)
    for company, day in dates:
        by_company[company].add(day)
    gaps = [gap for days in by_company.values() for gap in _gap_kinds(days)]
    kinds = Counter(gaps)
    kind: Kind = max(kinds, key=lambda gap: (kinds[gap], -LENGTHS[gap])) if kinds else named or "day"
    return kind, bool(gaps) and all(day.day == 1 for days in by_company.values() for day in days)


def _gap_kinds(days: Iterable[date]) -> list[Kind]:
    """Return the kind of period between each date and the next, or "day" where none fits."""
    gaps = ((b - a).days for a, b in pairwise(sorted(set(days))))
    return [next((kind for kind, span in SPANS.items() if gap in span), "day") for gap in gaps]


def _kind_in(texts: Sequence[str]) -> Kind | None:
    """Return the kind of period that a file's name or title announces, if any."""
    words = (word for text in texts for word in key(text).split())
    return next((KINDS[word] for word in words if word in ("quarterly", "annual", "yearly", "monthly")), None)


def _span(start: date, end: date) -> Kind:
    for kind, span in SPANS.items():
        if (end - start).days in span:
            return kind
    raise ValueError(f"{start} to {end} is not a month, a quarter, a half or a year")


def respace(staging: Staging, timing: Timing, bare_dates: Mapping[int, Period]) -> str | None:
    """Give its own kind of period to each company whose dates are spaced unlike the rest of its table.

    Call it once the whole table is read. Returns a sentence that says what was changed, if anything.
    """
    if timing.kind == "day" or not bare_dates:
        return None
    dates = {
        company: own
        for company, numbers in staging.periods_of_table().items()
        if (own := [number for number in numbers if number in bare_dates])
    }
    gaps = {company: _gap_kinds(bare_dates[number].end for number in own) for company, own in dates.items()}
    kinds = {company: _own_kind(own, timing.kind) for company, own in gaps.items() if own}
    odd = {company: kind for company, kind in kinds.items() if kind != timing.kind}
    if not odd:
        return None
    odd |= {company: "day" for company, own in gaps.items() if not own}  # one date could be of either kind
    staging.move_periods(
        [
            (company, number, staging.periods[timing.widen(bare_dates[number], kind)])
            for company, kind in odd.items()
            for number in dates[company]
        ]
    )
    companies = list(staging.companies)
    named = [
        f"{companies[company].name or companies[company].ticker} as {PLURALS[kind]}"
        for company, kind in list(odd.items())[:MOST_NAMED]
    ]
    if len(odd) > MOST_NAMED:
        named.append(f"and {len(odd) - MOST_NAMED:,} more")
    return (
        f"its dates are read as {PLURALS[timing.kind]}, but not every company's are spaced so: "
        f'{", ".join(named)}. Add a column "Frequency" that says quarterly or annual in each row'
    )


def _own_kind(gaps: Sequence[Kind], usual: Kind) -> Kind:
    """Return one company's kind of period, given the gaps between its dates.

    Missing rows widen gaps too, so an unusual kind takes two gaps that agree. With one, it is "day".
    """
    if usual in gaps or all(gap == "day" for gap in gaps) or (usual, *gaps) == ("quarter", "half"):
        return usual
    return gaps[0] if len(gaps) > 1 and len(set(gaps)) == 1 else "day"
