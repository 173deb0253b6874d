"""Runs in COMET's environment, so it imports nothing of ours."""
