"""Running one pose network on the crops around people."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinesic.body.context import context_of
from kinesic.body.crop import BodyCrop
from kinesic.body.stillness import select_key_crops
from kinesic.body.video_input import Foreground, VideoInput
from kinesic.core.brighten import brightened
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.rows import Rows
from kinesic.core.skeleton import JOINTS, OTHER_SIDE, WRISTS
from kinesic.core.warp import inside, rescaling, sample
from kinesic.models.card import ModelCard, log_odds, sigmoid
from kinesic.models.model import Model

_MOST_BLENDED_WIDTHS = 0.2


@dataclass(frozen=True)
class Poses(Rows):
    """A network's answers, one row a crop. It gives every joint, seen or not."""

    xy: np.ndarray
    """(rows, joints, 2) in the frame's pixels."""
    confidence: np.ndarray
    """(rows, joints): the calibrated chance of being right."""
    visible: np.ndarray
    """(rows, joints): the chance of being in view, which is 0 outside the frame."""
    presence: np.ndarray
    widths: np.ndarray
    """The frontal shoulder width, in the frame's pixels."""
    reach: np.ndarray
    """How far towards the crop's edge a wrist inside the frame lies, from 0 to 1."""

    def with_sides_exchanged(self) -> "Poses":
        per_joint = ("xy", "confidence", "visible")
        return replace(self, **{name: getattr(self, name)[:, OTHER_SIDE] for name in per_joint})


class PoseReader:
    def __init__(self, model: Model) -> None:
        if tuple(model.card.skeleton) != JOINTS:
            raise KinesicError(f"the model {model.card.name} has other joints than kinesic's")
        settings = dict(model.card.preprocessing)
        self.model, self.video = model, VideoInput(**settings.pop("video", {}))
        self.crop = BodyCrop(**settings)
        self.foreground = Foreground() if self.video.foreground else None
        self.calibration = calibration_of(model.card)

    def read(self, images: Sequence[Picture], boxes: np.ndarray, angle: float, flip: bool) -> Poses:
        """With `flip`, left and right are those of the mirror image."""
        views = np.array([self.crop.view(box, angle, flip) for box in boxes])
        joints, visible, person = self._answers(self._inputs(images, views))
        xy = joints[..., :2] @ views[:, :2, :2].transpose(0, 2, 1) + views[:, None, :2, 2]
        in_frame = inside(xy, images[0].size)
        reach = np.abs(joints[:, WRISTS, :2] * (2 / (self.crop.pixels - 1)) - 1).max(axis=-1)
        slope, intercept = self.calibration
        return Poses(
            xy=xy,
            confidence=sigmoid(slope * log_odds(joints[..., 2]) + intercept),
            visible=visible * in_frame,
            presence=person[:, 0],
            widths=person[:, 1] * boxes[:, 2] * (self.crop.span / self.crop.pixels),
            reach=(reach * in_frame[:, WRISTS]).max(axis=1),
        )

    def mask(self, image: Picture, box: np.ndarray, angle: float) -> np.ndarray:
        """Grey bytes of the image's size, white on the person."""
        view = self.crop.view(box, angle)
        logits = self.model(self._inputs([image], [view]))["mask"][0]
        zoom = len(logits) / self.crop.pixels
        chance = (255.5 * sigmoid(logits.clip(-20, 20))).astype(np.uint8)
        return sample(chance, rescaling(zoom, zoom) @ np.linalg.inv(view), image.size)

    def is_symmetric(self) -> bool:
        """Whether a mirror image gets the mirrored answer, as in ensembles that look at both."""
        shape = (*self.crop.size, 3 * self.video.frames)
        noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        plain, mirrored = self.model(np.stack([noise, noise[:, ::-1]]))["person"]
        return np.allclose(plain, mirrored, atol=0)

    def _answers(self, crops: np.ndarray) -> list[np.ndarray]:
        kept, pairs = select_key_crops(crops)
        outputs = self.model(crops if len(kept) == len(crops) else crops[kept])
        answers = [outputs[name] for name in ("joints", "visible", "person")]
        if len(kept) == len(crops):
            return answers
        joints, visible, person = (values[pairs.T] for values in answers)
        # Do not average two distant detections.
        apart = np.abs(joints[0] - joints[1])[..., :2].max(axis=-1)
        leaps = apart > _MOST_BLENDED_WIDTHS * self.crop.pixels / self.crop.span
        joints[1, leaps] = joints[0, leaps]
        return [(first + second) / 2 for first, second in (joints, visible, person)]

    def _inputs(self, images: Sequence[Picture], views: Iterable[np.ndarray]) -> np.ndarray:
        crops = np.stack(list(map(self._input, images, views)))
        return crops if self.video.uses_other_frames else brightened(crops)

    def _input(self, image: Picture, view: np.ndarray) -> np.ndarray:
        frames, mean = context_of(image, self.video)
        crops = [frame.crop(view, self.crop.size) for frame in frames]
        usual = None if mean is None else mean.crop(view, self.crop.size)
        pixels = self.video.stacked(crops, usual)
        return self.foreground(crops[0], pixels) if self.foreground else pixels


def calibration_of(card: ModelCard) -> np.ndarray:
    """(2, joints): the slopes and intercepts that take raw log odds to true ones."""
    return np.array([card.calibration.get(name, (1, 0)) for name in JOINTS]).T
