"""A closer look at the finder's candidates, which tells people from animals and things."""

import numpy as np

from kinesic.body.crop import BodyCrop, below
from kinesic.body.reader import PoseReader
from kinesic.core.brighten import brightened
from kinesic.core.picture import Picture
from kinesic.core.skeleton import NECK_TO_NOSE
from kinesic.models.card import log_odds, sigmoid
from kinesic.models.model import Model
from kinesic.tracking.estimator import Detections, box_change

_MOST_CANDIDATES = 32
_FINDER_WEIGHT, _VERIFIER_WEIGHT = 0.6, 0.65
_DOUBTFUL_LOG_ODDS, _WEIGHT_OF_EACH = (-2.0, 4.0), 0.6
_HEAD_RADIUS_WIDTHS = 0.45
_SAME_CANDIDATE = 0.3
"""As `box_change` counts. Both of the finder's scales often see one person."""


class Verifier:
    """A small network looks at every candidate, and the large pose network at the doubtful ones."""

    def __init__(self, model: Model, large: Model) -> None:
        self.model, self.crop = model, BodyCrop(**model.card.preprocessing)
        self.large = PoseReader(large)

    def __call__(self, picture: Picture, found: Detections, angle: float) -> Detections:
        """The distinct candidates, with scores that add the networks' log odds."""
        best = np.argsort(-found.scores, kind="stable")[:_MOST_CANDIDATES]
        if not len(best):
            return found
        boxes = found.boxes[best]
        odds = _FINDER_WEIGHT * log_odds(found.scores[best])
        odds += _VERIFIER_WEIGHT * log_odds(self.chances(picture, boxes, angle))
        kept = _distinct(odds, boxes)
        odds, boxes = odds[kept], boxes[kept]
        least, most = _DOUBTFUL_LOG_ODDS
        for at in np.flatnonzero((least < odds) & (odds < most)).tolist():
            (presence,) = self.large.read([picture], boxes[[at]], angle, flip=True).presence
            odds[at] = _WEIGHT_OF_EACH * (odds[at] + log_odds(presence))
        is_hair = (odds < most) & _lie_on_heads(boxes, boxes[odds > 0], angle)
        return Detections(sigmoid(odds[~is_hair]), boxes[~is_hair])

    def chances(self, picture: Picture, boxes: np.ndarray, angle: float) -> np.ndarray:
        crops = [picture.crop(self.crop.view(box, angle), self.crop.size) for box in boxes]
        return self.model(np.concatenate([brightened(crop[None]) for crop in crops]))["person"]


def _distinct(odds: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Which candidates have no surer one in their place."""
    same = box_change(boxes[:, None], boxes) < _SAME_CANDIDATE
    return np.logical_not((same & (odds[:, None] < odds)).any(axis=1))


def _lie_on_heads(boxes: np.ndarray, people: np.ndarray, angle: float) -> np.ndarray:
    """From behind, a head with long hair looks like somebody smaller."""
    heads = below(people[:, :2], -NECK_TO_NOSE * people[:, 2], angle)
    apart = np.linalg.norm(boxes[:, None, :2] - heads, axis=-1)
    return (apart < _HEAD_RADIUS_WIDTHS * people[:, 2]).any(axis=1)
