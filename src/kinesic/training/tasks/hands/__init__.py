"""Training the hand network."""
