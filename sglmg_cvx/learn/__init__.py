"""Estimators for research code."""
