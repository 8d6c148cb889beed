"""One competitor's research, in a fixed order, by a plan or by the Deep Agent."""
