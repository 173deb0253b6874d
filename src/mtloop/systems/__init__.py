"""Translation systems. Imports point one way: training, adapters, builtin, search, model."""
