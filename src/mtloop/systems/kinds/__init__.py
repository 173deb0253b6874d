"""The built-in systems, one kind to a module."""
