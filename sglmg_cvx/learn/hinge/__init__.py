"""The support vector machine with the graph norm."""
