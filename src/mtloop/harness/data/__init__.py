"""Segments, the formats that they are read from and written to, named test sets, and training data."""
