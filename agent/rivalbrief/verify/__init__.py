"""Checks quotes, claims and figures against their stored sources."""
