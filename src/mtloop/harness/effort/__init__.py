"""Seconds of work, predicted from edits."""
