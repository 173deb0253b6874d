"""The built-in systems: one network, its searches, checkpoint readers and training."""
