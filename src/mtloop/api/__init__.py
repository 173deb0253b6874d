"""The public functions. They check what they are given, and wire the harness to the systems."""
