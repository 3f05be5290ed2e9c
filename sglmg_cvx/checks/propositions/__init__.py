"""Propositions 1 and 2."""
