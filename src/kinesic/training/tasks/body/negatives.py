"""Crops with nobody in them. The useful ones are those that the finder takes for somebody."""

import math
import mmap

import cv2
import numpy as np

from kinesic.body.crop import BodyCrop
from kinesic.body.find import PersonFinder
from kinesic.core.picture import Picture
from kinesic.core.warp import sample
from kinesic.models.model import Model
from kinesic.synth import photo
from kinesic.synth.patterns import add_lettering
from kinesic.training.tasks.body.people_pool import PeoplePool

_TEMPTING, _TRIES = 0.38, 2
_KEPT = 20_000
"""Searching is slow, so this many crops are made once and used again in other colours."""


class BodyNegatives:
    def __init__(self, pool: PeoplePool, crop: BodyCrop) -> None:
        self.pool, self.crop = pool, crop
        self.finder = PersonFinder(Model.open("body-finder"))
        self._crops, self._made = _shared_bytes(_KEPT, *crop.size, 3), _shared_bytes(_KEPT)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        number = int(rng.integers(_KEPT))
        if not self._made[number]:
            self._crops[number] = self._search(number)
            self._made[number] = True
        crop = self._crops[number]
        crop = cv2.flip(crop, 1) if rng.random() < 0.5 else crop
        # What lies outside the frame stays black, as it does around people.
        return cv2.copyTo(photo.recoloured(rng, crop), cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY))

    def _search(self, number: int) -> np.ndarray:
        rng = np.random.default_rng(number)
        person = self.pool.draw_masked(rng) if rng.random() < 0.08 else None
        if person is not None:
            # A hand or a belly is not a second person.
            x, y, width = person.box
            spot = (x + width * rng.uniform(-1, 1), y + width * rng.uniform(0.9, 1.8))
            view = self.crop.view(np.array([*spot, width * rng.uniform(0.15, 0.5)]))
            return sample(self.pool.pixels(person)[0], view, self.crop.size)
        for _ in range(_TRIES):
            picture = self._empty_picture(rng)
            found = self.finder(Picture.from_rgb(picture))
            if len(found) and found[:, 0].max() > _TEMPTING:
                break
        if not len(found):
            return cv2.resize(picture, self.crop.size)
        box = found[np.argmax(found[:, 0] + rng.normal(0, 0.05, len(found))), 1:]
        box += rng.normal(0, 0.06 * box[2], 3)
        return sample(picture, self.crop.view(box), self.crop.size)

    def _empty_picture(self, rng: np.random.Generator) -> np.ndarray:
        width, height = rng.integers(64, (260, 200)).tolist()
        picture = self.pool.decoys(rng, (width, height))
        for _ in range(rng.integers(0, 3)):
            radius = np.exp(rng.uniform(np.log(6), np.log(50)))
            self.pool.add_thing(rng, picture, rng.random(2) * (width, height), radius)
        if rng.random() < 0.3:
            add_lettering(rng, picture)
        return photo.degraded(rng, picture)


def _shared_bytes(*shape: int) -> np.ndarray:
    """Zeros that take memory once they are written, and that forked workers all see."""
    return np.frombuffer(mmap.mmap(-1, math.prod(shape)), np.uint8).reshape(shape)
