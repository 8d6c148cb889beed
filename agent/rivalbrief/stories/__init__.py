"""Merges checked findings into events, compares them with earlier briefs, and ranks them."""
