"""Charts and pages. They draw what the harness and the studies compute."""
