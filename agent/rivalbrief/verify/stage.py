"""Moved to `classify.event_type`."""

from rivalbrief.classify.event_type import checked_stage

__all__ = ["checked_stage"]
