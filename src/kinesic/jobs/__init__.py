"""Whole runs: resuming them, batches of them, and clusters."""
