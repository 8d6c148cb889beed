"""The Deep Agent that researches one competitor: its graph, its tools and what it is told."""
