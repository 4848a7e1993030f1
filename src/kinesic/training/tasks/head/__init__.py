"""Training the head finder and the head pose network."""
