"""Dialogues that people had with other tools, read from those tools' logs."""
