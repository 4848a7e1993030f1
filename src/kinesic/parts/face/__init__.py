"""The 68 points of a face, the rotation of its head, and its signals."""
