"""A file for each format, read and written. registry.py lists them."""
