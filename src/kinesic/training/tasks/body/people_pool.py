"""The labelled people of a recipe."""

from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from kinesic.body.context import LEAST_FOR_A_MEAN, MEAN_FRAMES
from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import frontal_width, neck_of
from kinesic.datasets.body_sets import load_body_set
from kinesic.datasets.figures import draw_figures
from kinesic.datasets.labelled import LabelledPicture, with_arms
from kinesic.io.pictures import read_picture
from kinesic.training.engine.recipe import Recipe, TrainingSet
from kinesic.training.engine.sampling import WeightedSampler, held_out_groups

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
    """Whether the picture may show people who have neither labels nor a box."""

    @property
    def xy(self) -> np.ndarray:
        return self.picture.xy[self.index]

    @property
    def box(self) -> np.ndarray:
        return self.boxes[self.index]

    @property
    def unlabelled_regions(self) -> np.ndarray:
        """(regions, 2, 2): corners around the picture's people who have no box of ours."""
        others, outlines = self.picture.other_people, self.picture.outlines
        regions = [np.zeros((0, 2, 2))] if others is None else [others]
        if outlines is not None:
            regions.append(outlines[np.isnan(self.boxes[:, 2]) & ~np.isnan(outlines[:, 0, 0])])
        return np.concatenate(regions)


class PeoplePool:
    def __init__(self, recipe: Recipe, data: Path, least_width: float = 4.0) -> None:
        """People whose shoulders are under `least_width` pixels apart are never drawn."""
        self.sources = recipe.data
        trained: list[Person] = []
        held_out: list[Person] = []
        for index, source in enumerate(recipe.data):
            if not source.nobody:
                kept, held = _split(source, index, recipe.seed, data, least_width)
                trained += kept
                held_out += held
        if not trained:
            raise KinesicError("the recipe has no set with people")
        self.trained = self._sampler(trained)
        self._held_out = self._sampler(held_out) or self.trained
        self._masked = self._sampler([p for p in trained if p.picture.mask is not None])
        self._cache: dict[LabelledPicture, tuple[np.ndarray, np.ndarray | None]] = {}
        self._cached_bytes = 0
        self._means: dict[object, np.ndarray | None] = {}
        self._groups: dict[tuple[int, str], list[Person]] = defaultdict(list)
        for person in trained + held_out:
            self._groups[person.source, person.picture.group].append(person)

    def _sampler(
        self, people: list[Person], weight: Callable[[Person], float] = lambda _: 1.0
    ) -> WeightedSampler[Person]:
        """Draws a set by its share, and damps the groups that have many pictures."""
        sizes = Counter((person.source, person.picture.group) for person in people)
        weights = {p: weight(p) * sizes[p.source, p.picture.group] ** -0.5 for p in people}
        totals = np.bincount([person.source for person in people], list(weights.values()))
        return WeightedSampler(
            {p: self.sources[p.source].share * own / totals[p.source] for p, own in weights.items()}
        )

    def reweight(self, weight: Callable[[Person], float]) -> None:
        """Change how often each person is drawn, within the share of their set."""
        self.trained = self._sampler(self.trained.items, weight)

    def draw(self, rng: np.random.Generator, held_out: bool = False) -> Person:
        return (self._held_out if held_out else self.trained).draw(rng)

    def draw_masked(self, rng: np.random.Generator) -> Person | None:
        """Someone who can be cut out of their picture."""
        return self._masked.draw(rng) if self._masked else None

    def joints_of_first_set(self) -> np.ndarray:
        """Which joints the recipe's first set labels."""
        poses = [person.xy for person in self.trained.items if person.source == 0]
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
        first = {person.picture: person for person in reversed(self.trained.items)}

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


def _split(
    source: TrainingSet, index: int, seed: int, data: Path, least_width: float
) -> tuple[list[Person], list[Person]]:
    """The people to train on, and those held out."""
    if source.path is not None:
        pictures = load_body_set(data / source.path, training=True)
    else:
        pictures = draw_figures(source.drawn_figures, seed)
    held_groups = held_out_groups({picture.group for picture in pictures}, source.hold_out)
    kept: list[Person] = []
    held: list[Person] = []
    for picture in pictures:
        boxes = np.array([[*neck_of(xy), frontal_width(xy)] for xy in picture.xy])
        bystanders = picture.other_people is None and source.has_bystanders(picture.group)
        for who in np.flatnonzero(boxes[:, 2] > least_width).tolist():
            person = Person(picture, who, index, boxes, bystanders)
            (held if picture.group in held_groups else kept).append(person)
    if not kept:
        raise KinesicError(f"data set {index + 1} of the recipe has nobody with both shoulders")
    return kept, held
