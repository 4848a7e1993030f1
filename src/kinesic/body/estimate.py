"""From a box around a person to their joints."""

from collections.abc import Iterable, Sequence
from typing import Self

import cv2
import numpy as np

from kinesic.body.context import context_of
from kinesic.body.crop import BodyCrop, below
from kinesic.body.find import PersonFinder
from kinesic.body.stillness import select_key_crops
from kinesic.body.verify import Verifier
from kinesic.body.video_input import Foreground, VideoInput
from kinesic.core.brighten import brightened
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.skeleton import JOINTS, WRISTS, neck_of
from kinesic.core.warp import Size, inside, rescaling, sample, view_around
from kinesic.models.card import ModelCard, log_odds, sigmoid
from kinesic.models.model import Model, ModelPath
from kinesic.tracking.estimator import Detections, Estimates, Estimator, Thresholds, box_change

LEAST_VISIBILITY = 0.5
_LEAST_WRIST_VISIBILITY, _LEAST_AT_THE_EDGE, _EDGE_WIDTHS = 0.75, 0.9, 0.2
_LEAST_WIDTH_PIXELS = 9.0
"""Between the shoulders. Below it, any blob would pass for a person."""
_AT_CROP_EDGE, _WIDER = 0.88, 1.35
_OUTRUN_WIDTHS = 0.35
_MOST_BLENDED_WIDTHS = 0.2
_ONE_HAND_WIDTHS = 0.1
_JOINTS_WEIGHT, _USUAL_JOINT_LOG_ODDS = 1.8, 2.5
_APPEARANCE_SIZE = (16, 32)


