"""Runs the command line, for `python -m rivalbrief`."""

from rivalbrief.cli import main

main(prog_name="rivalbrief")
