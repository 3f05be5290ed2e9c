"""Long studies and comparisons with other solvers. Each runs as `python -m validation.NAME`."""
