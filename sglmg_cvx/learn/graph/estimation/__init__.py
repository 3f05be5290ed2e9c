"""The two methods of `estimate_graph`."""
