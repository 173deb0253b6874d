"""The kind `fairseq`: real fairseq, run in an environment of its own."""
