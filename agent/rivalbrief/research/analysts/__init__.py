"""Readers that turn one document into findings."""
