"""Newton's method beyond float64."""
