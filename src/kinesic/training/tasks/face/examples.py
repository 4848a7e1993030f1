"""Crops for the face network: covered, cut off, dark and grey, with labels that stay true."""

import math

import cv2
import numpy as np

from kinesic.core.brighten import brightened
from kinesic.core.face import EXPRESSION, INNER_LIPS, LEFT_EYE, RIGHT_EYE
from kinesic.parts.face.framing import SEARCH_ZOOM, to_picture_axes
from kinesic.parts.face.reader import MIRRORED_AXES, MIRRORED_POINTS, MIRRORED_SIGNALS
from kinesic.parts.landmarks import Framing, LandmarkCrop
from kinesic.synth.photo import blended, recoloured
from kinesic.training.engine.task import Example
from kinesic.training.tasks.face import covers
from kinesic.training.tasks.hands.occlusion import half_plane, object_mask
from kinesic.training.tasks.parts.augment import cut, in_crop, jittered, spoilt
from kinesic.training.tasks.parts.pool import Subject, SubjectPool

# How often each change is made.
_SEARCHED, _NOT_UPRIGHT, _NOBODY, _SPOILT, _INFRARED = 0.22, 0.02, 0.02, 0.5, 0.1
_HAND, _GLASSES, _MASK, _OBJECT, _TIGHT_PICTURE, _CUT_OFF = 0.2, 0.1, 0.035, 0.06, 0.1, 0.05
_LEAST_UPSET_RADIANS = 1.4
_TIGHT_SIZES = 1.6
"""A picture that is narrower than this is not reflected, which would show more faces."""
_LEAST_SHOWN = 0.2
_NO_ROTATION = np.full((3, 3), np.nan)
_NO_SIGNALS = np.full(len(EXPRESSION.labels), np.nan)


class FaceExamples:
    def __init__(
        self, pool: SubjectPool, hands: covers.HandCovers | None, crop: LandmarkCrop
    ) -> None:
        self.pool, self.hands, self.crop = pool, hands, crop

    def checking(self, rng: np.random.Generator) -> Example:
        source, subject = self.pool.draw(rng, held_out=True)
        example, shown = self._plain(
            source, subject, jittered(rng, subject.framing, 0.03, 0.04, 0.1)
        )
        return _finished(example, shown)

    def training(self, rng: np.random.Generator) -> Example:
        source, subject = self.pool.draw(rng)
        framing = _framing(rng, subject)
        if is_upset := rng.random() < _NOT_UPRIGHT:
            turn = rng.uniform(_LEAST_UPSET_RADIANS, math.tau - _LEAST_UPSET_RADIANS)
            framing = framing._replace(angle=subject.framing.angle + turn)
        example, shown = self._plain(source, subject, framing)
        pixels, xy = example["pixels"], example["points"][:, :2]
        if np.isfinite(xy[0, 0]):
            for cover in self._covers(rng, pixels, xy, float(example["size"])):
                pixels = blended(cover.pixels, pixels, cover.alpha)
                columns, rows = xy.clip(0, len(pixels) - 1).astype(int).T
                shown &= cover.alpha[rows, columns] < 200
            if shown[17:].mean() < _LEAST_SHOWN:
                example["present"][...] = np.nan
        if is_nobody := rng.random() < _NOBODY:
            pixels = self.pool.background(rng, self.crop.pixels)
        if is_upset or is_nobody:
            example["present"][...] = 0
            for name in ("points", "rotation", "signals"):
                example[name][...] = np.nan
        if rng.random() < _TIGHT_PICTURE:
            pixels = _cut_tight(rng, pixels, float(example["size"]))
        if rng.random() < _INFRARED:
            pixels = _infrared(rng, pixels)
        pixels = spoilt(rng, pixels) if rng.random() < _SPOILT else recoloured(rng, pixels)
        return _finished(example | {"pixels": pixels}, shown)

    def _plain(self, source: int, subject: Subject, framing: Framing) -> tuple[Example, np.ndarray]:
        """Also which of the points are uncovered."""
        pixels, _, from_picture = self.pool.patch(subject)
        view, fields = self.crop.view(framing), subject.fields
        reflect = len(pixels) > _TIGHT_SIZES * subject.framing.size * from_picture[0, 0]
        points, shown = in_crop(subject.points, view), np.ones(len(subject.points), bool)
        shown[fields.get("covered", [])] = False
        rotation = to_picture_axes(framing).T @ fields.get("rotation", _NO_ROTATION)
        signals = np.array(fields.get("signals", _NO_SIGNALS), np.float32)
        if framing.flip:
            points, shown = points[MIRRORED_POINTS], shown[MIRRORED_POINTS]
            rotation, signals = rotation * MIRRORED_AXES, signals[MIRRORED_SIGNALS]
        example = {
            "pixels": cut(pixels, from_picture @ view, self.crop.size, reflect),
            "points": points,
            "rotation": rotation.astype(np.float32),
            "signals": signals,
            "present": np.array(subject.present, np.float32),
            "size": np.array(subject.framing.size / self.crop.step(framing), np.float32),
            "source": np.array(source),
        }
        return example, shown

    def _covers(
        self, rng: np.random.Generator, face: np.ndarray, xy: np.ndarray, extent: float
    ) -> list[covers.Cover]:
        """From the nearest to the face outwards."""
        put, size = [], self.crop.size
        mask, glasses, hand, thing, cut_off = rng.random(5).tolist()
        if mask < _MASK:
            put.append(covers.mask(rng, face, xy))
        if glasses < _GLASSES:
            put.append(covers.glasses(rng, face, xy))
        if self.hands:
            count = (hand < _HAND) + (hand < _HAND / 6)
            put += [self.hands.before(rng, face, xy) for _ in range(count)]
        if thing < _OBJECT:
            texture = self.pool.background(rng, len(face))
            put.append(covers.Cover(texture, object_mask(rng, xy, extent, size)))
        if cut_off < _CUT_OFF:
            angle = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.2)
            normal = np.array([math.cos(angle), math.sin(angle)])
            offset = (xy @ normal).max() - extent * rng.uniform(-0.1, 0.4)
            put.append(covers.Cover(np.zeros_like(face), half_plane(normal, offset, size)))
        return put


