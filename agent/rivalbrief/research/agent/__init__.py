"""The Deep Agent: one graph, its tools, and the tasks that it is given."""
