"""Looks beyond the watchlist, in the articles, notes and deals that the workspace already has."""
