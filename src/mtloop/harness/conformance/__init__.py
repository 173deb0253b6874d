"""Checks, from outside, that a system keeps the rules of decoding."""
