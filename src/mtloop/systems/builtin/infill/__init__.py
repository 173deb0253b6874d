"""The kind `infill`: infilling with a memory of rejected words, and a choice of what is worth offering."""
