"""Finding people and estimating their joints."""
