"""Times that people took elsewhere, stored as a study is."""
