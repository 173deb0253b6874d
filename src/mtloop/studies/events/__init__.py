"""What a browser logs, and what follows from the log: text, revisions and effort."""
