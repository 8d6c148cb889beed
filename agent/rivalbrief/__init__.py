"""A short, cited brief on hundreds of competitors, every Monday."""
