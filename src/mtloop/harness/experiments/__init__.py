"""Runs: who talks to which system about which segments."""
