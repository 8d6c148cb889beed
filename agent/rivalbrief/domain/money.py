"""Sums of money, kept apart by currency, and how an amount is written."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Self

from pydantic import Field

from rivalbrief.domain.scope import Frozen

SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "$": "$", "¥": "¥"}
SCALES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K"))


def amount(value: float, currency: str | None = None) -> str:
    """Format a figure with its currency, as "$90.8B". From 10,000 up it has three significant digits."""
    size = abs(value)
    if size >= 10_000:
        size = float(f"{size:.3g}")
        scale, letter = next((scale, letter) for scale, letter in SCALES if size >= scale)
        digits = f"{size / scale:,g}{letter}"
    elif size == int(size):
        digits = f"{size:,.0f}"
    else:
        digits = f"{size:,.2f}" if size >= 0.1 else f"{size:.2g}"
    return f"{'−' if value < 0 else ''}{currency_sign(currency)}{digits}"


def currency_sign(currency: str | None) -> str:
    """Return what is written before an amount: a sign, or else the currency's code and a space."""
    return SYMBOLS.get(currency, f"{currency}\u00a0") if currency else ""


class Money(Frozen):
    """What some deals are worth together. No currency is converted, or added to another."""

    sums: dict[str, float] = Field(default_factory=dict)
    """The sum in each currency, to three significant digits. The key is empty where no currency is given."""
    without_amount: int = 0
    """How many of the deals have no amount that can be read, and so are in no sum."""

    @classmethod
    def of(cls, amounts: Iterable[tuple[float | None, str]]) -> Self:
        """Add up pairs of a value and its currency. Sums are rounded, so none repeats a contract's figure."""
        sums: dict[str, float] = defaultdict(float)
        without_amount = 0
        for value, currency in amounts:
            if value is None:
                without_amount += 1
            else:
                sums[currency] += value
        rounded = {currency: float(f"{sums[currency]:.3g}") for currency in sorted(sums, reverse=True)}
        return cls(sums=rounded, without_amount=without_amount)

    @property
    def text(self) -> str:
        """The sums in words, as "$560K and €20K (2 with no amount)". Empty if there is no deal."""
        sums = " and ".join(map(self._written, self.sums))
        if not self.without_amount:
            return sums
        return f"{sums} ({self.without_amount:,} with no amount)" if sums else "no amount given"

    def _written(self, currency: str) -> str:
        written = amount(self.sums[currency], currency)
        if currency == "USD" and "$" in self.sums:
            return f"US{written}"
        return f"{written} in no stated currency" if not currency and len(self.sums) > 1 else written
