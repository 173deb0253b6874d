"""The protocol, corpora, editors, experiments, measures and store. Imports no model library."""
