"""Running a network that regresses seven joints from the crop around a face."""

import itertools
from collections.abc import Sequence

import numpy as np

from kinesic.body.context import context_of
from kinesic.body.estimate import BodyEstimator
from kinesic.body.face_crop import MARGIN, FaceCrop, face_near
from kinesic.body.reader import calibration_of
from kinesic.body.video_input import VideoInput
from kinesic.core.picture import Picture
from kinesic.core.skeleton import JOINTS, OTHER_SIDE, SEVEN
from kinesic.core.warp import inside, transform_points
from kinesic.models.model import Model, OpenModel
from kinesic.tracking.estimator import Detections, Estimates, Estimator

_CORNERS = list(itertools.product((-MARGIN, MARGIN), repeat=2))
_TEN_CROPS = list(itertools.product([(0, 0), *_CORNERS], (False, True)))
"""The shift of each, and whether it is flipped."""


class JointRegressor:
    def __init__(self, model: Model) -> None:
        settings = dict(model.card.preprocessing)
        self.model, self.video = model, VideoInput(**settings.pop("video"))
        self.variants = _TEN_CROPS if settings.pop("ten_crop") else _TEN_CROPS[:1]
        self.crop = FaceCrop(**settings)

    def __call__(
        self,
        face: np.ndarray,
        frames: Sequence[Picture],
        mean: Picture | None,
        masks: Sequence[np.ndarray],
        mirrored: bool = False,
    ) -> np.ndarray:
        """All our joints, NaN for those that the network does not give."""
        affines = [self.crop.view(face, shift, flip != mirrored) for shift, flip in self.variants]
        pixels = np.stack(
            [self.crop.cut(affine, self.video, frames, mean, masks) for affine in affines]
        )
        answers = np.full((len(affines), len(JOINTS), 2), np.nan)
        answers[:, SEVEN] = self.model(pixels)["joints"] * self.crop.pixels - 0.5
        return np.mean(
            [
                transform_points(affine, xy[OTHER_SIDE] if flip else xy)
                for affine, xy, (_, flip) in zip(affines, answers, self.variants, strict=True)
            ],
            axis=0,
        )


class RegressionEstimator(Estimator[Picture]):
    """Wraps our estimator, and takes the joints' coordinates from a regression network.

    Such a network always answers, so ours still says who is there and which joints are seen.
    """

    value_shape = BodyEstimator.value_shape
    thresholds = BodyEstimator.thresholds

    def __init__(
        self, finder: Model, pose: Model, mirrored: bool = False, open_model: OpenModel = Model.open
    ) -> None:
        self.guide = BodyEstimator(finder, open_model("body-pose", None), mirrored, open_model)
        self.guide.second_opinion, self.guide.reader.calibration = None, calibration_of(pose.card)
        self.regressor = JointRegressor(pose)
        self.finder, self.pose, self.video = self.guide.finder, pose, self.regressor.video
        self.models = self.guide.models | {"model": pose, "guide": self.guide.pose}

    def is_symmetric(self) -> bool:
        return False

    def find(self, image: Picture) -> Detections:
        return self.guide.find(image)

    def appearance(self, image: Picture, box: np.ndarray) -> np.ndarray:
        return self.guide.appearance(image, box)

    def mask(self, image: Picture, box: np.ndarray) -> np.ndarray:
        return self.guide.mask(image, box)

    def mask_in(self, image: Picture, box: np.ndarray) -> np.ndarray:
        return self.guide.mask_in(image, box)

    def estimate(self, images: Sequence[Picture], boxes: np.ndarray) -> Estimates:
        estimates = self.guide.estimate(images, boxes)
        for row in np.flatnonzero(estimates.presence > self.thresholds.least_presence).tolist():
            image, box, joints = images[row], estimates.boxes[row], estimates.values[row]
            frames, mean = context_of(image, self.video)
            masks = [self.mask(frame, box) for frame in frames if self.video.foreground]
            face = face_near(self.finder, image, box)
            joints[:, :2] = xy = self.regressor(face, frames, mean, masks, self.guide.mirrored)
            joints[np.isnan(joints[:, 2]) | ~inside(xy, image.size)] = np.nan
        return estimates
