"""Estimators with a predictor graph."""
