"""What we store of a fit, and its predictions."""
