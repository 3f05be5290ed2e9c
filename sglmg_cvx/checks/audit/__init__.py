"""The proved excess of another solver's answer."""
