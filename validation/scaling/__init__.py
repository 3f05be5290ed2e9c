"""The calls that `validation.benchmark` times at the usual size and at ten times it, one file per area."""
