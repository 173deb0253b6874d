"""The editor `human-like`, whose habits are fitted to the logs of people."""
