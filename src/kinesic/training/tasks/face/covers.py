"""Things put before a face whose points are known: hands, glasses and masks."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from kinesic.core.face import LEFT_EYE, RIGHT_EYE
from kinesic.core.warp import view_around
from kinesic.training.tasks.hands.occlusion import outline_of, skin_colour
from kinesic.training.tasks.parts.augment import cut, in_crop
from kinesic.training.tasks.parts.pool import Subject, SubjectPool

CHEEKS_AND_NOSE = [28, 29, 30, 31, 35]
_MASK_OUTLINE = [*range(2, 15), 30]
_CUT_OUT_PIXELS, _CUT_OUT_SIZES, _MOST_CUT_OUTS = 128, 2.4, 2500
_SUBPIXEL_BITS = 3
_AROUND = np.linspace(0, math.tau, 20, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])


class Cover(NamedTuple):
    pixels: np.ndarray
    alpha: np.ndarray


class HandCovers:
    """Hands that are cut out along their points, or rendered without a background."""

    def __init__(self, pool: SubjectPool) -> None:
        self._pool = pool
        whole = [hand for hand in pool.subjects() if np.isfinite(hand.points[:, 0]).all()]
        self._hands = whole[:: len(whole) // _MOST_CUT_OUTS + 1]
        self._cut_outs: dict[Subject, tuple[Cover, np.ndarray]] = {}

    def before(self, rng: np.random.Generator, face: np.ndarray, xy: np.ndarray) -> Cover:
        """A hand of about the face's colour, somewhere before it."""
        hand = self._hands[rng.integers(len(self._hands))]
        if hand not in self._cut_outs:
            self._cut_outs[hand] = self._cut_out(hand)
        (pixels, alpha), colour = self._cut_outs[hand]
        size, extent = face.shape[1::-1], float(np.ptp(xy, axis=0).max())
        step = _CUT_OUT_PIXELS / _CUT_OUT_SIZES / (extent * rng.uniform(0.7, 1.5))
        middle = ((_CUT_OUT_PIXELS - 1) / 2,) * 2
        view = view_around(middle, step, size, rng.normal(0, 0.8), rng.random() < 0.5)
        place = xy.mean(axis=0) + extent * rng.normal((0, 0.2), (0.4, 0.38))
        view[:2, 2] -= view[:2, :2] @ (place - (np.array(size) - 1) / 2)
        gain = skin_colour(face, xy[CHEEKS_AND_NOSE]) / colour * rng.uniform(0.75, 1.15)
        pixels = cv2.transform(cut(pixels, view, size, reflect=False), np.diag(gain.clip(0.2, 3)))
        return Cover(pixels, cut(alpha, view, size, reflect=False))

    def _cut_out(self, hand: Subject) -> tuple[Cover, np.ndarray]:
        pixels, alpha, from_picture = self._pool.patch(hand)
        (x, y, extent, angle, *_), size = hand.framing, (_CUT_OUT_PIXELS,) * 2
        view = view_around((x, y), extent * _CUT_OUT_SIZES / _CUT_OUT_PIXELS, size, angle)
        pixels, xy = cut(pixels, from_picture @ view, size), in_crop(hand.points, view)[:, :2]
        if alpha is None:
            alpha = outline_of(xy, size)
        else:
            alpha = cut(alpha, from_picture @ view, size, reflect=False)
        return Cover(pixels, alpha), skin_colour(pixels, xy)


def glasses(rng: np.random.Generator, face: np.ndarray, xy: np.ndarray) -> Cover:
    """With lenses that are clear, tinted or dark. `xy` are the points in the crop `face`."""
    eyes = np.array([xy[RIGHT_EYE].mean(axis=0), xy[LEFT_EYE].mean(axis=0)])
    down = (xy[51] - eyes.mean(axis=0)) * rng.uniform(0.23, 0.4)
    squareness, width = rng.uniform(0.5, 1), rng.uniform(0.85, 1.12)
    outline = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** squareness
    ahead = 0.25 * (xy[28] - eyes.mean(axis=0)) + rng.normal(0, 0.15) * down
    lenses = [
        eye + ahead + outline @ np.array([(xy[left] - xy[right]) * width, down])
        for eye, (right, left) in zip(eyes, ((36, 39), (42, 45)), strict=True)
    ]
    arms = [(lenses[0][11], xy[0]), (lenses[1][19], xy[16]), (lenses[0][19], lenses[1][11])]
    is_dark = rng.random() < 0.4
    top, bottom = rng.uniform(0, 70 if is_dark else 255) * rng.uniform(0.5, 1, (2, 3))
    pixels, alpha = _shaded(np.array([[top], [bottom]]), face), np.zeros(face.shape[:2], np.uint8)
    opacity = rng.uniform(0.88, 1.05) if is_dark else rng.uniform(0, 0.35)
    for lens in lenses:
        cv2.fillPoly(alpha, [_fixed(lens)], (255 * opacity,), shift=_SUBPIXEL_BITS)
    lines = [_fixed(np.vstack([lens, lens[:1]])) for lens in lenses]
    lines += [_fixed(np.array(arm)) for arm in arms]
    rim, thickness = rng.uniform(0, 1, 3) * 200 * rng.random() ** 3, int(rng.integers(1, 4))
    cv2.polylines(pixels, lines, False, rim.tolist(), thickness + 1, shift=_SUBPIXEL_BITS)
    cv2.polylines(alpha, lines, False, (230,), thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    return Cover(pixels, alpha)


def mask(rng: np.random.Generator, face: np.ndarray, xy: np.ndarray) -> Cover:
    """A medical mask, or one of cloth."""
    outline = np.vstack([xy[_MASK_OUTLINE], xy[rng.integers(28, 31)]])
    outline += (outline - outline.mean(axis=0)) * rng.uniform(0, 0.12, (len(outline), 1))
    alpha = np.zeros(face.shape[:2], np.uint8)
    cv2.fillConvexPoly(alpha, cv2.convexHull(_fixed(outline)), (255,), shift=_SUBPIXEL_BITS)
    colours = np.vstack([(225, 225, 225), (150, 195, 220), (30, 30, 35), rng.uniform(0, 255, 3)])
    folds = rng.uniform(0.75, 1.1, (rng.integers(3, 20), rng.integers(2, 6), 1))
    return Cover(_shaded(folds * colours[rng.integers(4)], face), cv2.blur(alpha, (2, 2)))


def _shaded(colours: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(colours.clip(0, 255).astype(np.uint8), like.shape[1::-1])


def _fixed(points: np.ndarray) -> np.ndarray:
    return (points * 2**_SUBPIXEL_BITS).astype(np.int32)
