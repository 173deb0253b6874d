"""Makes training data for post-editors. docs/reference/training.md describes the steps."""
