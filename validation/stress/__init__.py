"""Thousands of awkward problems, each certified or rightly refused, and checked again without `proof`."""
