"""A schematic face, a model that always sees it, and labelled sets of it."""

from pathlib import Path

import cv2
import numpy as np

from kinesic.core.face import FACE, FACE_MIRROR
from kinesic.core.rotation import from_angles
from kinesic.datasets.faces import FaceLabel, write_faces
from kinesic.models.card import ModelCard
from kinesic.parts.face.framing import framing_of_points
from kinesic.training.tasks.face.expression import expression_of

_RIGHT_HALF = {
    0: (-72, -34), 1: (-71, -14), 2: (-68, 6), 3: (-64, 24), 4: (-56, 44), 5: (-44, 58),
    6: (-30, 68), 7: (-15, 74), 8: (0, 76), 17: (-56, -48), 18: (-48, -55), 19: (-37, -58),
    20: (-25, -57), 21: (-12, -52), 27: (0, -36), 28: (0, -25), 29: (0, -14), 30: (0, -2),
    31: (-14, 10), 32: (-7, 12), 33: (0, 13), 36: (-45, -33), 37: (-37, -38), 38: (-27, -38),
    39: (-18, -32), 40: (-27, -29.8), 41: (-37, -29.8), 48: (-26, 35), 49: (-17, 29), 50: (-7, 26),
    51: (0, 27), 57: (0, 45), 58: (-9, 44), 59: (-18, 41), 60: (-22, 35), 61: (-9, 34), 62: (0, 34),
    66: (0, 35), 67: (-9, 35),
}  # fmt: skip


def face_shape():
    """(68, 3) in millimetres, in the head frame."""
    shape = np.zeros((68, 3))
    for point, (x, y) in _RIGHT_HALF.items():
        shape[point], shape[FACE_MIRROR[point]] = (x, y, x * x / 75), (-x, y, x * x / 75)
    return shape


class FrontalFace:
    """Stands in for the network. Every crop shows a face that fits it."""

    def __init__(self, presence=0.9, rotation=None, signals=(0.0,) * 7, uncovered=(1, 1)):
        self.card, self.crops = ModelCard("frontal", "face", {"pixels": 64, "span": 1.28}), 0
        x, y, size, *_ = framing_of_points(face_shape()[:, :2])
        self._outputs = {
            "points": (face_shape() - (x, y, 0)) * 50 / size + 31.5,
            "confidence": np.full(68, 0.9),
            "presence": np.array(presence),
            "rotation": np.eye(3) if rotation is None else rotation,
            "signals": np.array(signals),
            "uncovered": np.array(uncovered),
        }

    def __call__(self, pixels):
        self.crops += len(pixels)
        return {name: np.stack([own] * len(pixels)) for name, own in self._outputs.items()}


def write_face_set(folder, count=8):
    """Line drawings at random turns, whose left eye is closed and marked red. Gives the labels."""
    (folder / "images").mkdir(parents=True)
    rng, labels, shape = np.random.default_rng(0), [], face_shape()
    shape[[43, 44]] = shape[[47, 46]]
    for number in range(count):
        angles = rng.uniform(-25, 25, 3)
        points = 0.6 * (shape @ from_angles(*angles).T)[:, :2] + 80
        picture = np.full((160, 160, 3), 170, np.uint8)
        cv2.polylines(picture, points[np.array(FACE.skeleton.edges)].astype(np.int32), False, 0)
        cv2.circle(picture, points[42:48].mean(axis=0).astype(int).tolist(), 6, (0, 0, 255), -1)
        cv2.imwrite(str(folder / (path := Path(f"images/{number}.png"))), picture)
        labels.append(FaceLabel(path, f"{number}", points, angles, expression_of(shape)))
    write_faces(folder, labels, "Drawn faces.")
    return [label._replace(source=folder / label.source) for label in labels]
