"""Reading a face from a picture, given roughly where it is."""

from typing import NamedTuple

import numpy as np

from kinesic.core.face import EXPRESSION, FACE, FACE_MIRROR, FACE_ROTATION
from kinesic.core.picture import Picture
from kinesic.core.rotation import nearest_rotation
from kinesic.core.series import Series
from kinesic.models.model import Model
from kinesic.parts.face.framing import SEARCH_ZOOM, framing_of_points, to_picture_axes
from kinesic.parts.landmarks import LEAST_PRESENCE_TO_CROP_AGAIN, Framing, LandmarkReader, Landmarks

MIRRORED_POINTS, MIRRORED_SIGNALS = list(FACE_MIRROR), [1, 0, 3, 2, 4, 5, 6]
MIRRORED_AXES = np.array([-1.0, 1.0, 1.0])
_LEAST_PRESENCE_TO_FIND, _LEAST_PRESENCE_TO_FOLLOW = 0.8, 0.5
"""The first lets through 4% of the backs of heads, hands and elbows of held-out people."""
SMALLEST_FACE_PIXELS = 16
_HOLD_MISFIT, _CROP_AGAIN_MISFIT = 0.27, 0.5
_EYE_SIGNALS, _MOUTH_SIGNALS = slice(0, 2), slice(5, 7)
_LEAST_UNCOVERED = 0.3


class Face(NamedTuple):
    """One face in one picture. Left and right are those of the person as pictured."""

    points: np.ndarray
    """(68, 2) in pixels."""
    rotation: np.ndarray
    """(3, 3), as if the camera looked straight at the face."""
    signals: np.ndarray
    """(7,), in the order of `EXPRESSION`. NaN for eyes or a mouth that are covered."""
    presence: float
    """The chance that the crop shows a face which is upright and not turned away."""
    confidence: float
    answer: Landmarks
    is_followed: bool = False
    """From the last frame, so that less evidence will do."""

    @property
    def is_seen(self) -> bool:
        least = _LEAST_PRESENCE_TO_FOLLOW if self.is_followed else _LEAST_PRESENCE_TO_FIND
        return self.presence >= least and self.answer.fitted.size >= SMALLEST_FACE_PIXELS

    def with_sides_exchanged(self) -> "Face":
        """For footage that is a mirror image. The rotation stays as it is pictured."""
        points, signals = self.points[MIRRORED_POINTS], self.signals[MIRRORED_SIGNALS]
        return self._replace(points=points, signals=signals)

    def series(self) -> list[Series]:
        return [
            Series.measured(FACE, self.points, np.full(len(self.points), self.confidence)),
            Series.measured(FACE_ROTATION, self.rotation, self.confidence),
            Series.measured(EXPRESSION, self.signals, self.confidence),
        ]


class FaceReader:
    """Both methods always give a face: ask it whether it `is_seen`."""

    def __init__(self, model: Model, accurate: bool = False) -> None:
        """An `accurate` reader also looks at the mirror image of the faces that it follows."""
        self.accurate = accurate
        self._reader = LandmarkReader(model, lambda xy, _: framing_of_points(xy))

    def search(self, image: Picture, rough: Framing) -> Face:
        """For a framing that may be off by a third of its size, and by 45 degrees."""
        wider = rough._replace(size=rough.size * SEARCH_ZOOM, flip=False)
        (answer,) = self._reader.settle(image, [wider], most_misfit=_HOLD_MISFIT)
        return self._with_mirror_image(image, answer)

    def follow(self, image: Picture, last: Face) -> Face:
        """Look where the last frame's face was. Its crop is held for as long as it fits."""
        old = last.answer
        framing = old.next_framing(_HOLD_MISFIT)
        (answer,) = self._reader.settle(image, [framing], [old], _CROP_AGAIN_MISFIT)
        if answer is old:
            return last
        face = self._with_mirror_image(image, answer) if self.accurate else self._face(answer)
        return face._replace(is_followed=True)

    def _with_mirror_image(self, image: Picture, answer: Landmarks) -> Face:
        if answer.presence < LEAST_PRESENCE_TO_CROP_AGAIN:
            return self._face(answer)
        return self._face(answer, *self._reader.read(image, [answer.fitted._replace(flip=True)]))

    def _face(self, answer: Landmarks, mirror_image: Landmarks | None = None) -> Face:
        points, signals = answer.points[:, :2], answer.outputs["signals"].copy()
        rotation, uncovered = _rotation_of(answer), answer.outputs["uncovered"]
        presence, confidence = answer.presence, self._confidence(answer)
        if mirror_image:
            points = (points + mirror_image.points[MIRRORED_POINTS, :2]) / 2
            signals = (signals + mirror_image.outputs["signals"][MIRRORED_SIGNALS]) / 2
            rotation = nearest_rotation(rotation + _rotation_of(mirror_image) * MIRRORED_AXES)
            uncovered = (uncovered + mirror_image.outputs["uncovered"]) / 2
            presence = (presence + mirror_image.presence) / 2
            confidence = (confidence + self._confidence(mirror_image)) / 2
        for of_feature, chance in zip((_EYE_SIGNALS, _MOUTH_SIGNALS), uncovered, strict=True):
            if chance < _LEAST_UNCOVERED:
                signals[of_feature] = np.nan
        return Face(points, rotation, signals, presence, confidence, answer)

    def _confidence(self, answer: Landmarks) -> float:
        return answer.presence * float(self._reader.confidence(answer).mean())


def _rotation_of(answer: Landmarks) -> np.ndarray:
    return np.asarray(to_picture_axes(answer.framing) @ answer.outputs["rotation"])
