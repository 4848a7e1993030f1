"""Crops that are centred on no person: things, and people's hands, hips and legs."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from kinesic.body.crop import BodyCrop
from kinesic.core.skeleton import HIPS, WRISTS
from kinesic.core.warp import sample
from kinesic.synth import photo
from kinesic.synth.patterns import add_lettering
from kinesic.tracking.estimator import box_change
from kinesic.training.engine.sampling import WeightedSampler
from kinesic.training.tasks.body.backgrounds import Backgrounds
from kinesic.training.tasks.body.people_pool import Person

NOT_THE_PERSON = 0.9
"""The `box_change` from a person's own box beyond which a crop is not of them."""


@dataclass(frozen=True, eq=False)
class FalseFind:
    picture: Person | Path
    """Somebody in the picture, or the file of one without people."""
    box: np.ndarray


class BodyNegatives:
    def __init__(
        self, backgrounds: Backgrounds, crop: BodyCrop, false_find_share: float = 0.46
    ) -> None:
        self.false_find_share = false_find_share
        self.backgrounds, self.pool, self.crop = backgrounds, backgrounds.pool, crop
        self.false_finds: WeightedSampler[FalseFind] = WeightedSampler({})

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        is_false_find, kind = rng.random() < self.false_find_share, rng.random()
        if is_false_find and self.false_finds:
            picture, box = self._false_find(rng)
        elif kind < 0.6 and (part := self._body_part(rng)):
            picture, box = part
        elif kind < 0.8 and self.backgrounds.files:
            picture = self.backgrounds.read(self.backgrounds.files.draw(rng))
            width = min(picture.shape[:2]) * np.exp(rng.uniform(-2.3, -0.3))
            box = np.array([*rng.uniform(0.2, 0.8, 2) * picture.shape[1::-1], width])
        else:
            picture, box = self._drawn_object(rng)
        return self.photographed(rng, picture, box)

    def photographed(
        self, rng: np.random.Generator, picture: np.ndarray, box: np.ndarray
    ) -> np.ndarray:
        """The box's crop, as another camera might have taken it."""
        view = self.crop.view(box, rng.normal(0, 0.08), rng.random() < 0.5)
        crop = sample(picture, view, self.crop.size)
        changed = photo.degraded(rng, photo.recoloured(rng, crop))
        # What lies outside the frame stays black, as it does around people.
        return cv2.copyTo(changed, cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY))

    def _false_find(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        found = self.false_finds.draw(rng)
        box = found.box + rng.normal(0, 0.08 * found.box[2], 3)
        if isinstance(found.picture, Path):
            return self.backgrounds.read(found.picture), box
        return self.pool.pixels(found.picture)[0], box

    def _body_part(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray] | None:
        """A hand, the hips or the legs, sometimes in a frame that begins below the shoulders."""
        person = self.pool.draw(rng)
        neck, width = person.box[:2], person.box[2]
        spot, size = person.xy[rng.choice(WRISTS)], width * rng.uniform(0.2, 0.9)
        if rng.random() < 0.55:
            spot = neck + (person.xy[HIPS].mean(axis=0) - neck) * rng.uniform(0.7, 2.2)
            size = width * rng.uniform(0.35, 1.2)
        box = np.array([*(spot + size * rng.normal((0, 0.15), 0.25)), size])
        if np.isnan(box).any() or (box_change(box, person.boxes) < NOT_THE_PERSON).any():
            return None
        picture = self.pool.pixels(person)[0]
        top = int(neck[1] + width * rng.uniform(0.4, 1.2))
        if rng.random() < 0.35 and 0 < top < min(box[1] - 0.3 * size, len(picture) - 8):
            return picture[top:], box - (0, top, 0)
        return picture, box

    def _drawn_object(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        width, height = rng.integers(64, (260, 200)).tolist()
        picture = self.backgrounds.scenery(rng, (width, height))
        centre = rng.uniform(0.15, 0.85, 2) * (width, height)
        radius = np.exp(rng.uniform(np.log(6), np.log(50)))
        self.backgrounds.add_object(rng, picture, centre, radius)
        if rng.random() < 0.4:
            add_lettering(rng, picture)
        size = radius * rng.uniform(1, 3)
        return picture, np.array([centre[0], centre[1] + 0.5 * size, size])
