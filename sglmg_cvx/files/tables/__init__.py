"""Tables of cases: their header, their identifiers, and the pairing of rows across files."""
