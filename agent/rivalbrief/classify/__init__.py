"""Judgements of language, each made by a fitted model: a failure becomes a labelled row, not a rule."""
