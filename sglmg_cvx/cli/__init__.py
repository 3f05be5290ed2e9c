"""Commands and file readers."""
