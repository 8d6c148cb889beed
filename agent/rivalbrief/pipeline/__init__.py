"""Runs a report, from the request to its publication.

Each `run_*` module is one kind of run. All of them begin with `lifecycle.open_run`, and those that publish a
report end with `lifecycle.finish_run`.
"""
