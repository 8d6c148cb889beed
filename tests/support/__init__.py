"""Helpers and scripted servers for the tests."""
