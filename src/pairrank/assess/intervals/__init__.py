"""Intervals on scores and on ranks, and the short list."""
