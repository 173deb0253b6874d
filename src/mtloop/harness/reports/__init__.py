"""From stored rounds to the rows of a table."""
