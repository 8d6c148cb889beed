"""Gives its own kind of period to a company whose dates are spaced unlike the rest of its table."""

from collections.abc import Mapping, Sequence

from rivalbrief.market.ingest.row_dates import Timing, gap_kinds
from rivalbrief.market.ingest.staging import Staging
from rivalbrief.text.periods import Kind, Period

MOST_NAMED = 3
PLURALS = {
    "year": "years",
    "half": "half years",
    "quarter": "quarters",
    "month": "months",
    "day": "bare dates",
}


def respace(staging: Staging, timing: Timing, bare_dates: Mapping[int, Period]) -> str | None:
    """Re-date their facts, once the whole table is read. Says what was done, if anything."""
    if timing.kind == "day" or not bare_dates:
        return None
    dates = {
        company: own
        for company, numbers in staging.periods_of_table().items()
        if (own := [number for number in numbers if number in bare_dates])
    }
    gaps = {company: gap_kinds(bare_dates[number].end for number in own) for company, own in dates.items()}
    kinds = {company: _own_kind(each, timing.kind) for company, each in gaps.items() if each}
    odd = {company: kind for company, kind in kinds.items() if kind != timing.kind}
    if not odd:
        return None
    odd |= {company: "day" for company, each in gaps.items() if not each}  # one date could be of either kind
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
    named += [f"and {len(odd) - MOST_NAMED:,} more"] * (len(odd) > MOST_NAMED)
    return (
        f"its dates are read as {PLURALS[timing.kind]}, but not every company's are spaced so: "
        f'{", ".join(named)}. Add a column "Frequency" that says quarterly or annual in each row'
    )


def _own_kind(gaps: Sequence[Kind], usual: Kind) -> Kind:
    """Missing rows widen gaps too, so another kind takes two gaps that agree. With one, none is claimed."""
    if usual in gaps or all(gap == "day" for gap in gaps) or (usual, *gaps) == ("quarter", "half"):
        return usual
    return gaps[0] if len(gaps) > 1 and len(set(gaps)) == 1 else "day"
