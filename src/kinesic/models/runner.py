"""The one interface behind which a network runs."""

from typing import Protocol

import numpy as np

INPUT_NAME = "pixels"
Outputs = dict[str, np.ndarray]
"""A network's outputs by name, in the network's order, each with the batch as its first axis."""


class Runner(Protocol):
    def __call__(self, pixels: np.ndarray) -> Outputs:
        """Run on bytes of shape (batch, height, width, channels). Any thread may call this."""
