"""Models that transformers loads. It is imported only when one is named."""
