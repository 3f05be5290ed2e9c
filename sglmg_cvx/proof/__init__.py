"""The trusted core. It only verifies, and calls no solver."""
