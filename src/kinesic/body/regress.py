"""Running a network that regresses seven joints from the crop around a face."""

import itertools
from collections.abc import Sequence

import numpy as np

from kinesic.body.face_crop import MARGIN, FaceCrop
from kinesic.body.video_input import VideoInput
from kinesic.core.picture import Picture
from kinesic.core.skeleton import JOINTS, OTHER_SIDE, SEVEN
from kinesic.core.warp import through
from kinesic.models.model import Model

_CORNERS = list(itertools.product((-MARGIN, MARGIN), repeat=2))


class JointRegressor:
    def __init__(self, model: Model) -> None:
        settings = dict(model.card.preprocessing)
        self.model, self.video = model, VideoInput(**settings.pop("video"))
        ten = settings.pop("ten_crop")
        self.looks = list(itertools.product([(0, 0), *_CORNERS * ten], (False, True)[: 1 + ten]))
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
        views = [self.crop.view(face, shift, flip != mirrored) for shift, flip in self.looks]
        pixels = np.stack([self.crop.cut(view, self.video, frames, mean, masks) for view in views])
        answers = np.full((len(views), len(JOINTS), 2), np.nan)
        answers[:, SEVEN] = self.model(pixels)[0] * self.crop.pixels - 0.5
        return np.mean(
            [
                through(view, xy[OTHER_SIDE] if flip else xy)
                for view, xy, (_, flip) in zip(views, answers, self.looks, strict=True)
            ],
            axis=0,
        )
