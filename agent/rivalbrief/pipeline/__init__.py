"""Runs a report, from the request to its publication. Each `run_*` module is one kind of run."""
