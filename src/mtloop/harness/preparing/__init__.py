"""Makes training data for post-editors. docs/training.md describes the steps."""
