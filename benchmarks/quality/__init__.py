"""How right the weekly brief is, on two model-labelled weeks of press releases. See docs/benchmarks.md."""
