"""Talking to other machines: what went wrong, when to try again, and how fast."""
