"""Hu's networks, which regress one head's pose from a whole frame, as a finder and an estimator."""

from collections.abc import Sequence

import numpy as np

from kinesic.core.depth import DepthImage
from kinesic.core.rotation import from_angles
from kinesic.head.estimate import HeadEstimator
from kinesic.head.find import NEAREST_MM, Finder, boxes_of
from kinesic.head.pose import CONFIDENCE, POSITION, ROTATION, confidence_for
from kinesic.head.whole_frame import whole_frame
from kinesic.models.model import Model
from kinesic.tracking.estimator import Detections, Estimates, Estimator

_REGRESSED_SCORE = 0.8
"""High enough to start a subject, whom the pose network must still confirm."""
_SAME_HEAD_MM = 300.0


def _regress(model: Model, image: DepthImage) -> tuple[np.ndarray, np.ndarray]:
    """The position, and yaw, pitch and roll, which are empty if the model does not give them."""
    pixels, colour = (model.card.preprocessing[key] for key in ("pixels", "colour"))
    pose = model(whole_frame(image, pixels, colour)[None])["pose"][0].astype(float)
    return pose[:3], pose[3:]


class RegressionFinder:
    def __init__(self, model: Model) -> None:
        self.model = model

    def __call__(self, image: DepthImage, quarter_turns: int = 0) -> Detections:
        position, _ = _regress(self.model, image)
        if not position[2] > NEAREST_MM:
            return Detections(np.zeros(0), np.zeros((0, 3)))
        return Detections(np.array([_REGRESSED_SCORE]), boxes_of(position[None], image.camera))


class RegressionEstimator(Estimator[DepthImage]):
    """Wraps our estimator, which says whether a head is there: a regressor always answers."""

    value_shape, thresholds = HeadEstimator.value_shape, HeadEstimator.thresholds

    def __init__(self, finder: Finder, pose: Model) -> None:
        self.guide, self.pose = HeadEstimator(finder, Model.open("head-pose")), pose
        self.models = self.guide.models | {"model": pose, "guide": self.guide.pose}

    def find(self, image: DepthImage) -> Detections:
        return self.guide.find(image)

    def appearance(self, image: DepthImage, box: np.ndarray) -> np.ndarray:
        return self.guide.appearance(image, box)

    def confirm(self, image: DepthImage, box: np.ndarray) -> Estimates:
        return self._regressed([image], self.guide.confirm(image, box))

    def estimate(self, images: Sequence[DepthImage], boxes: np.ndarray) -> Estimates:
        return self._regressed(images, self.guide.estimate(images, boxes))

    def _regressed(self, images: Sequence[DepthImage], estimates: Estimates) -> Estimates:
        for row in np.flatnonzero(estimates.presence > 0.5).tolist():
            position, angles = _regress(self.pose, images[row])
            values = estimates.values[row]
            estimates.presence[row] *= np.linalg.norm(position - values[POSITION]) < _SAME_HEAD_MM
            values[POSITION] = position
            if len(angles):
                values[ROTATION] = from_angles(*angles).ravel()
                values[CONFIDENCE] = confidence_for(*self.pose.card.calibration["degrees"])
        return estimates
