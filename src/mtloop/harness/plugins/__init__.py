"""Finds systems, editors, costs and metrics by name, and checks a system."""
