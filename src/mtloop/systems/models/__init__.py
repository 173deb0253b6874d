"""Models on disk: a network with its vocabulary."""
