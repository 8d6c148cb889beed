"""Moved to `text.mentions`."""

from rivalbrief.text.mentions import COMPANY, masked

__all__ = ["COMPANY", "gist"]
gist = masked
