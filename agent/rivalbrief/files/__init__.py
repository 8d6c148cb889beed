"""Finds files, and reads them into text or rows."""
