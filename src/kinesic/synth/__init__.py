"""Renderers and sensor noise."""
