"""From a rough place of a head to its pose, by looking again until the answer settles."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from kinesic.core.depth import DepthImage
from kinesic.core.rotation import turned_towards
from kinesic.head.crop import HeadCrop
from kinesic.head.find import HeadFinder, boxes_of, centres_of
from kinesic.head.pose import POSE_VALUES, confidence_for, packed
from kinesic.models.model import Model, ModelPath
from kinesic.tracking.estimator import Estimates, Estimator

_MOST_LOOKS = 5
_SETTLED = 6.0
"""Millimetres between where the network looked and where it puts the head."""
_SEAT = 250.0
_LEAST_READINGS = 0.04
_LEAST_CONFIDENCE = 0.06
"""Below this the rotation is expected to be over 24 degrees off: a guess, not a measurement."""


class HeadEstimator(Estimator[DepthImage]):
    value_shape = (POSE_VALUES,)
    least_evidence = 2.0

    def __init__(self, finder: Model, pose: Model) -> None:
        self.finder, self.pose = HeadFinder(finder), pose
        self.crop = HeadCrop(**pose.card.preprocessing)

    @classmethod
    def open(cls, finder: ModelPath = None, pose: ModelPath = None) -> Self:
        return cls(Model.open("head-finder", finder), Model.open("head-pose", pose))

    def find(self, image: DepthImage) -> np.ndarray:
        return self.finder(image)

    def appearance(self, image: DepthImage, box: np.ndarray) -> np.ndarray:
        """Depth shows no colours, so whoever comes back to a seat is taken for its owner."""
        return centres_of(box[None], image.camera)[0] / _SEAT

    def estimate(self, images: Sequence[DepthImage], boxes: np.ndarray) -> Estimates:
        camera, count = images[0].camera, len(images)
        centres = centres_of(boxes, camera)
        rotations, (presence, error) = np.zeros((count, 3, 3)), np.zeros((2, count))
        rows = np.arange(count)
        for look in range(_MOST_LOOKS):
            turns = np.array([turned_towards(centre) for centre in centres[rows]])
            crops = np.stack([self.crop.cut(images[row], centres[row]) for row in rows.tolist()])
            rotation, shift, head = self.pose(crops)
            rotations[rows] = turns @ rotation
            centres[rows] += (turns @ shift[..., None])[..., 0]
            centres[:, 2] = np.maximum(centres[:, 2], 100)
            has_readings = crops[..., 1].mean(axis=(1, 2)) > 255 * _LEAST_READINGS
            presence[rows], error[rows] = head[:, 0] * has_readings, head[:, 1]
            hopeful = presence[rows] > (0.02 if look == 0 else 0.2)
            rows = rows[hopeful & (np.linalg.norm(shift, axis=1) > _SETTLED)]
            if not len(rows):
                break
        confidence = confidence_for(error) * presence
        return Estimates(
            values=packed(rotations, centres, confidence),
            boxes=boxes_of(centres, camera),
            presence=presence * (confidence >= _LEAST_CONFIDENCE),
            quality=confidence,
        )
