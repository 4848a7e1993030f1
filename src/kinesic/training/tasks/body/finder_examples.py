"""Training tiles for the person finder: people of every size, alone, in company and absent."""

import cv2
import numpy as np

from kinesic.body.crop import FINDER_POINT_ABOVE_NECK
from kinesic.core.skeleton import WRISTS
from kinesic.core.warp import inside, sample, transform_points, view_around
from kinesic.synth import photo
from kinesic.training.engine.task import Example
from kinesic.training.networks.finder import finder_targets
from kinesic.training.networks.layers import STRIDE
from kinesic.training.tasks.body.backgrounds import Backgrounds
from kinesic.training.tasks.body.people_pool import Person

SHOULDER_PIXELS = (6.0, 84.0)
_TOO_LARGE_PIXELS = (120.0, 260.0)
"""The look for far people also sees close-ups, whose noses and fingers are nobody."""


class Tile:
    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self.size = pixels.shape[1], pixels.shape[0]
        self.known = np.full(pixels.shape[:2], 255, np.uint8)
        """Black where somebody without a label may be."""
        self.in_frame: np.ndarray = self.known.copy()
        self.people = np.zeros((0, 3))
        """The x, y and size of each mark. A body's are its chin and its shoulder width."""

    def paste(self, front: np.ndarray, mask: np.ndarray, people: np.ndarray) -> None:
        self.pixels = photo.blended(front, self.pixels, mask)
        for x, y, width in self.people:
            if _neighbourhood(mask, x, y, 0.3 * width).mean() > 40:
                cv2.circle(self.known, (round(x), round(y)), int(width), (0,), -1)
                self.people = self.people[self.people[:, 0] != x]
        self.people = np.concatenate([self.people, people])


