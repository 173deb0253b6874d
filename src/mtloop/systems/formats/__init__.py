"""How requests become a network's tokens, for training and decoding alike."""
