"""Synthetic data: a drawn figure, a depth renderer with sensor noise, and picture augmentation."""
