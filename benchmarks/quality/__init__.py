"""How right the weekly brief is, on three sets of model-labelled weeks. See docs/benchmarks.md."""
