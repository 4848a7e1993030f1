"""Training the network of the face part."""
