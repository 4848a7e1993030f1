"""Tracks in files: one module a format."""
