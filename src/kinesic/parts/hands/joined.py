"""The accurate hand model: the default network and a larger one, on the same crop."""

from dataclasses import dataclass

import numpy as np

from kinesic.models.card import log_odds, sigmoid
from kinesic.models.runner import Outputs, Runner


@dataclass(frozen=True)
class JoinedRunner:
    default: Runner
    large: Runner

    def __call__(self, pixels: np.ndarray) -> Outputs:
        """Chances are averaged as log odds. Of two places for a point, the surer counts more."""
        a, b = self.default(pixels), self.large(pixels)
        odds = {name: (log_odds(a[name]), log_odds(b[name])) for name in a if name != "points"}
        share_of_b = sigmoid(odds["confidence"][1] - odds["confidence"][0])[..., None]
        points = a["points"] + share_of_b * (b["points"] - a["points"])
        return {"points": points} | {name: sigmoid((x + y) / 2) for name, (x, y) in odds.items()}
