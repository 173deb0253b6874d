"""Language models behind an OpenAI-compatible chat server."""
