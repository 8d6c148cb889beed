"""Settings for `[[subscriptions]]`: which moves each audience gets, where and when."""

import re
from collections.abc import Mapping
from datetime import time
from difflib import get_close_matches
from typing import Literal, Self, get_args

from pydantic import Field, SecretStr, field_validator, model_validator

from rivalbrief.domain.news import EventType
from rivalbrief.workspace.settings import Section

TYPES: tuple[str, ...] = get_args(EventType)
_HOURS = re.compile(r"(\d{1,2})(?::(\d\d))?\s*[-–]\s*(\d{1,2})(?::(\d\d))?")


class SubscriptionSettings(Section):
    """One audience, with its own addresses and filter. A move must pass every filter that is given."""

    name: str = Field(min_length=1, max_length=60)
    """The audience, such as `sales`."""
    urls: tuple[SecretStr, ...] = ()
    """Its Apprise addresses."""
    urls_variable: str = ""
    """In place of `urls`, the variable in `.env` that holds them, separated by spaces."""
    types: tuple[str, ...] = ()
    """The types of move that it gets, such as `["pricing", "incident"]`. By default all."""
    tiers: tuple[Literal[1, 2, 3], ...] = ()
    """The tiers that it hears of. By default all."""
    competitors: tuple[str, ...] = ()
    """The competitors that it hears of, by name or alias. By default all."""
    when: Literal["now", "weekly"] = "now"
    """`now`: what `rivalbrief watch` finds urgent. `weekly`: the brief, cut down to its moves."""
    daily_cap: int = Field(5, ge=1)
    """The most alert messages in a day. What is held back goes in the next message."""
    quiet_hours: str = ""
    """When to hold alerts back, such as `"19:00-08:00"`, in `schedule.timezone`."""

    @field_validator("name")
    @classmethod
    def _is_one_line(cls, name: str) -> str:
        if not (name.strip() and name.isprintable()):
            raise ValueError('write a name such as "sales"')
        return name.strip()

    @field_validator("urls_variable")
    @classmethod
    def _is_a_variable(cls, name: str) -> str:
        if name and not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError("write the name of a variable in .env, such as SALES_URLS, and not its value")
        return name

    @field_validator("types")
    @classmethod
    def _known_types(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        types = tuple(name.strip().lower() for name in names)
        if unknown := [name for name in types if name not in TYPES]:
            close = get_close_matches(unknown[0], TYPES, n=1)
            hint = f"Did you mean {close[0]}? " if close else ""
            raise ValueError(f'"{unknown[0]}" is not a type of move. {hint}Choose from {", ".join(TYPES)}')
        return types

    @field_validator("quiet_hours")
    @classmethod
    def _is_a_span_of_hours(cls, text: str) -> str:
        if text.strip():
            _start_and_end(text)
        return text.strip()

    @model_validator(mode="after")
    def _has_addresses(self) -> Self:
        if bool(self.urls) == bool(self.urls_variable):
            raise ValueError(f'give "{self.name}" either urls or urls_variable')
        return self

    def addresses(self, environment: Mapping[str, str]) -> tuple[str, ...]:
        """Return its Apprise addresses, from `urls` or from the variable."""
        written = [url.get_secret_value().strip() for url in self.urls]
        return tuple(filter(None, written or environment.get(self.urls_variable, "").split()))

    def is_quiet(self, clock: time) -> bool:
        """Return whether a time of day lies in the quiet hours, which may run past midnight."""
        if not self.quiet_hours:
            return False
        start, end = _start_and_end(self.quiet_hours)
        return start <= clock < end if start < end else not end <= clock < start


def _start_and_end(hours: str) -> tuple[time, time]:
    """Read a span such as "19:00-08:00". Raises `ValueError`."""
    if found := _HOURS.fullmatch(hours.strip()):
        first_hour, first_minute, last_hour, last_minute = (int(part or 0) for part in found.groups())
        if max(first_hour, last_hour) <= 24 and max(first_minute, last_minute) < 60:
            start, end = time(first_hour % 24, first_minute), time(last_hour % 24, last_minute)
            if start != end:
                return start, end
    raise ValueError(f'"{hours}" is no span of hours. Write one such as "19:00-08:00"')
