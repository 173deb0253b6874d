"""Readers that put a model trained elsewhere into our network."""
