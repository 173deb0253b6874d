"""Studies with people: their design, the editor that they work in, and the analysis."""