class FinderExamples:
    mark_pixels = SHOULDER_PIXELS

    def __init__(self, backgrounds: Backgrounds, pixels: int) -> None:
        self.backgrounds, self.pool, self.size = backgrounds, backgrounds.pool, (pixels, pixels)

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        tile = Tile(self.backgrounds.scenery(rng, self.size))
        if rng.random() < 0.35:
            radius = np.exp(rng.uniform(np.log(4), np.log(40)))
            self.backgrounds.add_object(rng, tile.pixels, rng.random(2) * self.size, radius)
        kind = rng.random()
        if kind < 0.74:
            self._add_picture(rng, tile, self.pool.draw(rng, held_out))
        if 0.64 < kind < 0.85 and not held_out:
            for _ in range(rng.integers(1, 4)):
                self._add_cut_out(rng, tile)
        if rng.random() < 0.08 and len(tile.people):
            _, y, width = tile.people[0]
            row = max(int(y + width * rng.uniform(0.7, 2)), 0)
            table = np.zeros_like(tile.known)
            table[row:] = 255
            tile.paste(self.backgrounds.scenery(rng, self.size), table, np.zeros((0, 3)))
        return self._finished(rng, tile)

    def _finished(self, rng: np.random.Generator, tile: Tile) -> Example:
        pixels = photo.degraded(rng, self._lit(rng, tile.pixels))
        if rng.random() < 0.25:
            margins = rng.uniform(-0.4, 0.35, 4).clip(0) * len(pixels)
            left, top, right, bottom = margins.astype(int)
            tile.in_frame[:top], tile.in_frame[len(pixels) - bottom :] = 0, 0
            tile.in_frame[:, :left], tile.in_frame[:, len(pixels) - right :] = 0, 0
        shown = [_neighbourhood(tile.in_frame, x, y - 0.15 * w, 0).all() for x, y, w in tile.people]
        for (x, y, width), is_shown in zip(tile.people, shown, strict=True):
            if not is_shown:
                cv2.circle(tile.known, (round(x), round(y)), int(0.7 * width), (0,), -1)
        known = tile.known[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE] > 127
        targets = finder_targets(tile.people[np.array(shown, bool)], known)
        return targets | {"pixels": cv2.copyTo(pixels, tile.in_frame)}

    def _lit(self, rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
        return photo.recoloured(rng, pixels)

    def _marks(self, person: Person) -> np.ndarray:
        """(people, 3) for everyone labelled in the person's picture, NaN for those without one."""
        return person.boxes - person.boxes[:, 2:] * (0, FINDER_POINT_ABOVE_NECK, 0)

    def _own_mark(self, person: Person) -> np.ndarray:
        return self._marks(person)[person.index]

    def _roll(self, rng: np.random.Generator) -> float:
        return rng.normal(0, 0.12)

    def _place(self, rng: np.random.Generator, person: Person) -> tuple[np.ndarray, np.ndarray]:
        """A view that shows the person, and everyone labelled in its pixels."""
        own = self._own_mark(person)
        least, most = _TOO_LARGE_PIXELS if rng.random() < 0.06 else self.mark_pixels
        step = own[2] / (least * (most / least) ** (rng.random() ** 0.7))
        centre = own[:2] + step * self.size[0] * rng.uniform(-0.38, 0.38, 2)
        if rng.random() < 0.14:
            centre = _body_part(rng, person)
        view = view_around(centre, step, self.size, self._roll(rng), rng.random() < 0.5)
        people = marks_in(view, self._marks(person))
        return view, people[people[:, 2] < _TOO_LARGE_PIXELS[0] - 1]

    def _add_picture(self, rng: np.random.Generator, tile: Tile, person: Person) -> np.ndarray:
        """Returns the view of the picture."""
        view, people = self._place(rng, person)
        picture, mask = self.pool.pixels(person)
        covered = sample(np.full(picture.shape[:2], 255, np.uint8), view, self.size)
        tile.paste(sample(picture, view, self.size), covered, people)
        if rng.random() < 0.4:
            tile.in_frame = cv2.compare(covered, np.zeros_like(covered), cv2.CMP_GT)
        if person.bystanders:
            tile.known = ~covered if mask is None else ~covered | sample(mask, view, self.size)
            outlines = person.picture.outlines
            if outlines is not None and not np.isnan(outlines[person.index]).any():
                _fill(tile.known, view, outlines[person.index], 255)
        for corners in person.unlabelled_regions:
            _fill(tile.known, view, corners, 0)
        for x, y, width in person.boxes[~np.isnan(person.boxes[:, 2])]:
            _fill(tile.known, view, (x, y) + width * np.array([[-0.55, -1.1], [0.55, 1.4]]), 255)
        return view

    def _add_cut_out(self, rng: np.random.Generator, tile: Tile) -> None:
        if (person := self.pool.draw_masked(rng)) is None:
            return
        view, people = self._place(rng, person)
        picture, mask = self.pool.pixels(person)
        assert mask is not None
        mask = sample(mask, view, self.size)
        tile.paste(sample(picture, view, self.size), mask, people)
        tile.in_frame[mask > 0] = 255


def marks_in(view: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Marks of the source picture, (n, 3), in the pixels of a view."""
    places = transform_points(np.linalg.inv(view), marks[:, :2])
    return np.column_stack([places, marks[:, 2] / np.hypot(*view[:2, 0])])


def _body_part(rng: np.random.Generator, person: Person) -> np.ndarray:
    """A place on the hands, hips or legs, so that a tile may show them without a head."""
    wrist, (x, y, width) = person.xy[rng.choice(WRISTS)], person.box
    if rng.random() < 0.3 and not np.isnan(wrist[0]):
        return wrist
    outlines = person.picture.outlines
    bottom = np.fmax(y + width, np.nan if outlines is None else outlines[person.index, 1, 1])
    return np.array([x, rng.uniform(y + 0.5 * width, bottom)])


def _fill(known: np.ndarray, view: np.ndarray, corners: np.ndarray, value: int) -> None:
    """Paint a rectangle of the source picture."""
    (left, top), (right, bottom) = corners
    outline = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    points = transform_points(np.linalg.inv(view), outline).round().astype(np.int32)
    cv2.fillConvexPoly(known, points, (value,))


def _neighbourhood(mask: np.ndarray, x: float, y: float, reach: float) -> np.ndarray:
    """The mask's values around a point; a single 0 if that lies outside."""
    if not inside(np.array([x, y]), mask.shape[::-1]):
        return np.zeros(1)
    left, top = max(int(x - reach), 0), max(int(y - reach), 0)
    return mask[top : int(y + reach) + 1, left : int(x + reach) + 1]
