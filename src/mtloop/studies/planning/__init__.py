"""Planning a study: how noisy times are, and what a design can detect in that noise."""
