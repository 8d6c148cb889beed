"""Moved to `hedges`."""

from rivalbrief.verify.hedges import NEGATION

__all__ = ["NEGATION"]
