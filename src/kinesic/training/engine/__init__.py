"""The training loop, with its recipes, optimisers and checkpoints."""
