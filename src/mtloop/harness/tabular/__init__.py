"""Rows in files: CSV and JSONL out, and scores in."""
