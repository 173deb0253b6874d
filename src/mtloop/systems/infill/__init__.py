"""What `infill` adds to infilling: a memory of rejected words, and the choice of what is worth offering."""
