"""Moved to `hedges`."""

from rivalbrief.verify.hedges import DENIAL, DOUBT, RUMOUR, is_guarded
from rivalbrief.verify.tokens import phrases

__all__ = ["DENIAL", "DOUBT", "PENDING", "RUMOUR", "is_guarded"]

PENDING = phrases("pending")
