"""Chunks, linking people and smoothing, shared by bodies and heads."""
