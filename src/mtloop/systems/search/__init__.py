"""One beam search, and the small rules that make it each method."""
