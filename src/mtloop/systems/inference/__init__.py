"""A trained network rebuilt for decoding: fewer, larger operations, at the run's precision."""
