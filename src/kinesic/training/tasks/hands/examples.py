"""Crops for the hand network: easy hands made hard, with labels that stay true."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from kinesic.core.hand import BASE
from kinesic.core.warp import inside, view_around
from kinesic.parts.landmarks import Framing, LandmarkCrop
from kinesic.synth.photo import blended
from kinesic.training.engine.task import Example
from kinesic.training.tasks.hands import occlusion
from kinesic.training.tasks.parts.augment import cut, in_crop, jittered, spoilt
from kinesic.training.tasks.parts.pool import Subject, SubjectPool

# How often each change is made.
_SEARCHED, _OTHER_SIDE, _MOVING, _NEW_BACKGROUND, _NEW_SKIN = 0.27, 0.07, 0.2, 0.06, 0.2
_OTHER_HAND, _HELD_OBJECT, _CUT_OFF, _NOBODY = 0.15, 0.12, 0.12, 0.015
_FALSE_HAND = 0.12
_LEAST_SHOWN, _MOST_SHOWN_IF_HIDDEN = 0.5, 0.12
"""Shares of a hand's points. Between them it is neither present nor absent."""
_AT_A_WRIST = 0.9
"""The chance that a wrist which is labelled as seen has its hand in view."""


class _Layer(NamedTuple):
    pixels: np.ndarray
    alpha: np.ndarray | None
    points: np.ndarray


