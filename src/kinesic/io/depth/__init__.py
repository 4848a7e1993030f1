"""Depth recordings: one reader a source."""
