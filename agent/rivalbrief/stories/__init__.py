"""From checked events to news: merging, novelty and ranking."""
