"""fairseq's checkpoints: read into our network, or run by fairseq itself in an environment of its own."""