class HandExamples:
    def __init__(self, pool: SubjectPool, crop: LandmarkCrop) -> None:
        self.pool, self.crop = pool, crop
        subjects = pool.subjects()
        self._whole = [own for own in subjects if np.isfinite(own.points[:, 0]).all()]
        self._handless = [own for own in subjects if not own.present]
        self.false_hands: list[Subject] = []

    def checking(self, rng: np.random.Generator) -> Example:
        source, subject = self.pool.draw(rng, held_out=True)
        framing = jittered(rng, subject.framing, 0.07, 0.08, 0.2)
        pixels, alpha, points = self._layer(rng, subject, framing, moving=False)
        if alpha is not None:
            pixels = blended(pixels, self._behind(rng), alpha)
        example = self._targets(source, subject, framing, points)
        return example | {"pixels": pixels, "present": np.array(subject.present, np.float32)}

    def training(self, rng: np.random.Generator) -> Example:
        if self.false_hands and rng.random() < _FALSE_HAND:
            return self._false_hand(rng)
        source, subject = self.pool.draw(rng)
        is_hand = bool(np.isfinite(subject.points[BASE + 1 :, 0]).any())
        framing = _framing(rng, subject, is_hand)
        pixels, alpha, points = self._layer(rng, subject, framing, rng.random() < _MOVING)
        example = self._targets(source, subject, framing, points)
        present = 1.0 if is_hand else _AT_A_WRIST * subject.present
        xy, extent = points[np.isfinite(points[:, 0]), :2], float(example["size"])
        if is_hand:
            pixels = self._among_others(rng, _Layer(pixels, alpha, points), extent)
            if rng.random() < _CUT_OFF:
                pixels, shown = self._cut_off(rng, pixels, xy, extent)
                present = 1.0 if shown >= _LEAST_SHOWN else np.nan
                present = 0.0 if shown <= _MOST_SHOWN_IF_HIDDEN else present
        elif present and not pixels[len(pixels) // 2, len(pixels) // 2].any():
            present = np.nan  # The hand is outside the picture.
        if rng.random() < _NOBODY:
            pixels, present = self.pool.background(rng, self.crop.pixels), 0.0
        if present == 0:
            example["points"][...] = example["is_right"][...] = np.nan
        return example | {"pixels": spoilt(rng, pixels), "present": np.array(present, np.float32)}

    def _false_hand(self, rng: np.random.Generator) -> Example:
        subject = self.false_hands[rng.integers(len(self.false_hands))]
        framing = jittered(rng, subject.framing, 0.06, 0.1, 0.2)
        pixels, _, points = self._layer(rng, subject, framing, moving=False)
        absent = {"pixels": spoilt(rng, pixels), "present": np.array(0, np.float32)}
        return self._targets(0, subject, framing, points) | absent

    def _targets(self, source: int, subject: Subject, crop: Framing, points: np.ndarray) -> Example:
        is_right = crop.flip == subject.framing.flip if subject.present else np.nan
        return {
            "points": points,
            "size": np.array(subject.framing.size / self.crop.step(crop), np.float32),
            "is_right": np.array(is_right, np.float32),
            "source": np.array(source),
        }

    def _layer(
        self, rng: np.random.Generator, subject: Subject, framing: Framing, moving: bool
    ) -> _Layer:
        pixels, alpha, from_picture = self.pool.patch(subject)
        view, size = self.crop.view(framing), self.crop.size
        if moving:
            # The crop's own turn gives the streak its direction.
            extent = subject.framing.size * from_picture[0, 0]
            streak = (round(extent * rng.uniform(0.03, 0.2)) * 2 + 1, 1)[:: rng.choice((1, -1))]
            pixels = cv2.blur(pixels, streak)
            alpha = None if alpha is None else cv2.blur(alpha, streak)
        matte = None if alpha is None else cut(alpha, from_picture @ view, size, reflect=False)
        return _Layer(cut(pixels, from_picture @ view, size), matte, in_crop(subject.points, view))

    def _behind(self, rng: np.random.Generator) -> np.ndarray:
        """A face, a shoulder or some clothes; or else a picture without people."""
        if not self._handless or rng.random() < 0.4:
            return self.pool.background(rng, self.crop.pixels)
        subject = self._handless[rng.integers(len(self._handless))]
        return self._layer(rng, subject, jittered(rng, subject.framing, 0.2, 0.2, 2), False).pixels

    def _among_others(self, rng: np.random.Generator, hand: _Layer, extent: float) -> np.ndarray:
        (pixels, alpha, points), size = hand, self.crop.size
        xy, is_render = points[np.isfinite(points[:, 0]), :2], alpha is not None
        colour = occlusion.skin_colour(pixels, xy)
        if not is_render and len(xy) == len(points) and rng.random() < _NEW_BACKGROUND:
            alpha = occlusion.outline_of(xy, size)
        other = None
        if self._whole and rng.random() < _OTHER_HAND:
            other = self._other_hand(rng, xy.mean(axis=0), extent, colour)
        if alpha is not None:
            behind = self._behind(rng)
            if other and rng.random() < 0.5:
                behind, other = blended(other[0], behind, other[1]), None
            pixels = blended(pixels, behind, alpha)
        if other:
            pixels = blended(other[0], pixels, other[1])
        if not is_render and rng.random() < _NEW_SKIN:
            gain = rng.uniform(0.3, 0.8) ** np.array([0.9, 1.05, 1.15])
            darker = cv2.transform(pixels, np.diag(gain))
            pixels = blended(darker, pixels, occlusion.skin_mask(pixels, colour))
        if rng.random() < _HELD_OBJECT:
            mask = occlusion.object_mask(rng, xy, extent, size)
            pixels = blended(self.pool.background(rng, len(pixels)), pixels, mask)
        return pixels

    def _other_hand(
        self, rng: np.random.Generator, centre: np.ndarray, extent: float, colour: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A left hand of this colour that touches or overlaps the one at `centre`, and its mask."""
        subject, size = self._whole[rng.integers(len(self._whole))], self.crop.size
        pixels, alpha, from_picture = self.pool.patch(subject)
        x, y, own_extent, angle, flip = subject.framing[:5]
        step = own_extent / extent * math.exp(rng.normal(0, 0.15))
        view = view_around((x, y), step, size, angle + rng.normal(0, 1.4), not flip)
        place = centre + extent * rng.uniform(0.4, 0.95) * _direction(rng)
        view[:2, 2] -= view[:2, :2] @ (place - (np.array(size) - 1) / 2)
        pixels, xy = cut(pixels, from_picture @ view, size), in_crop(subject.points, view)[:, :2]
        if alpha is None:
            mask = occlusion.outline_of(xy, size)
        else:
            mask = cut(alpha, from_picture @ view, size, reflect=False)
        shown = xy[inside(xy, size)]
        gain = colour / occlusion.skin_colour(pixels, shown) if len(shown) else np.ones(3)
        return cv2.transform(pixels, np.diag(gain.clip(0.2, 3) * rng.uniform(0.85, 1.15))), mask

    def _cut_off(
        self, rng: np.random.Generator, pixels: np.ndarray, xy: np.ndarray, extent: float
    ) -> tuple[np.ndarray, float]:
        """By the picture's edge or a table, mostly from the fingers. Also the share left shown."""
        normal = np.add(_direction(rng), (0, -0.9))
        normal /= np.linalg.norm(normal)
        depth = xy @ normal
        offset = rng.uniform(depth.min() - 0.45 * extent, depth.max() + 0.1 * extent)
        cover = self.pool.background(rng, len(pixels)) if rng.random() < 0.45 else 0 * pixels
        if rng.random() < 0.2:
            cover[:] = rng.integers(0, 256, 3)
        mask = occlusion.half_plane(normal, offset, self.crop.size)
        return blended(cover, pixels, mask), float(np.mean(depth < offset))


def _framing(rng: np.random.Generator, subject: Subject, is_hand: bool) -> Framing:
    """As when the hand is followed from the last frame, or searched for at the body's wrist."""
    framing = subject.framing
    if rng.random() < _OTHER_SIDE:
        framing = framing._replace(flip=not framing.flip)
    if not is_hand:
        return jittered(rng, framing, 0.1, 0.25, 0.4 if subject.present else 2.0)
    if rng.random() >= _SEARCHED:
        return jittered(rng, framing, 0.09, 0.12, 0.3)
    framing = jittered(rng, framing, 0.25, 0.22, 0.7 if rng.random() < 0.7 else 3.0)
    return framing._replace(size=1.4 * framing.size)


def _direction(rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, math.tau)
    return np.array([math.cos(angle), math.sin(angle)])
