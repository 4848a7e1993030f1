"""The result objects, and their files."""
