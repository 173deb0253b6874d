"""The systems that mtloop implements itself, a module for each kind."""
