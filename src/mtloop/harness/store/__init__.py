"""The database of runs. docs/reference/store.md describes its tables."""
