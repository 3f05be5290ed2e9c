"""Our times beside other solvers', measured side by side on one thread."""
