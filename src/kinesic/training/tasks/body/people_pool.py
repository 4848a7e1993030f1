"""The labelled people of a recipe, and the backgrounds that their pictures give."""

import zlib
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from kinesic.body.context import LEAST_FOR_A_MEAN, MEAN_FRAMES
from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import frontal_width, neck_of
from kinesic.core.warp import Size, sample, view_around
from kinesic.datasets.body_sets import load_body_set
from kinesic.datasets.figures import draw_figures
from kinesic.datasets.labelled import LabelledPicture, with_arms
from kinesic.io.pictures import read_picture
from kinesic.synth.patterns import random_pattern, stamp_emblem
from kinesic.training.engine.recipe import Recipe, Source

CACHE_BYTES = 5 << 30


@dataclass(frozen=True, eq=False)
class Person:
    picture: LabelledPicture
    index: int
    source: int
    """Which of the recipe's sets it comes from."""
    boxes: np.ndarray
    """Of everyone labelled in the picture; NaN for those without shoulders."""
    bystanders: bool

    @property
    def xy(self) -> np.ndarray:
        return self.picture.xy[self.index]

    @property
    def box(self) -> np.ndarray:
        return self.boxes[self.index]


class _Lottery:
    """Draws a set by its share, and damps the groups that have many pictures."""

    def __init__(self, sets: list[tuple[Source, list[Person]]]) -> None:
        self.people = [person for _, people in sets for person in people]
        chances = []
        for source, people in sets:
            sizes = Counter(person.picture.group for person in people)
            weights = np.array([sizes[person.picture.group] ** -0.5 for person in people])
            chances.extend(source.share * weights / weights.sum())
        self.bounds = np.cumsum(chances)

    def draw(self, rng: np.random.Generator) -> Person:
        return self.people[np.searchsorted(self.bounds, rng.random() * self.bounds[-1])]


