"""The scoped news search: company identity, ranking and the evidence store."""
