"""From checked findings to what the brief tells: clustering, facts, memory and ranking."""

from rivalbrief.stories.merging import untold_stories as merge_events  # until pipeline has moved

__all__ = ["merge_events"]