class PeoplePool:
    def __init__(self, recipe: Recipe, data: Path) -> None:
        self.sources = recipe.data
        splits = [_split(source, index, recipe, data) for index, source in enumerate(recipe.data)]
        trained = [(source, kept) for source, kept, _ in splits]
        self._trained = _Lottery(trained)
        held_out = _Lottery([(source, held) for source, _, held in splits])
        self._held_out = held_out if held_out.people else self._trained
        self._masked = _Lottery(
            [
                (source, [p for p in people if p.picture.mask is not None and not p.bystanders])
                for source, people in trained
            ]
        )
        self._cache: dict[LabelledPicture, tuple[np.ndarray, np.ndarray | None]] = {}
        self._cached_bytes = 0
        self._means: dict[object, np.ndarray | None] = {}
        self._groups: dict[tuple[int, str], list[Person]] = defaultdict(list)
        for person in self._trained.people + held_out.people:
            self._groups[person.source, person.picture.group].append(person)

    def draw(self, rng: np.random.Generator, held_out: bool = False) -> Person:
        return (self._held_out if held_out else self._trained).draw(rng)

    def draw_masked(self, rng: np.random.Generator) -> Person | None:
        """Someone who is alone in their picture and can be cut out of it."""
        return self._masked.draw(rng) if self._masked.people else None

    def joints_of_first_set(self) -> np.ndarray:
        """Which joints the recipe's first set labels."""
        poses = [person.xy for person in self._trained.people if person.source == 0]
        return np.isfinite(poses).sum(axis=(0, 2)) > 0

    def pixels(self, person: Person) -> tuple[np.ndarray, np.ndarray | None]:
        """The person's picture and mask."""
        labelled = person.picture
        if labelled in self._cache:
            return self._cache[labelled]
        picture, mask = labelled.source, labelled.mask
        if isinstance(picture, Path):
            picture = read_picture(picture)
        if isinstance(mask, Path):
            mask = with_arms(read_picture(mask, cv2.IMREAD_GRAYSCALE), person.xy, person.box[2])
        if self._cached_bytes < CACHE_BYTES:
            self._cache[labelled] = picture, mask
            self._cached_bytes += picture.nbytes
        return picture, mask

    def load_all(self) -> None:
        """Fill the cache. Each picture is read once, for its first person."""
        first = {person.picture: person for person in reversed(self._trained.people)}

        def load(person: Person) -> None:
            if self._cached_bytes < CACHE_BYTES:
                self.pixels(person)

        with ThreadPoolExecutor() as pool:
            list(pool.map(load, first.values()))

    def mean_of(self, person: Person) -> np.ndarray | None:
        """The mean picture of the person's video, if there is one."""
        shape = self.pixels(person)[0].shape
        key = person.picture.mean or (person.source, person.picture.group, shape)
        if key not in self._means:
            self._means[key] = self._find_mean(person, shape)
        return self._means[key]

    def _find_mean(self, person: Person, shape: tuple[int, ...]) -> np.ndarray | None:
        if person.picture.mean is not None:
            return cv2.resize(read_picture(person.picture.mean), shape[1::-1])
        group = self._groups[person.source, person.picture.group][:MEAN_FRAMES]
        alike = [picture for picture, _ in map(self.pixels, group) if picture.shape == shape]
        if len(alike) < LEAST_FOR_A_MEAN:
            return None
        return cv2.convertScaleAbs(np.array(alike).mean(axis=0, dtype=np.float32))

    def clutter(self, rng: np.random.Generator, size: Size) -> np.ndarray:
        """A piece of any picture, people and all."""
        return _piece_of(rng, self.pixels(self.draw(rng))[0], size, 0.4, 1.4)

    def decoys(self, rng: np.random.Generator, size: Size) -> np.ndarray:
        """Busier than scenery, with nobody upright in it. The sets have no such pictures."""
        if rng.random() < 0.5:
            return self.scenery(rng, size)
        person = self.draw(rng)
        picture, (x, _, width) = self.pixels(person)[0], person.box
        sides = (
            picture[:, : max(int(x - 0.7 * width), 0)],
            picture[:, max(int(x + 0.7 * width), 0) :],
        )
        if (side := sides[rng.integers(2)]).shape[1] >= 48:
            picture = side
        return cv2.flip(_piece_of(rng, picture, size, 0.3, 2.5), 0)

    def add_thing(
        self, rng: np.random.Generator, picture: np.ndarray, centre: np.ndarray, radius: float
    ) -> None:
        """Put something that stands out into a picture, so that standing out is not enough."""
        if rng.random() < 0.5:
            stamp_emblem(rng, picture, centre, radius)
            return
        height, width = picture.shape[:2]
        mask = np.zeros((height, width), np.uint8)
        corners = centre + radius * rng.uniform(0.6, 1.4, 2) * np.array([[-1], [1]])
        a, b = np.round(corners).astype(int).tolist()
        cv2.rectangle(mask, a, b, (255,), -1)
        if rng.random() < 0.5:
            mask[:] = 0
            blob = centre + radius * rng.normal(0, 0.7, (9, 2))
            cv2.fillConvexPoly(mask, cv2.convexHull(blob.astype(np.int32)), (255,))
        cv2.copyTo(self.decoys(rng, (width, height)), mask, picture)

    def scenery(self, rng: np.random.Generator, size: Size) -> np.ndarray:
        """A picture with nobody in it."""
        for _ in range(0 if rng.random() < 0.15 else 8):
            if (person := self.draw_masked(rng)) is None:
                break
            picture, mask = self.pixels(person)
            assert mask is not None
            x, y, width, height = cv2.boundingRect(cv2.compare(mask, np.array(60.0), cv2.CMP_GT))
            strip = (picture[:, :x], picture[:, x + width :], picture[:y])[rng.integers(3)]
            if width * height and min(strip.shape[:2]) >= 32:
                return _piece_of(rng, strip, size, 0.2, 1.5)
        return random_pattern(rng, size)


def _piece_of(
    rng: np.random.Generator, picture: np.ndarray, size: Size, least: float, most: float
) -> np.ndarray:
    centre = rng.uniform(0.2, 0.8, 2) * picture.shape[1::-1]
    step = np.exp(rng.uniform(np.log(least), np.log(most)))
    view = view_around(centre, step, size, rng.normal(0, 0.1), rng.random() < 0.5)
    return sample(picture, view, size, fill=None)


def _split(
    source: Source, index: int, recipe: Recipe, data: Path
) -> tuple[Source, list[Person], list[Person]]:
    if source.path is not None:
        pictures = load_body_set(data / source.path, training=True)
    else:
        pictures = draw_figures(source.drawn_figures, recipe.seed)
    # Ordering by a hash of the name holds the same people out of every recipe.
    groups = sorted({p.group for p in pictures}, key=lambda name: (zlib.crc32(name.encode()), name))
    held_groups = set(groups[: round(source.hold_out * len(groups))])
    kept: list[Person] = []
    held: list[Person] = []
    for picture in pictures:
        boxes = np.array([[*neck_of(xy), frontal_width(xy)] for xy in picture.xy])
        for who in np.flatnonzero(boxes[:, 2] > 4).tolist():
            person = Person(picture, who, index, boxes, source.has_bystanders(picture.group))
            (held if picture.group in held_groups else kept).append(person)
    if not kept:
        raise KinesicError(f"data set {index + 1} of the recipe has nobody with both shoulders")
    return source, kept, held
