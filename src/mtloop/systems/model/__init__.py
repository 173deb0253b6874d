"""One encoder-decoder for every built-in system: its network, vocabularies, files and decoding engine."""
