"""From a box around a person to their joints."""

from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np

from kinesic.body.crop import below
from kinesic.body.find import PersonFinder
from kinesic.body.reader import PoseReader, Poses
from kinesic.body.second_opinion import SecondOpinion
from kinesic.body.verify import Verifier
from kinesic.body.visibility import seen_joints
from kinesic.core.picture import Picture
from kinesic.core.skeleton import JOINTS, neck_of
from kinesic.core.warp import Size, view_around
from kinesic.models.card import log_odds, sigmoid
from kinesic.models.model import ACCURATE, Model, ModelPath, OpenModel
from kinesic.tracking.estimator import Detections, Estimates, Estimator, Thresholds, box_change

_LEAST_WIDTH_PIXELS = 9.0
"""Between the shoulders. Below it, any blob would pass for a person."""
_AT_CROP_EDGE, _WIDER = 0.88, 1.35
_OUTRUN_WIDTHS = 0.35
_LEAST_PRESENCE_TO_CROP_AGAIN = 0.1
_JOINTS_WEIGHT, _USUAL_JOINT_LOG_ODDS = 1.8, 2.5
_PRESENCE_WEIGHT = 0.5
"""Against the verifier, which tells people from things better."""
_APPEARANCE_SIZE = (16, 32)


class BodyEstimator(Estimator[Picture]):
    """Values are (joints, 3) of x, y and confidence, NaN where a joint is not seen."""

    value_shape = (len(JOINTS), 3)
    thresholds = Thresholds(
        least_score=0.2,
        company_score_margin=0.1,
        least_presence=0.2,
        least_evidence=5.0,
        company_evidence_margin=0.5,
        trial_evidence_margin=2.5,
        least_evidence_to_stay=-1.0,
    )

    def __init__(
        self, finder: Model, pose: Model, mirrored: bool = False, open_model: OpenModel = Model.open
    ) -> None:
        """`open_model` opens the shipped models that help these two."""
        self.finder, self.pose, self.mirrored = PersonFinder(finder), pose, mirrored
        self.reader, large = PoseReader(pose), open_model("body-pose", ACCURATE)
        self.verifier = Verifier(open_model("body-verifier", None), large)
        self.video, self.second_opinion = self.reader.video, SecondOpinion.of(pose, large)
        self.models = {"model": pose, "finder": finder, "verifier": self.verifier.model}
        self.models["large model"] = large
        if self.reader.foreground:
            self.models["foreground"] = self.reader.foreground.model

    @classmethod
    def open(cls, finder: ModelPath = None, pose: ModelPath = None, mirrored: bool = False) -> Self:
        """For networks of our own kind. `open_body_estimator` also takes the paper's."""
        return cls(Model.open("body-finder", finder), Model.open("body-pose", pose), mirrored)

    def is_symmetric(self) -> bool:
        """Whether a mirror image gets the mirrored answer."""
        is_own_mirror = self.second_opinion and self.second_opinion.reader.model is self.pose
        return is_own_mirror or self.reader.is_symmetric()

    def find(self, image: Picture) -> Detections:
        return self.verifier(image, self.finder(image, self.quarter_turns), self.angle)

    def estimate(self, images: Sequence[Picture], boxes: np.ndarray) -> Estimates:
        boxes, flip = boxes.astype(float), self.mirrored
        poses = self.reader.read(images, boxes, self.angle, flip)
        # A hand at the crop's edge may be beyond it, and a walker outruns a held box.
        found, reaches_out = _boxes_of(poses), poses.reach > _AT_CROP_EDGE
        is_off = reaches_out | (box_change(boxes, found) > _OUTRUN_WIDTHS)
        if len(again := np.flatnonzero(is_off & (poses.presence > _LEAST_PRESENCE_TO_CROP_AGAIN))):
            found[reaches_out, 2] *= _WIDER
            boxes[again], asked = found[again], [images[row] for row in again.tolist()]
            poses.put(again, self.reader.read(asked, boxes[again], self.angle, flip))
        if self.second_opinion:
            boxes[again[reaches_out[again]], 2] *= self.second_opinion.zoom(self.reader)
            self.second_opinion.amend(poses, images, boxes, self.angle, flip)
        return _estimates_of(poses, images[0].size)

    def mask(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """Grey bytes of the image's size, white on the person at a rough box."""
        return self.mask_in(image, self.estimate([image], box[None]).boxes[0])

    def mask_in(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """The same, for a box that fits the person."""
        return self.reader.mask(image, box, self.angle)

    def appearance(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """The median colours of hair, face, chest and belly."""
        centre = below(box[:2], 0.15 * box[2], self.angle)
        view = view_around(centre, box[2] / 16, _APPEARANCE_SIZE, self.angle)
        lab = cv2.cvtColor(image.crop(view, _APPEARANCE_SIZE), cv2.COLOR_RGB2Lab)
        parts = (lab[:3, 5:11], lab[3:9, 5:11], lab[15:23, 2:14], lab[23:, 3:13])
        return np.concatenate([np.median(part.reshape(-1, 3), axis=0) for part in parts]) / 16


def _boxes_of(poses: Poses) -> np.ndarray:
    return np.column_stack([neck_of(poses.xy), poses.widths])


def _estimates_of(poses: Poses, size: Size) -> Estimates:
    joints = np.dstack([poses.xy, poses.confidence]).astype(np.float32)
    seen = seen_joints(poses, size)
    joints[~seen] = np.nan
    is_possible = seen.any(axis=1) & (poses.widths >= _LEAST_WIDTH_PIXELS)
    return Estimates(
        values=joints,
        boxes=_boxes_of(poses),
        presence=_with_joints(poses.presence, joints[..., 2]) * is_possible,
        quality=(poses.confidence * seen).mean(axis=1),
    )


def _with_joints(presence: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Sure joints speak for a person. Three are enough, since a close-up shows no more."""
    surest = np.sort(np.nan_to_num(confidence), axis=1)[:, -3:].mean(axis=1).clip(0.02, 0.99)
    odds = log_odds(presence) + _JOINTS_WEIGHT * (log_odds(surest) - _USUAL_JOINT_LOG_ODDS)
    return sigmoid(_PRESENCE_WEIGHT * odds)
