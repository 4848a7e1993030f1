"""From a rough place of a head to its pose, by looking again until the answer settles."""

from collections.abc import Sequence

import numpy as np

from kinesic.core.depth import DepthImage
from kinesic.core.rotation import nearest_rotation, turned_towards
from kinesic.head.crop import HeadCrop
from kinesic.head.find import Finder, boxes_of, centres_of, other_starts
from kinesic.head.pose import POSE_VALUES, confidence_for, packed
from kinesic.models.model import Model
from kinesic.tracking.estimator import Detections, Estimates, Estimator, Thresholds

_MOST_LOOKS = 5
_SETTLED = 6.0
"""Millimetres between where the network looked and where it puts the head."""
_MIRROR = np.array([-1.0, 1.0, 1.0])
_SEAT = 250.0
_SURE = 0.6
_LEAST_READINGS = 0.04
_LEAST_CONFIDENCE = 0.06
"""Below this the rotation is expected to be over 24 degrees off: a guess, not a measurement."""


class HeadEstimator(Estimator[DepthImage]):
    """Values are rows of a pose: see `head.pose`."""

    value_shape = (POSE_VALUES,)
    thresholds = Thresholds(least_evidence=4.0)

    def __init__(self, finder: Finder, pose: Model) -> None:
        self.finder, self.pose = finder, pose
        self.models = {"model": pose, "finder": finder.model}
        self.crop = HeadCrop(**pose.card.preprocessing)

    def find(self, image: DepthImage) -> Detections:
        return self.finder(image)

    def appearance(self, image: DepthImage, box: np.ndarray) -> np.ndarray:
        """Depth shows no colours, so whoever comes back to a seat is taken for its owner."""
        return centres_of(box[None], image.camera)[0] / _SEAT

    def confirm(self, image: DepthImage, box: np.ndarray) -> Estimates:
        """A headrest or a hand can mislead the first look, so a doubtful one gets other starts."""
        first = self.estimate([image], box[None])
        if first.quality[0] >= _SURE:
            return first
        starts = other_starts(image, box)
        if not len(starts):
            return first
        tries = Estimates.joined(
            [first, self.estimate([image] * len(starts), starts)], self.value_shape
        )
        return tries[[int(tries.quality.argmax())]]

    def estimate(self, images: Sequence[DepthImage], boxes: np.ndarray) -> Estimates:
        camera, count = images[0].camera, len(images)
        aims = centres_of(boxes, camera)
        crops = np.zeros((count, self.crop.pixels, self.crop.pixels, 2), np.uint8)
        turns, rotation = np.zeros((2, count, 3, 3))
        shift, head = np.zeros((count, 3)), np.zeros((count, 2))
        rows = np.arange(count)
        for look in range(_MOST_LOOKS):
            aims[rows] = _shifted(aims[rows], turns[rows], shift[rows])
            for row in rows.tolist():
                turns[row] = turned_towards(aims[row])
                crops[row] = self.crop.cut(images[row], aims[row], turns[row])
            rotation[rows], shift[rows], head[rows] = self._run(crops[rows])
            hopeful = head[rows, 0] > (0.02 if look == 0 else 0.2)
            rows = rows[hopeful & (np.linalg.norm(shift[rows], axis=1) > _SETTLED)]
            if not len(rows):
                break
        # Averaging with the mirror image cancels whatever the network does to one side only.
        other_rotation, other_shift, other_head = self._run(crops[:, :, ::-1].copy())
        rotations = turns @ nearest_rotation(rotation + other_rotation * np.outer(_MIRROR, _MIRROR))
        centres = _shifted(aims, turns, (shift + other_shift * _MIRROR) / 2)
        presence, error = np.sqrt(head * other_head).T
        presence *= crops[..., 1].mean(axis=(1, 2)) > 255 * _LEAST_READINGS
        confidence = confidence_for(error) * presence
        return Estimates(
            values=packed(rotations, centres, confidence),
            boxes=boxes_of(centres, camera),
            presence=presence * (confidence >= _LEAST_CONFIDENCE),
            quality=confidence,
        )

    def _run(self, crops: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        outputs = self.pose(crops)
        return outputs["rotation"], outputs["shift"], outputs["head"]


def _shifted(centres: np.ndarray, turns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Kept in front of the camera."""
    return np.maximum(centres + (turns @ shifts[..., None])[..., 0], (-np.inf, -np.inf, 100))
