"""How built-in systems keep placeholders: the model never sees them, and they are put back by alignment."""
