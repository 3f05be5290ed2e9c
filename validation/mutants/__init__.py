"""Two solvers with planted bugs, to test the reference suite and the diagnosis."""
