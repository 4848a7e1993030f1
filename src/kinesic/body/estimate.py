"""From a box around a person to their joints."""

from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np

from kinesic.body.crop import BodyCrop
from kinesic.body.find import PersonFinder
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.skeleton import JOINTS, WRISTS, neck_of
from kinesic.core.warp import inside, view_around
from kinesic.models.model import Model, ModelPath
from kinesic.tracking.estimator import Estimates, Estimator, box_change

LEAST_VISIBILITY = 0.5
_LEAST_WIDTH = 9.0
"""Pixels between the shoulders, below which any blob would pass for a person."""
_WIDER = 1.35
_LOOK_PIXELS = (16, 32)


class BodyEstimator(Estimator[Picture]):
    """Values are x, y and confidence for each joint, NaN where it is not seen."""

    value_shape = (len(JOINTS), 3)
    least_evidence = 4.5

    def __init__(self, finder: Model, pose: Model, mirrored: bool = False) -> None:
        if tuple(pose.card.skeleton) != JOINTS:
            raise KinesicError(f"the model {pose.card.name} has other joints than kinesic's")
        self.finder, self.pose = PersonFinder(finder), pose
        self.crop = BodyCrop(**pose.card.preprocessing)
        self.mirrored = mirrored

    @classmethod
    def open(cls, finder: ModelPath = None, pose: ModelPath = None, mirrored: bool = False) -> Self:
        return cls(Model.open("body-finder", finder), Model.open("body-pose", pose), mirrored)

    def find(self, image: Picture) -> np.ndarray:
        return self.finder(image)

    def estimate(self, images: Sequence[Picture], boxes: np.ndarray) -> Estimates:
        estimates, reach = self._pass(images, boxes)
        present = estimates.presence > 0.5
        # A hand at the crop's edge may be beyond it, and a walker outruns a held box.
        reaches_out = present & (reach > 0.93)
        again = np.flatnonzero(reaches_out | present & (box_change(boxes, estimates.boxes) > 0.35))
        if len(again):
            better = estimates.boxes[again]
            better[reaches_out[again], 2] *= _WIDER
            estimates.put(again, self._pass([images[at] for at in again.tolist()], better)[0])
        return estimates

    def _pass(self, images: Sequence[Picture], boxes: np.ndarray) -> tuple[Estimates, np.ndarray]:
        """Also how far towards the crop's edge a wrist inside the frame reaches, from 0 to 1."""
        views = np.array([self.crop.view(box, flip=self.mirrored) for box in boxes])
        crops = [
            image.crop(view, self.crop.size) for image, view in zip(images, views, strict=True)
        ]
        joints, visible, person = self.pose(np.stack(crops))
        reach = np.abs(joints[:, WRISTS, :2] * (2 / (self.crop.pixels - 1)) - 1).max(axis=-1)
        steps = views[:, 1, 1]
        xy = joints[..., :2] * views[:, None, [0, 1], [0, 1]] + views[:, None, :2, 2]
        in_frame = inside(xy, images[0].size)
        seen = in_frame & (visible >= LEAST_VISIBILITY)
        joints[..., :2] = xy
        joints[~seen] = np.nan
        estimates = Estimates(
            values=joints,
            boxes=np.column_stack([neck_of(xy), person[:, 1] * steps]),
            presence=person[:, 0] * seen.any(axis=1) * (person[:, 1] * steps >= _LEAST_WIDTH),
            quality=np.nansum(joints[..., 2], axis=1) / len(JOINTS),
        )
        return estimates, (reach * in_frame[:, WRISTS]).max(axis=1)

    def appearance(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """The median colours of hair, face, chest and belly."""
        x, y, width = box
        view = view_around((x, y + 0.15 * width), width / 16, _LOOK_PIXELS)
        lab = cv2.cvtColor(image.crop(view, _LOOK_PIXELS), cv2.COLOR_RGB2Lab)
        parts = (lab[:3, 5:11], lab[3:9, 5:11], lab[15:23, 2:14], lab[23:, 3:13])
        return np.concatenate([np.median(part.reshape(-1, 3), axis=0) for part in parts]) / 16
