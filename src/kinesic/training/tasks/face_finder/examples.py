"""Training tiles for the face finder: the person finder's, with faces marked, and close-ups."""

import cv2
import numpy as np

from kinesic.core.skeleton import EYES, NOSE, SHOULDERS
from kinesic.core.warp import sample, view_around
from kinesic.head.face_box import box_around
from kinesic.training.engine.task import Example
from kinesic.training.tasks.body.backgrounds import Backgrounds
from kinesic.training.tasks.body.finder_examples import FinderExamples, Tile, marks_in
from kinesic.training.tasks.body.people_pool import Person
from kinesic.training.tasks.face_finder.covers import as_infrared, with_covers
from kinesic.training.tasks.face_finder.portraits import Portraits

# A face's side, against other lengths in the training sets.
_PER_SHOULDER_WIDTH, _PER_EYE_DISTANCE, _PER_NOSE_LENGTH = 0.46, 2.3, 3.4
_HEAD_ABOVE_NECK, _HEAD_SIDE = 0.55, 0.45
"""Where the face would be on somebody who shows none, in shoulder widths."""


class FaceFinderExamples(FinderExamples):
    mark_pixels = (7.0, 88.0)

    def __init__(
        self, backgrounds: Backgrounds, pixels: int, portraits: Portraits, portrait_share: float
    ) -> None:
        super().__init__(backgrounds, pixels)
        self.portraits, self.portrait_share = portraits, portrait_share

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        # A quarter of the other tiles show nobody.
        if not self.portraits or rng.random() >= 0.8 * self.portrait_share:
            return super().example(rng, held_out)
        tile = Tile(self.backgrounds.scenery(rng, self.size))
        self._add_portrait(rng, tile, held_out)
        return self._finished(rng, tile)

    def _lit(self, rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
        return as_infrared(rng, pixels) if rng.random() < 0.15 else super()._lit(rng, pixels)

    def _roll(self, rng: np.random.Generator) -> float:
        return rng.normal(0, 0.55 if rng.random() < 0.2 else 0.12)

    def _marks(self, person: Person) -> np.ndarray:
        bodies = zip(person.picture.xy, person.boxes[:, 2], strict=True)
        marks = np.array([_box_on_body(xy, width) for xy, width in bodies])
        if not self.pool.sources[person.source].unlabelled_is_hidden:
            # Other labellers, and models, also mark a face that is turned away.
            left, right = person.picture.xy[:, SHOULDERS, 0].T
            marks[left < right - 0.3 * person.boxes[:, 2]] = np.nan
        return marks

    def _own_mark(self, person: Person) -> np.ndarray:
        own = super()._own_mark(person)
        return _heads(person)[person.index] if np.isnan(own).any() else own

    def _add_picture(self, rng: np.random.Generator, tile: Tile, person: Person) -> np.ndarray:
        view = super()._add_picture(rng, tile, person)
        unsure = np.isnan(self._marks(person)[:, 2]) & ~np.isnan(person.boxes[:, 2])
        if self.pool.sources[person.source].unlabelled_is_hidden:
            unsure &= ~np.isnan(person.picture.xy[:, [NOSE, *EYES]]).all(axis=(1, 2))
        for x, y, side in marks_in(view, _heads(person)[unsure]):
            cv2.circle(tile.known, (round(x), round(y)), int(1.2 * side) + 4, (0,), -1)
        return view

    def _add_portrait(self, rng: np.random.Generator, tile: Tile, held_out: bool) -> None:
        portrait = self.portraits.draw(rng, held_out)
        points = portrait.points[:, :2]
        box = box_around(points)
        picture = with_covers(rng, self.portraits.read(portrait.source), points, box[2])
        if rng.random() < 0.15:
            centre = box[:2] + box[2] * rng.uniform(-0.5, 0.5, 2)
            self.backgrounds.add_object(rng, picture, centre, box[2] * rng.uniform(0.1, 0.25))
        least, most = self.mark_pixels
        step = box[2] / (least * (most / least) ** (rng.random() ** 0.45))
        centre = box[:2] + step * self.size[0] * rng.uniform(-0.33, 0.33, 2)
        view = view_around(centre, step, self.size, self._roll(rng), rng.random() < 0.5)
        covered = sample(np.full(picture.shape[:2], 255, np.uint8), view, self.size)
        ((x, y, side),) = marks = marks_in(view, box[None])
        # The corners of a portrait may show other faces.
        tile.known[:] = ~covered
        cv2.circle(tile.known, (round(x), round(y)), int(0.7 * side), (255,), -1)
        if rng.random() < 0.45:
            # The face fills the frame, which may cut off its chin or its brows.
            reach = side * (rng.uniform(0.42, 0.8) + rng.uniform(-0.1, 0.15, (2, 2)))
            (left, top), (right, bottom) = ((x, y) + reach * [[-1], [1]]).clip(0).astype(int)
            tile.in_frame[:] = 0
            tile.in_frame[top:bottom, left:right] = 255
        elif rng.random() < 0.6:
            head = cv2.circle(
                np.zeros_like(covered), (round(x), round(y)), int(0.8 * side), 255, -1
            )
            covered = cv2.blur(head & covered, (int(0.1 * side) + 1,) * 2) & covered
        tile.paste(sample(picture, view, self.size), covered, marks)


def _heads(person: Person) -> np.ndarray:
    widths = person.boxes[:, 2:]
    return person.boxes * (1, 1, _HEAD_SIDE) - widths * (0, _HEAD_ABOVE_NECK, 0)


def _box_on_body(xy: np.ndarray, shoulder_width: float) -> np.ndarray:
    """The box that a body's joints suggest. NaN without the nose and an eye."""
    nose, eyes = xy[NOSE], xy[EYES][~np.isnan(xy[EYES, 0])]
    if np.isnan(nose[0]) or not len(eyes):
        return np.full(3, np.nan)
    between_eyes = eyes.mean(axis=0)
    by_face = max(
        _PER_EYE_DISTANCE * np.hypot(*(eyes[0] - eyes[-1])),
        _PER_NOSE_LENGTH * np.hypot(*(nose - between_eyes)),
    )
    by_body = np.clip(_PER_SHOULDER_WIDTH * shoulder_width, 0.75 * by_face, 1.6 * by_face)
    side = by_face if np.isnan(by_body) else np.sqrt(by_face * by_body)
    if side < 1:
        return np.full(3, np.nan)
    # The middle of a turned face lies behind the eyes, on the side away from the nose.
    x = 2 * between_eyes[0] - nose[0]
    return np.array([x, (nose[1] + between_eyes[1]) / 2 + 0.17 * side, side])
