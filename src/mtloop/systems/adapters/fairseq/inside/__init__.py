"""Code that runs in fairseq's environment, where mtloop is not installed."""
