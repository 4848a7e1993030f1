"""Finding heads in depth, and estimating their position and rotation."""
