"""The labelled hands or faces of a recipe, and its pictures without people."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.warp import sample, view_around
from kinesic.datasets.body_sets import load_body_set
from kinesic.datasets.labelled import LabelledPicture
from kinesic.datasets.landmarks import LabelledLandmarks, load_landmarks
from kinesic.io.pictures import PICTURE_SUFFIXES, files_in, picture_bytes, read_picture
from kinesic.parts.landmarks import Framing
from kinesic.training.engine.recipe import Recipe, TrainingSet
from kinesic.training.engine.sampling import WeightedSampler, held_out_groups

_PATCH_PIXELS, _PATCH_SIZES = 224, 3.2
"""Of a larger picture, only such a square around the subject is kept."""


@dataclass(frozen=True, eq=False, slots=True)
class Subject:
    """A place in a picture: a hand or a face, or somewhere that is known to show none."""

    picture: Path
    group: str
    framing: Framing
    points: np.ndarray
    """(points, 3) in the picture's pixels, NaN where there is no label."""
    present: bool = True
    fields: dict[str, Any] = field(default_factory=dict)


class Patch(NamedTuple):
    pixels: np.ndarray
    alpha: np.ndarray | None
    """Of a render that has no background."""
    from_picture: np.ndarray
    """The affine that takes the picture's pixels to the patch's."""


class SubjectPool:
    """Patches are kept in memory as JPEG, which is small and quick to decode."""

    def __init__(
        self,
        recipe: Recipe,
        data: Path,
        count: int,
        of_landmarks: Callable[[LabelledLandmarks], Iterable[Subject]],
        of_bodies: Callable[[LabelledPicture], Iterable[Subject]],
    ) -> None:
        """Sets of `count` points go through `of_landmarks`, and others through `of_bodies`."""
        self._patches: dict[Subject | Path, tuple[bytes, bytes | None, np.ndarray]] = {}
        weights: list[dict[tuple[int, Subject], float]] = [{}, {}]
        backgrounds: dict[Path, float] = {}
        for index, source in enumerate(recipe.data):
            if source.path is None:
                raise KinesicError("every set of this task needs a path")
            if source.nobody:
                files = files_in(data / source.path, PICTURE_SUFFIXES)
                backgrounds |= dict.fromkeys(files, source.share / max(len(files), 1))
                continue
            if labelled := load_landmarks(data / source.path, count):
                subjects = [subject for own in labelled for subject in of_landmarks(own)]
            else:
                pictures = load_body_set(data / source.path, training=True)
                subjects = [subject for picture in pictures for subject in of_bodies(picture)]
            for held_out, own in enumerate(_split(subjects, source)):
                weights[held_out] |= {(index, subject): share for subject, share in own.items()}
        if not weights[0]:
            raise KinesicError("the recipe has no set with labelled points")
        self._samplers = WeightedSampler(weights[0]), WeightedSampler(weights[1] or weights[0])
        self._backgrounds = WeightedSampler(backgrounds)

    def draw(self, rng: np.random.Generator, held_out: bool = False) -> tuple[int, Subject]:
        """Also which of the recipe's sets it comes from."""
        return self._samplers[held_out].draw(rng)

    def subjects(self) -> list[Subject]:
        """Those for training."""
        return [subject for _, subject in self._samplers[0].items]

    def empty_pictures(self) -> list[Path]:
        return self._backgrounds.items

    def patch(self, subject: Subject) -> Patch:
        if subject not in self._patches:
            self._patches[subject] = _packed(subject.picture, subject.framing)
        return _unpacked(*self._patches[subject])

    def background(self, rng: np.random.Generator, pixels: int) -> np.ndarray:
        """A random square of a picture without people, or of one colour if there are none."""
        if not self._backgrounds:
            return np.full((pixels, pixels, 3), rng.integers(0, 256, 3), np.uint8)
        if (file := self._backgrounds.draw(rng)) not in self._patches:
            self._patches[file] = _packed(file, None)
        picture, size = _unpacked(*self._patches[file]).pixels, (pixels, pixels)
        step, centre = rng.uniform(0.25, 1.1), rng.uniform(0.25, 0.75, 2) * picture.shape[1::-1]
        return sample(picture, view_around(centre, step, size, rng.uniform(0, 7)), size, None)

    def load_all(self) -> None:
        for subject in self.subjects():
            self.patch(subject)


def _split(subjects: list[Subject], source: TrainingSet) -> list[dict[Subject, float]]:
    """Weights for training and for checks. They damp the groups that have many pictures."""
    sizes = Counter(subject.group for subject in subjects)
    held = held_out_groups(set(sizes), source.hold_out)
    halves = []
    for held_out in (False, True):
        own = {s: sizes[s.group] ** -0.5 for s in subjects if (s.group in held) == held_out}
        total = sum(own.values())
        halves.append({subject: source.share * weight / total for subject, weight in own.items()})
    return halves


def _packed(file: Path, framing: Framing | None) -> tuple[bytes, bytes | None, np.ndarray]:
    stored = read_picture(file, cv2.IMREAD_UNCHANGED) if file.suffix == ".png" else None
    if stored is not None and stored.shape[2:] == (4,):
        layers = [cv2.cvtColor(stored, cv2.COLOR_BGRA2RGB), np.ascontiguousarray(stored[..., 3])]
    else:
        layers = [read_picture(file)]
    (height, width), view = layers[0].shape[:2], np.eye(3)
    if max(height, width) > _PATCH_PIXELS:
        x, y, side = width / 2, height / 2, float(min(height, width))
        if framing is not None:
            x, y, side = framing.x, framing.y, _PATCH_SIZES * framing.size
        size = (min(round(side), _PATCH_PIXELS),) * 2
        view = view_around((x, y), side / size[0], size)
        layers = [sample(layer, view, size) for layer in layers]
    colour, *alpha = (picture_bytes(layer, ".jpg", 93) for layer in layers)
    return colour, next(iter(alpha), None), np.linalg.inv(view)


def _unpacked(colour: bytes, alpha: bytes | None, from_picture: np.ndarray) -> Patch:
    def decoded(packed: bytes, mode: int) -> np.ndarray:
        return np.asarray(cv2.imdecode(np.frombuffer(packed, np.uint8), mode))

    matte = None if alpha is None else decoded(alpha, cv2.IMREAD_GRAYSCALE)
    return Patch(decoded(colour, cv2.IMREAD_COLOR_RGB), matte, from_picture)
