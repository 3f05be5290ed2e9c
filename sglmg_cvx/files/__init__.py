"""Users' files. Libraries parse them; the code here matches names, and says when a file is ambiguous."""
