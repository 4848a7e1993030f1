"""From a head's rough position to its pose, by cropping again until the estimate settles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinesic.core.depth import DepthImage
from kinesic.core.rotation import from_angles, nearest_rotation, turned_towards
from kinesic.head.crop import HeadCrop
from kinesic.head.find import Finder, boxes_of, centres_of, other_starts
from kinesic.head.pose import POSE_VALUES, confidence_for, packed
from kinesic.models.model import Model
from kinesic.tracking.estimator import Detections, Estimates, Estimator, Thresholds

_MOST_PASSES = 5
_SETTLED_MM = 6.0
"""Between the crop's centre and where the network puts the head."""
_MIRROR = np.array([-1.0, 1.0, 1.0])
_SEAT_MM = 250.0
_SURE_CONFIDENCE = 0.6
_LEAST_READINGS_SHARE = 0.04
_LEAST_CONFIDENCE = 0.06
"""Below this the rotation is expected to be over 24 degrees off: a guess, not a measurement."""
_LEAST_FIRST_PRESENCE, _LEAST_PRESENCE = 0.02, 0.2
"""For another pass to be worth it. The first crop may be far off, so it needs less."""


class _Answer(NamedTuple):
    """The network's outputs for a batch, in the frames of the crops."""

    rotation: np.ndarray
    shift: np.ndarray
    """(batch, 3): millimetres from the crop's centre to the head's."""
    presence: np.ndarray
    error_degrees: np.ndarray


class HeadEstimator(Estimator[DepthImage]):
    """Values are rows of a pose: see `head.pose`."""

    value_shape = (POSE_VALUES,)
    thresholds = Thresholds(least_evidence=4.0)

    def __init__(self, finder: Finder, pose: Model) -> None:
        self.finder, self.pose = finder, pose
        self.models = {"model": pose, "finder": finder.model}
        self.crop = HeadCrop(**pose.card.preprocessing)

    def find(self, image: DepthImage) -> Detections:
        return self.finder(image, self.quarter_turns)

    def appearance(self, image: DepthImage, box: np.ndarray) -> np.ndarray:
        """Depth shows no colours, so whoever comes back to a seat is taken for its owner."""
        return centres_of(box[None], image.camera)[0] / _SEAT_MM

    def confirm(self, image: DepthImage, box: np.ndarray) -> Estimates:
        """A headrest or a hand can mislead the first pass, so try other starts if in doubt."""
        first = self.estimate([image], box[None])
        if first.quality[0] >= _SURE_CONFIDENCE:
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
        crop_frames, rotation = np.zeros((2, count, 3, 3))
        shift, (presence, error) = np.zeros((count, 3)), np.zeros((2, count))
        rows = np.arange(count)
        roll = from_angles(0, 0, 90 * self.quarter_turns)
        for attempt in range(_MOST_PASSES):
            aims[rows] = _shifted(aims[rows], crop_frames[rows], shift[rows])
            for row in rows.tolist():
                crop_frames[row] = turned_towards(aims[row]) @ roll
                crops[row] = self.crop.cut(images[row], aims[row], crop_frames[row])
            rotation[rows], shift[rows], presence[rows], error[rows] = self._run(crops[rows])
            hopeful = presence[rows] > (_LEAST_FIRST_PRESENCE if attempt == 0 else _LEAST_PRESENCE)
            rows = rows[hopeful & (np.linalg.norm(shift[rows], axis=1) > _SETTLED_MM)]
            if not len(rows):
                break
        # Averaging with the mirror image cancels whatever the network does to one side only.
        flipped = self._run(crops[:, :, ::-1].copy())
        rotations = crop_frames @ nearest_rotation(
            rotation + flipped.rotation * np.outer(_MIRROR, _MIRROR)
        )
        centres = _shifted(aims, crop_frames, (shift + flipped.shift * _MIRROR) / 2)
        presence, error = (
            np.sqrt(presence * flipped.presence),
            np.sqrt(error * flipped.error_degrees),
        )
        presence *= crops[..., 1].mean(axis=(1, 2)) > 255 * _LEAST_READINGS_SHARE
        confidence = confidence_for(error) * presence
        return Estimates(
            values=packed(rotations, centres, confidence),
            boxes=boxes_of(centres, camera),
            presence=presence * (confidence >= _LEAST_CONFIDENCE),
            quality=confidence,
        )

    def _run(self, crops: np.ndarray) -> _Answer:
        outputs = self.pose(crops)
        return _Answer(outputs["rotation"], outputs["shift"], *outputs["head"].T)


def _shifted(centres: np.ndarray, crop_frames: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Kept in front of the camera."""
    return np.maximum(centres + (crop_frames @ shifts[..., None])[..., 0], (-np.inf, -np.inf, 100))