class BodyEstimator(Estimator[Picture]):
    """Values are (joints, 3) of x, y and confidence, NaN where a joint is not seen."""

    value_shape = (len(JOINTS), 3)
    thresholds = Thresholds(
        least_score=0.2,
        company_score_margin=0.1,
        least_evidence=5.0,
        company_evidence_margin=0.5,
        trial_evidence_margin=2.5,
        least_evidence_to_stay=-1.0,
    )

    def __init__(self, finder: Model, pose: Model, mirrored: bool = False) -> None:
        if tuple(pose.card.skeleton) != JOINTS:
            raise KinesicError(f"the model {pose.card.name} has other joints than kinesic's")
        self.finder, self.pose, self.mirrored = PersonFinder(finder), pose, mirrored
        self.verifier = Verifier(Model.open("body-verifier"))
        self.models = {"model": pose, "finder": finder, "verifier": self.verifier.model}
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
        return self.verifier(image, self.finder(image, self.quarter_turns), self.angle)

    def estimate(self, images: Sequence[Picture], boxes: np.ndarray) -> Estimates:
        estimates, reach = self._estimate_once(images, boxes)
        present = estimates.presence > 0.5
        # A hand at the crop's edge may be beyond it, and a walker outruns a held box.
        reaches_out = present & (reach > _AT_CROP_EDGE)
        again = np.flatnonzero(
            reaches_out | present & (box_change(boxes, estimates.boxes) > _OUTRUN_WIDTHS)
        )
        if len(again):
            better = estimates.boxes[again]
            better[reaches_out[again], 2] *= _WIDER
            estimates.put(
                again, self._estimate_once([images[at] for at in again.tolist()], better)[0]
            )
        return estimates

    def _estimate_once(
        self, images: Sequence[Picture], boxes: np.ndarray
    ) -> tuple[Estimates, np.ndarray]:
        """Also how far towards the crop's edge a wrist inside the frame reaches, from 0 to 1."""
        views = np.array([self.crop.view(box, self.angle, self.mirrored) for box in boxes])
        joints, visible, person = self._answers(self._inputs(images, views))
        reach = np.abs(joints[:, WRISTS, :2] * (2 / (self.crop.pixels - 1)) - 1).max(axis=-1)
        steps = boxes[:, 2] * self.crop.span / self.crop.pixels
        xy = joints[..., :2] @ views[:, :2, :2].transpose(0, 2, 1) + views[:, None, :2, 2]
        in_frame = inside(xy, images[0].size)
        seen = in_frame & (visible >= LEAST_VISIBILITY)
        widths = person[:, 1] * steps
        seen[:, WRISTS] &= visible[:, WRISTS] >= _least_visibility(xy, widths, images[0].size)
        joints[..., :2] = xy
        seen[:, WRISTS] &= ~_on_the_other_hand(joints[:, WRISTS], seen[:, WRISTS], widths)
        quality = (joints[..., 2] * seen).mean(axis=1)
        slope, intercept = self.calibration
        joints[..., 2] = sigmoid(slope * log_odds(joints[..., 2]) + intercept)
        joints[~seen] = np.nan
        estimates = Estimates(
            values=joints,
            boxes=np.column_stack([neck_of(xy), widths]),
            presence=_with_joints(person[:, 0], joints[..., 2])
            * seen.any(axis=1)
            * (widths >= _LEAST_WIDTH_PIXELS),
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

    def mask(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """Grey bytes of the image's size, white on the person at a rough box."""
        return self.mask_in(image, self.estimate([image], box[None]).boxes[0])

    def mask_in(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """The same, for a box that fits the person."""
        view = self.crop.view(box, self.angle)
        logits = self.pose(self._inputs([image], [view]))["mask"][0]
        zoom = len(logits) / self.crop.pixels
        chance = (255.5 * sigmoid(logits.clip(-20, 20))).astype(np.uint8)
        return sample(chance, rescaling(zoom, zoom) @ np.linalg.inv(view), image.size)

    def appearance(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """The median colours of hair, face, chest and belly."""
        centre = below(box[:2], 0.15 * box[2], self.angle)
        view = view_around(centre, box[2] / 16, _APPEARANCE_SIZE, self.angle)
        lab = cv2.cvtColor(image.crop(view, _APPEARANCE_SIZE), cv2.COLOR_RGB2Lab)
        parts = (lab[:3, 5:11], lab[3:9, 5:11], lab[15:23, 2:14], lab[23:, 3:13])
        return np.concatenate([np.median(part.reshape(-1, 3), axis=0) for part in parts]) / 16


def calibration_of(card: ModelCard) -> np.ndarray:
    """(2, joints): the slopes and intercepts that take raw log odds to true ones."""
    return np.array([card.calibration.get(name, (1, 0)) for name in JOINTS]).T


def _with_joints(presence: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Sure joints speak for a person. Three are enough, since a close-up shows no more."""
    surest = np.sort(np.nan_to_num(confidence), axis=1)[:, -3:].mean(axis=1).clip(0.02, 0.99)
    odds = log_odds(presence) + _JOINTS_WEIGHT * (log_odds(surest) - _USUAL_JOINT_LOG_ODDS)
    return sigmoid(odds)


def _least_visibility(xy: np.ndarray, widths: np.ndarray, size: Size) -> np.ndarray:
    """For each wrist. A cut-off forearm's end looks like one, most of all at the frame's edge."""
    room = np.minimum(xy, np.subtract(size, xy))[:, WRISTS].min(axis=-1)
    at_edge = room < _EDGE_WIDTHS * widths[:, None]
    return np.where(at_edge, _LEAST_AT_THE_EDGE, _LEAST_WRIST_VISIBILITY)


def _on_the_other_hand(wrists: np.ndarray, seen: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Of two wrists in one place, the less confident. `wrists` is (people, 2, 3)."""
    apart = np.linalg.norm(wrists[:, 0, :2] - wrists[:, 1, :2], axis=1)
    shared = seen.all(axis=1) & (apart < _ONE_HAND_WIDTHS * widths)
    return shared[:, None] & (wrists[..., 2].argmin(axis=1)[:, None] == (0, 1))
