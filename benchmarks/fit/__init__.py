"""Scripts that fit the models in `rivalbrief.classify` on the labels in `benchmarks/cases/`."""
