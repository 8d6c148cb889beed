"""What a chat model's tokens cost."""

from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.workspace.settings import Settings

PROBE = 1_000  # tokens; few enough to stay below the prices that some models charge for long requests


class TokenPrice(NamedTuple):
    """US dollars per million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


def find_price(model: str, settings: Settings) -> TokenPrice | None:
    """The price in the settings, or else the list price that genai-prices knows."""
    prefix = "" if model == settings.model.name else "analyst_"
    stated = [getattr(settings.model, f"{prefix}{side}_price") for side in TokenPrice._fields]
    if None not in stated:
        return TokenPrice(*stated)
    price = _list_price(model) or _list_price(model.partition(":")[2])
    limits = settings.limits
    if price is None and (limits.run.dollars is not None or limits.competitor.dollars is not None):
        raise InputError(
            f"rivalbrief.toml caps dollars, but the price of {model} is not known. "
            f"Set {prefix}input_price and {prefix}output_price under [model]."
        )
    return price


def _list_price(model: str) -> TokenPrice | None:
    from genai_prices import Usage, calc_price

    try:
        price = calc_price(Usage(input_tokens=PROBE, output_tokens=PROBE), model)
    except LookupError:
        return None
    return TokenPrice(float(price.input_price) * 1e6 / PROBE, float(price.output_price) * 1e6 / PROBE)
