"""Talks to other machines: checks addresses, fetches, retries, paces requests and explains failures."""
