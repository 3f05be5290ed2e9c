"""Every check of a user's arguments and names."""
