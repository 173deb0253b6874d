"""Test sets in one file, or by name."""
