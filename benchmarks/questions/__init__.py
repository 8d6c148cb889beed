"""Questions on the journalism sets: some to fit `ask` on, and others to judge it by."""
