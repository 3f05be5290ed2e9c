"""Two kinds of ball arithmetic behind one protocol."""
