"""Running exported models in PyTorch, which is how they reach a GPU."""
