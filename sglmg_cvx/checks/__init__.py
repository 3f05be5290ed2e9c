"""Verdicts on answers from other solvers, and Propositions 1 and 2."""
