"""Runs the weekly brief unattended: in the foreground, or through the system's scheduler."""

from rivalbrief.schedule.times import next_fire

__all__ = ["next_fire"]
