"""Pictures without people: the recipe's own, or else made from what lies beside its people."""

import functools
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.warp import Size, sample, view_around
from kinesic.io.pictures import PICTURE_SUFFIXES, files_in, read_picture
from kinesic.synth.patterns import random_pattern, stamp_emblem
from kinesic.training.engine.sampling import WeightedSampler, held_out_groups
from kinesic.training.tasks.body.people_pool import PeoplePool

_LONGEST_SIDE_PIXELS = 320


class Backgrounds:
    def __init__(self, pool: PeoplePool, data: Path) -> None:
        self.pool = pool
        weights: dict[Path, float] = {}
        for source in (source for source in pool.sources if source.nobody):
            folder = data / (source.path or "")
            if not (files := files_in(folder, PICTURE_SUFFIXES) if folder.is_dir() else []):
                raise KinesicError(f"{folder} is no folder of pictures")
            held_out = held_out_groups({file.stem for file in files}, source.hold_out)
            files = [file for file in files if file.stem not in held_out]
            weights |= dict.fromkeys(files, source.share / len(files))
        self.files = WeightedSampler(weights)
        self.read = functools.cache(_read_small)

    def scenery(self, rng: np.random.Generator, size: Size) -> np.ndarray:
        """A picture with nobody in it."""
        if rng.random() < 0.15:
            return random_pattern(rng, size)
        if self.files and rng.random() < 0.75:
            return _piece_of(rng, self.read(self.files.draw(rng)), size, 0.45, 1.6)
        for _ in range(8):
            if (person := self.pool.draw_masked(rng)) is None:
                break
            if person.bystanders:
                continue
            picture, mask = self.pool.pixels(person)
            assert mask is not None
            x, y, width, height = cv2.boundingRect(cv2.compare(mask, np.array(60.0), cv2.CMP_GT))
            strip = (picture[:, :x], picture[:, x + width :], picture[:y])[rng.integers(3)]
            if width * height and min(strip.shape[:2]) >= 32:
                return _piece_of(rng, strip, size, 0.2, 1.5)
        return random_pattern(rng, size)

    def clutter(self, rng: np.random.Generator, size: Size) -> np.ndarray:
        """A piece of any picture, people and all."""
        return _piece_of(rng, self.pool.pixels(self.pool.draw(rng))[0], size, 0.4, 1.4)

    def add_object(
        self, rng: np.random.Generator, picture: np.ndarray, centre: np.ndarray, radius: float
    ) -> None:
        """Put something that stands out into a picture, so that standing out is not enough."""
        if rng.random() < 0.5:
            stamp_emblem(rng, picture, centre, radius)
            return
        height, width = picture.shape[:2]
        mask = np.zeros((height, width), np.uint8)
        if rng.random() < 0.5:
            corners = centre + radius * rng.uniform(0.6, 1.4, 2) * np.array([[-1], [1]])
            a, b = np.round(corners).astype(int).tolist()
            cv2.rectangle(mask, a, b, (255,), -1)
        else:
            blob = centre + radius * rng.normal(0, 0.7, (9, 2))
            cv2.fillConvexPoly(mask, cv2.convexHull(blob.astype(np.int32)), (255,))
        cv2.copyTo(self.scenery(rng, (width, height)), mask, picture)


def _read_small(file: Path) -> np.ndarray:
    picture = read_picture(file)
    zoom = min(_LONGEST_SIDE_PIXELS / max(picture.shape), 1)
    return cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def _piece_of(
    rng: np.random.Generator, picture: np.ndarray, size: Size, least_step: float, most_step: float
) -> np.ndarray:
    centre = rng.uniform(0.25, 0.75, 2) * picture.shape[1::-1]
    step = np.exp(rng.uniform(np.log(least_step), np.log(most_step)))
    view = view_around(centre, step, size, rng.normal(0, 0.1), rng.random() < 0.5)
    return sample(picture, view, size, fill=None)
