"""Metrics that need a network: BERTScore and COMET."""
