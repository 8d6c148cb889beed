"""Fitted models that judge language. A wrong judgement is fixed by a labelled row, not by a rule."""
