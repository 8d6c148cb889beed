"""From checked findings to what the brief tells: clustering, facts, memory and ranking."""
