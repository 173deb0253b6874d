"""The database of runs. docs/store.md describes its tables."""
