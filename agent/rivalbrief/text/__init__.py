"""Reads prose and table cells: sentences, words, company names, numbers and dates."""
