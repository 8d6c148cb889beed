"""What a competitor's job board shows."""

from datetime import date

from rivalbrief.domain.base import Frozen


class OpenRoles(Frozen):
    """How many roles were open on one day."""

    seen: date
    count: int
