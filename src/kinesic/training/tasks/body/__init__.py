"""Training the person finder and the pose network."""
