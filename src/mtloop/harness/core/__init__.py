"""The protocol, templates, revisions, words, and the one loop. Everything else builds on these."""
