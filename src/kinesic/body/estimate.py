"""From a box around a person to their joints."""

from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np

from kinesic.body.context import context_of
from kinesic.body.crop import BodyCrop
from kinesic.body.find import PersonFinder
from kinesic.body.stillness import select_key_crops
from kinesic.body.video_input import Foreground, VideoInput
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.skeleton import JOINTS, WRISTS, neck_of
from kinesic.core.warp import Size, inside, rescaling, sample, view_around
from kinesic.models.card import ModelCard, log_odds
from kinesic.models.model import Model, ModelPath
from kinesic.tracking.estimator import Detections, Estimates, Estimator, Thresholds, box_change

LEAST_VISIBILITY = 0.5
_LEAST_WIDTH = 9.0
"""Pixels between the shoulders, below which any blob would pass for a person."""
_WIDER = 1.35
_MOST_BLENDED = 0.2
_LOOK_PIXELS = (16, 32)


class BodyEstimator(Estimator[Picture]):
    """Values are (joints, 3) of x, y and confidence, NaN where a joint is not seen."""

    value_shape = (len(JOINTS), 3)
    thresholds = Thresholds(company_score_margin=0.12, least_evidence=6.5)

    def __init__(self, finder: Model, pose: Model, mirrored: bool = False) -> None:
        if tuple(pose.card.skeleton) != JOINTS:
            raise KinesicError(f"the model {pose.card.name} has other joints than kinesic's")
        self.finder, self.pose, self.mirrored = PersonFinder(finder), pose, mirrored
        self.models = {"model": pose, "finder": finder}
        settings = dict(pose.card.preprocessing)
        self.video = VideoInput(**settings.pop("video", {}))
        self.crop = BodyCrop(**settings)
        self.foreground = Foreground() if self.video.foreground else None
        if self.foreground:
            self.models["foreground"] = self.foreground.model
        self.calibration = calibration_of(pose.card)

    @classmethod
    def open(cls, finder: ModelPath = None, pose: ModelPath = None, mirrored: bool = False) -> Self:
        """For networks of our own kind. `open_body_estimator` also takes the paper's."""
        return cls(Model.open("body-finder", finder), Model.open("body-pose", pose), mirrored)

    def is_symmetric(self) -> bool:
        """Whether a mirror image gets the mirrored answer, as in ensembles that look at both."""
        shape = (*self.crop.size, 3 * self.video.frames)
        noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        plain, mirrored = self.pose(np.stack([noise, noise[:, ::-1]]))["person"]
        return np.allclose(plain, mirrored, atol=0)

    def find(self, image: Picture) -> Detections:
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
        joints, visible, person = self._answers(np.stack(list(map(self._input, images, views))))
        reach = np.abs(joints[:, WRISTS, :2] * (2 / (self.crop.pixels - 1)) - 1).max(axis=-1)
        steps = views[:, 1, 1]
        xy = joints[..., :2] * views[:, None, [0, 1], [0, 1]] + views[:, None, :2, 2]
        in_frame = inside(xy, images[0].size)
        seen = in_frame & (visible >= LEAST_VISIBILITY)
        widths = person[:, 1] * steps
        seen[:, WRISTS] &= visible[:, WRISTS] >= _least_visibility(xy, widths, images[0].size)
        joints[..., :2] = xy
        quality = (joints[..., 2] * seen).mean(axis=1)
        slope, intercept = self.calibration
        joints[..., 2] = 1 / (1 + np.exp(-slope * log_odds(joints[..., 2]) - intercept))
        joints[~seen] = np.nan
        estimates = Estimates(
            values=joints,
            boxes=np.column_stack([neck_of(xy), widths]),
            presence=person[:, 0] * seen.any(axis=1) * (widths >= _LEAST_WIDTH),
            quality=quality,
        )
        return estimates, (reach * in_frame[:, WRISTS]).max(axis=1)

    def _answers(self, crops: np.ndarray) -> list[np.ndarray]:
        kept, pairs = select_key_crops(crops)
        outputs = self.pose(crops if len(kept) == len(crops) else crops[kept])
        answers = [outputs[name] for name in ("joints", "visible", "person")]
        if len(kept) == len(crops):
            return answers
        joints, visible, person = (values[pairs.T] for values in answers)
        # Do not average two distant detections.
        apart = np.abs(joints[0] - joints[1])[..., :2].max(axis=-1)
        leaps = apart > _MOST_BLENDED * self.crop.pixels / self.crop.span
        joints[1, leaps] = joints[0, leaps]
        return [(first + second) / 2 for first, second in (joints, visible, person)]

    def _input(self, image: Picture, view: np.ndarray) -> np.ndarray:
        frames, mean = context_of(image, self.video)
        crops = [frame.crop(view, self.crop.size) for frame in frames]
        usual = None if mean is None else mean.crop(view, self.crop.size)
        pixels = self.video.stacked(crops, usual)
        return self.foreground(crops[0], pixels) if self.foreground else pixels

    def mask(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """Grey bytes of the image's size, white on the person in the box."""
        view = self.crop.view(self.estimate([image], box[None]).boxes[0])
        logits = self.pose(self._input(image, view)[None])["mask"][0]
        zoom = len(logits) / self.crop.pixels
        chance = (255.5 / (1 + np.exp(-logits.clip(-20, 20)))).astype(np.uint8)
        return sample(chance, rescaling(zoom, zoom) @ np.linalg.inv(view), image.size)

    def appearance(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """The median colours of hair, face, chest and belly."""
        x, y, width = box
        view = view_around((x, y + 0.15 * width), width / 16, _LOOK_PIXELS)
        lab = cv2.cvtColor(image.crop(view, _LOOK_PIXELS), cv2.COLOR_RGB2Lab)
        parts = (lab[:3, 5:11], lab[3:9, 5:11], lab[15:23, 2:14], lab[23:, 3:13])
        return np.concatenate([np.median(part.reshape(-1, 3), axis=0) for part in parts]) / 16


def calibration_of(card: ModelCard) -> np.ndarray:
    """(2, joints): the slopes and intercepts that take raw log odds to true ones."""
    return np.array([card.calibration.get(name, (1, 0)) for name in JOINTS]).T


def _least_visibility(xy: np.ndarray, widths: np.ndarray, size: Size) -> np.ndarray:
    """For each wrist. A cut-off forearm's end looks like one, most of all at the frame's edge."""
    room = np.minimum(xy, np.subtract(size, xy))[:, WRISTS].min(axis=-1)
    return np.where(room < 0.2 * widths[:, None], 0.9, 0.75)
