"""Newton's method on Proposition 1, in float64."""
