"""Tells whether something has become slower, on a machine whose speed varies."""