def _finished(example: Example, shown: np.ndarray) -> Example:
    """Add `uncovered`: whether at least one eye is seen, and whether the mouth is."""
    shows_an_eye = max(shown[RIGHT_EYE].mean(), shown[LEFT_EYE].mean()) > 0.5
    uncovered = np.array([shows_an_eye, shown[INNER_LIPS].mean() > 0.3], np.float32)
    if np.isnan(example["points"][0, 0]):
        uncovered[:] = np.nan
    elif not shows_an_eye:
        example["signals"][:2] = 0  # Dark glasses must not pass for closed eyes.
    return example | {"pixels": brightened(example["pixels"][None])[0], "uncovered": uncovered}


def _framing(rng: np.random.Generator, subject: Subject) -> Framing:
    """As when the face is followed from the last frame, or searched for."""
    framing = subject.framing._replace(flip=bool(rng.random() < 0.5))
    if np.isnan(subject.points[0, 0]):
        return jittered(rng, framing, 0.07, 0.12, 0.15)
    if rng.random() >= _SEARCHED:
        return jittered(rng, framing, 0.04, 0.055, 0.13)
    framing = jittered(rng, framing, 0.14, 0.18, 0.4)
    return framing._replace(size=SEARCH_ZOOM * framing.size)


def _infrared(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """Under a lamp beside the lens, skin and lips are pale and the surroundings are dark."""
    grey = cv2.transform(pixels, np.array([[1.1, rng.uniform(-0.3, 0.1), 0.0]]))
    curve = 255 * np.linspace(0, 1, 256) ** rng.uniform(0.5, 1.1)
    lamp = rng.uniform(0.1, 1) * rng.uniform(0.7, 1, (5, 5))
    lamp[1:4, 1:4] = rng.uniform(0.8, 1, (3, 3))
    light = cv2.resize((lamp * 255).astype(np.uint8), grey.shape[::-1])
    grey = cv2.multiply(cv2.LUT(grey, curve.astype(np.uint8)), light, scale=1 / 255)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def _cut_tight(rng: np.random.Generator, pixels: np.ndarray, extent: float) -> np.ndarray:
    """Black all around, as where a face fills its picture."""
    middle = len(pixels) / 2 + extent * rng.normal((0, -0.08), 0.04)
    box = middle.tolist(), (extent * rng.uniform(1.05, 1.5),) * 2, rng.normal(0, 10)
    inside = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillConvexPoly(inside, cv2.boxPoints(box).astype(np.int32), (255,))
    return cv2.copyTo(pixels, inside)
