"""Labelling users' own footage with a teacher."""
