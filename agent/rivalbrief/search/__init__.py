"""The scoped news search: filters, relevance and ranking."""
