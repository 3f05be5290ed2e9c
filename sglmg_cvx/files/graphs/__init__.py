"""Graphs, from edge lists, matrices and the formats made for them."""
