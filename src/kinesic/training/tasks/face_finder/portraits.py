"""The pictures of a recipe that are cropped to one face with iBUG's 68 points."""

import functools
from pathlib import Path

import numpy as np

from kinesic.core.face import FACE
from kinesic.datasets.landmarks import LabelledLandmarks, load_landmarks, points_in_set
from kinesic.io.pictures import read_picture
from kinesic.training.engine.recipe import TrainingSet
from kinesic.training.engine.sampling import WeightedSampler, held_out_groups

_POINTS = len(FACE.skeleton.names)


class Portraits:
    def __init__(self, sources: list[TrainingSet], data: Path) -> None:
        trained: dict[LabelledLandmarks, float] = {}
        held_out: dict[LabelledLandmarks, float] = {}
        for source in sources:
            faces = load_landmarks(data / (source.path or ""), _POINTS)
            faces = [face for face in faces if np.isfinite(face.points[:, :2]).all()]
            held_groups = held_out_groups({face.group for face in faces}, source.hold_out)
            for face in faces:
                weights = held_out if face.group in held_groups else trained
                weights[face] = source.share / len(faces)
        self._trained, self._held_out = map(WeightedSampler, (trained, held_out or trained))
        self.read = functools.cache(read_picture)

    def __len__(self) -> int:
        return len(self._trained)

    def draw(self, rng: np.random.Generator, held_out: bool) -> LabelledLandmarks:
        return (self._held_out if held_out else self._trained).draw(rng)


def is_face_set(source: TrainingSet, data: Path) -> bool:
    return source.path is not None and points_in_set(data / source.path) == _POINTS
