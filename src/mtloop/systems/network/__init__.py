"""One encoder-decoder for every built-in system."""
