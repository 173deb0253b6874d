"""Reports as tables and sentences, and those in each format."""
