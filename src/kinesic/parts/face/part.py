"""The face of each tracked body."""

import math

from kinesic.core.face import EXPRESSION, FACE, FACE_ROTATION
from kinesic.core.picture import Picture
from kinesic.core.series import Series
from kinesic.models.model import OpenModel
from kinesic.parts.face.framing import framing_on_body
from kinesic.parts.face.reader import SMALLEST_FACE_PIXELS, Face, FaceReader
from kinesic.parts.landmarks import Framing
from kinesic.parts.part import Body, Memory, Part

_FARTHEST_SIZES = 0.8
"""From where the body has its face. One that is found further off is a neighbour's."""


class FacePart(Part):
    name = "face"
    channels = (FACE, FACE_ROTATION, EXPRESSION)
    relative_size = 0.3

    def __init__(self, open_model: OpenModel, *, accurate: bool, mirrored: bool) -> None:
        super().__init__(open_model, accurate=accurate, mirrored=mirrored)
        self._reader = FaceReader(self.model, accurate)

    def estimate(self, image: Picture, body: Body, memory: Memory) -> list[Series]:
        expected, last = framing_on_body(body.xy, body.width), memory.pop("face", None)
        face = self._reader.follow(image, last) if last else None
        if not _belongs(face, expected) and expected and expected.size > SMALLEST_FACE_PIXELS / 2:
            face = self._reader.search(image, expected)
        if face is None or not _belongs(face, expected):
            return []
        memory["face"] = face
        return (face.with_sides_exchanged() if self.mirrored else face).series()


def _belongs(face: Face | None, expected: Framing | None) -> bool:
    """A face that is followed stays its body's while a hand hides the nose."""
    if face is None or not face.is_seen:
        return False
    found = face.answer.fitted
    return expected is None or math.dist(found[:2], expected[:2]) < _FARTHEST_SIZES * found.size
