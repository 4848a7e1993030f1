"""Running a landmark network on a crop that frames its subject, and follows it through time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from kinesic.core.brighten import brightened
from kinesic.core.picture import Picture
from kinesic.core.warp import Size, transform_points, view_around
from kinesic.models.card import log_odds, sigmoid
from kinesic.models.model import Model
from kinesic.models.runner import Outputs

_BLOCKS = (32, 32)
_STILL_GREY_LEVELS = 14
"""A crop whose blocks all differ by less from the last answered one gets that one's answer."""
_HOLD_MISFIT = 0.45
_SHIFT_SIZES, _SCALE_RATIO, _TURN_RADIANS = 0.3, 1.4, 0.9
"""Each of these is a misfit of 1."""
LEAST_PRESENCE_TO_CROP_AGAIN = 0.05
_MOST_CROPS = 3
_SIDE_TURN_RADIANS, _AGREEMENT_SIZES = 0.25, 0.15


class Framing(NamedTuple):
    """Where a hand or a face is, in pixels."""

    x: float
    y: float
    size: float
    angle: float = 0.0
    """Radians by which it is turned clockwise."""
    flip: bool = False
    """The network sees its mirror image."""
    least_size: float = 0.0
    """No crop that follows from this one is closer, however small the points' box is."""

    @classmethod
    def around(cls, xy: np.ndarray, angle: float, flip: bool = False) -> "Framing":
        """The box around (points, 2) that is turned by this angle."""
        cos, sin = math.cos(angle), math.sin(angle)
        upright = xy @ ((cos, -sin), (sin, cos))
        (left, top), (right, bottom) = upright.min(axis=0).tolist(), upright.max(axis=0).tolist()
        x, y, size = (left + right) / 2, (top + bottom) / 2, max(right - left, bottom - top, 1.0)
        return cls(cos * x - sin * y, sin * x + cos * y, size, angle, flip)

    def misfit(self, other: "Framing") -> float:
        return max(
            math.hypot(self.x - other.x, self.y - other.y) / other.size / _SHIFT_SIZES,
            abs(math.log(self.size / other.size, _SCALE_RATIO)),
            abs(math.remainder(self.angle - other.angle, math.tau)) / _TURN_RADIANS,
        )


@dataclass(frozen=True)
class LandmarkCrop:
    pixels: int
    span: float
    """The side of the crop, in sizes of its subject."""

    @property
    def size(self) -> Size:
        return self.pixels, self.pixels

    def step(self, framing: Framing) -> float:
        """The width of a crop's pixel in the picture's."""
        return framing.size * self.span / self.pixels

    def view(self, framing: Framing) -> np.ndarray:
        return view_around(framing[:2], self.step(framing), self.size, framing.angle, framing.flip)


class Landmarks(NamedTuple):
    """The network's answer for one crop."""

    points: np.ndarray
    """(points, 3): x, y and relative depth, in the picture's pixels."""
    presence: float
    outputs: Outputs
    """All that the network gave, without the batch's axis."""
    framing: Framing
    """Of the crop."""
    fitted: Framing
    """Of the points."""
    blocks: np.ndarray
    """A small copy of the crop."""

    @property
    def ideal(self) -> Framing:
        """The crop that would suit these points."""
        least = self.framing.least_size
        return self.fitted._replace(size=max(self.fitted.size, least), least_size=least)

    def next_framing(self, hold_misfit: float = _HOLD_MISFIT) -> Framing:
        """Hold the crop while it fits, so that a still subject gives the same pixels."""
        return self.framing if self.framing.misfit(self.ideal) < hold_misfit else self.ideal


class LandmarkReader:
    """The model gives `points` as (batch, points, 3), `confidence` for each, and `presence`."""

    def __init__(self, model: Model, framing_of: Callable[[np.ndarray, Framing], Framing]) -> None:
        """`framing_of(xy, framing)` frames the points that were found in a crop of `framing`."""
        self.model, self.framing_of = model, framing_of
        self.crop = LandmarkCrop(**model.card.preprocessing)
        self._calibration = model.card.calibration.get("points", (1.0, 0.0))

    def confidence(self, found: Landmarks) -> np.ndarray:
        slope, intercept = self._calibration
        return sigmoid(slope * log_odds(found.outputs["confidence"]) + intercept)

    def settle(
        self,
        image: Picture,
        framings: Sequence[Framing],
        earlier: Sequence[Landmarks] = (),
        most_misfit: float = 1.0,
    ) -> list[Landmarks]:
        """Read each framing, and crop again around whatever is found far off it."""
        found = self.read(image, framings, earlier)
        for _ in range(_MOST_CROPS - 1):
            off = [
                index
                for index, own in enumerate(found)
                if own.presence > LEAST_PRESENCE_TO_CROP_AGAIN
                and own.framing.misfit(own.ideal) > most_misfit
            ]
            if not off:
                break
            again = self.read(image, [found[index].ideal for index in off])
            for index, better in zip(off, again, strict=True):
                found[index] = better
        return found

    def averaged(self, image: Picture, found: Landmarks) -> Landmarks:
        """With the mean of its points and those in two more crops, turned to either side."""
        ideal = found.ideal
        turned = [ideal._replace(angle=ideal.angle + way * _SIDE_TURN_RADIANS) for way in (-1, 1)]
        points = np.array([own.points for own in (found, *self.read(image, turned))])
        # A crop that takes one finger for another must not drag the mean.
        apart = np.linalg.norm(points - np.median(points, axis=0), axis=-1, keepdims=True)
        weights = 1 / (1 + (apart / (_AGREEMENT_SIZES * ideal.size)) ** 2)
        return found._replace(points=(weights * points).sum(axis=0) / weights.sum(axis=0))

    def read(
        self, image: Picture, framings: Sequence[Framing], earlier: Sequence[Landmarks] = ()
    ) -> list[Landmarks]:
        """One of the `earlier` answers stands in for a crop in which nothing has moved."""
        found: dict[int, Landmarks] = {}
        fresh = []
        for index, framing in enumerate(framings):
            view = self.crop.view(framing)
            pixels = brightened(image.crop(view, self.crop.size)[None])[0]
            blocks = cv2.resize(pixels, _BLOCKS, interpolation=cv2.INTER_AREA)
            for old in earlier:
                if old.framing == framing and _is_still(blocks, old.blocks):
                    found[index] = old
                    break
            else:
                fresh.append((index, view, pixels, blocks))
        batch = self.model(np.stack([pixels for _, _, pixels, _ in fresh])) if fresh else {}
        for row, (index, view, _, blocks) in enumerate(fresh):
            outputs, framing = {name: own[row] for name, own in batch.items()}, framings[index]
            points = outputs["points"] * self.crop.step(framing)
            points[:, :2] = transform_points(view, outputs["points"][:, :2])
            fitted = self.framing_of(points[:, :2], framing)
            presence = float(outputs["presence"])
            found[index] = Landmarks(points, presence, outputs, framing, fitted, blocks)
        return [found[index] for index in range(len(framings))]


def _is_still(blocks: np.ndarray, earlier: np.ndarray) -> bool:
    return cv2.norm(blocks, earlier, cv2.NORM_INF) < _STILL_GREY_LEVELS
