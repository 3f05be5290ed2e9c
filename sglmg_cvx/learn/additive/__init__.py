"""Sparse additive models."""
