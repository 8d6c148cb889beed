"""Moved to `search.screen`."""

from rivalbrief.search.screen import Screen

Identity = Screen
