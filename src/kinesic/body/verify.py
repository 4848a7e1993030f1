"""A closer look at the finder's candidates, which tells people from animals and things."""

import numpy as np

from kinesic.body.crop import BodyCrop
from kinesic.core.brighten import brightened
from kinesic.core.picture import Picture
from kinesic.models.card import log_odds, sigmoid
from kinesic.models.model import Model
from kinesic.tracking.estimator import Detections

_MOST_CANDIDATES = 32
_FINDER_WEIGHT, _VERIFIER_WEIGHT = 0.6, 0.65


class Verifier:
    def __init__(self, model: Model) -> None:
        self.model, self.crop = model, BodyCrop(**model.card.preprocessing)

    def __call__(self, picture: Picture, found: Detections, angle: float) -> Detections:
        """The same candidates, with scores that add both networks' log odds."""
        best = np.argsort(-found.scores, kind="stable")[:_MOST_CANDIDATES]
        if not len(best):
            return found
        scores, boxes = found.scores[best], found.boxes[best]
        both = _FINDER_WEIGHT * log_odds(scores)
        both += _VERIFIER_WEIGHT * log_odds(self.chances(picture, boxes, angle))
        return Detections(sigmoid(both), boxes)

    def chances(self, picture: Picture, boxes: np.ndarray, angle: float) -> np.ndarray:
        crops = [picture.crop(self.crop.view(box, angle), self.crop.size) for box in boxes]
        return self.model(np.concatenate([brightened(crop[None]) for crop in crops]))["person"]
