"""Tracking one frame at a time."""
