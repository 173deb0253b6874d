"""Simulated and replayed editors."""
