"""From a box around a face to its head's rotation, its points and its signals."""

from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np

from kinesic.core.picture import Picture
from kinesic.core.warp import view_around
from kinesic.head import face_values, pose
from kinesic.head.face_box import box_around
from kinesic.head.face_finder import LEAST_SCORE, FaceFinder
from kinesic.models.model import ACCURATE, Model, ModelPath, OpenModel
from kinesic.parts.face.part import FacePart
from kinesic.parts.face.reader import Face, FaceReader
from kinesic.parts.landmarks import Framing
from kinesic.parts.part import Part
from kinesic.tracking.estimator import Detections, Estimates, Estimator, Thresholds

_APPEARANCE_SIZE, _APPEARANCE_PIXELS_A_SIDE, _APPEARANCE_LEVELS = (8, 24), 8, 24


class FaceEstimator(Estimator[Picture]):
    """Values are rows of `face_values`, with no position and with rotations as pictured."""

    value_shape = (face_values.FACE_VALUES,)
    thresholds = Thresholds(
        least_score=LEAST_SCORE,
        company_score_margin=0.1,
        least_evidence=4.0,
        company_evidence_margin=1.0,
        trial_evidence_margin=1.5,
        least_evidence_to_stay=-1.0,
    )

    def __init__(self, finder: Model, face: Model, mirrored: bool = False) -> None:
        # Every frame is averaged with its mirror image, as the first of each batch must be.
        self.finder, self.reader = FaceFinder(finder), FaceReader(face, accurate=True)
        self.models = {"model": face, "finder": finder}
        self.name, self.mirrored = face.card.name, mirrored

    @classmethod
    def open(
        cls, finder: ModelPath = None, face: ModelPath = None, open_model: OpenModel = Model.open
    ) -> Self:
        own = None if face == ACCURATE else face
        return cls(open_model("face-finder", finder), open_model(FacePart.name, own))

    @classmethod
    def among(cls, parts: Sequence[Part], open_model: OpenModel) -> Self | None:
        """With the model of the face part, if that is among these."""
        part = next((part for part in parts if isinstance(part, FacePart)), None)
        return cls(open_model("face-finder", None), part.model, part.mirrored) if part else None

    def find(self, image: Picture) -> Detections:
        return self.finder(image, quarter_turns=self.quarter_turns)

    def estimate(self, images: Sequence[Picture], boxes: np.ndarray) -> Estimates:
        faces, last = [], None
        for row, image in enumerate(images):
            # A held box lags a quick face, which the last frame's points lead to.
            is_held = row > 0 and np.array_equal(boxes[row], boxes[row - 1])
            face = self.reader.follow(image, last) if last and is_held else None
            if face is None or not face.is_seen:
                x, y, side = boxes[row].tolist()
                face = self.reader.search(image, Framing(x, y, side, self.angle))
            faces.append(face.with_sides_exchanged() if self.mirrored else face)
            last = face if face.is_seen else None
        return _estimates_of(faces, boxes)

    def appearance(self, image: Picture, box: np.ndarray) -> np.ndarray:
        """The median colours of the face and of the chest below it."""
        x, y, side = box.tolist()
        centre = x - side * np.sin(self.angle), y + side * np.cos(self.angle)
        view = view_around(centre, side / _APPEARANCE_PIXELS_A_SIDE, _APPEARANCE_SIZE, self.angle)
        lab = cv2.cvtColor(image.crop(view, _APPEARANCE_SIZE), cv2.COLOR_RGB2Lab)
        colours = [np.median(part.reshape(-1, 3), axis=0) for part in (lab[1:7, 2:6], lab[14:])]
        return np.concatenate(colours) / _APPEARANCE_LEVELS


def _estimates_of(faces: list[Face], boxes: np.ndarray) -> Estimates:
    points, rotations, signals, presence, confidence = (
        np.array([getattr(face, name) for face in faces], np.float32)
        for name in ("points", "rotation", "signals", "presence", "confidence")
    )
    seen = np.array([face.is_seen for face in faces])
    poses = pose.packed(rotations, np.full((len(faces), 3), np.nan), confidence)
    return Estimates(
        values=face_values.packed(poses, points, signals),
        boxes=np.where(seen[:, None], list(map(box_around, points)), boxes),
        presence=presence * seen,
        quality=confidence * seen,
    )
