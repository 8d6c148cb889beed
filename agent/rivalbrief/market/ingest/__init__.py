"""Infers how an export is laid out, and reads it into facts.

The inference is frozen: a new odd layout gets a clear message and a `[market.files]` setting, not a rule.
"""
