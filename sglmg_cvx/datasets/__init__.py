"""The examples of the papers, and the reference problems."""
