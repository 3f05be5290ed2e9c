"""Readers of the files that users have. What a reader decides or leaves out, it says in a note."""
