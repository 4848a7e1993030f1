"""Finding faces in a whole colour or infrared picture. `face_box` says what a box is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kinesic.core.brighten import brightened
from kinesic.core.picture import Picture
from kinesic.core.warp import transform_points, view_around
from kinesic.models.finder_map import finder_size, peaks_of
from kinesic.models.model import Model
from kinesic.tracking.estimator import Detections, box_change

LEAST_SCORE = 0.25
_FINE_AREA = 340 * 190
"""Shows a face of a twenty-fifth of the frame's height with a side of 8 pixels."""
_LONGEST_SIDE = 1024
_FINEST_STEP = 0.5
_COARSER = 4
_SAME_FACE = 0.55
"""As `box_change` counts."""


class FaceFinder:
    def __init__(
        self, model: Model, least_score_at: Callable[[np.ndarray], Any] = np.zeros_like
    ) -> None:
        """`least_score_at` gives what finds of these sides need, before they can swallow others."""
        self.model, self.least_score_at = model, least_score_at
        self.stride = model.card.preprocessing["stride"]
        self.smallest, self.largest = model.card.preprocessing["face_pixels"]

    def __call__(
        self,
        picture: Picture,
        least_score: float = LEAST_SCORE,
        smallest_pixels: float | None = None,
        quarter_turns: int = 0,
    ) -> Detections:
        """Faces up to one that fills the picture, the surest first.

        `smallest_pixels` is the side of the smallest face to look for, if the default is too
        large. The time grows with the picture's area over its square.
        """
        width, height = picture.size
        step = max((width * height / _FINE_AREA) ** 0.5, max(width, height) / _LONGEST_SIDE)
        if smallest_pixels:
            step = min(step, smallest_pixels / (1.2 * self.smallest))
        step = max(step, _FINEST_STEP)
        across, down = np.divide((height, width) if quarter_turns % 2 else (width, height), step)
        size, angle = finder_size(across, down), quarter_turns * np.pi / 2
        view = view_around(((width - 1) / 2, (height - 1) / 2), step, size, angle)
        (pixels,) = brightened(picture.crop(view, size)[None])
        found = [self._detect(pixels, view, least_score, 0.7 * self.smallest)]
        while min(across, down) > 0.8 * self.largest:
            across, down = across / _COARSER, down / _COARSER
            centre, size = (np.array(size) - 1) / 2, finder_size(across, down)
            shrink = view_around(centre, _COARSER, size)
            pixels, view = Picture.from_rgb(pixels).crop(shrink, size), view @ shrink
            found.append(self._detect(pixels, view, least_score, 0.5 * self.largest / _COARSER))
        return _merged(Detections(*map(np.concatenate, zip(*found, strict=True))))

    def _detect(
        self, pixels: np.ndarray, view: np.ndarray, least_score: float, least_pixels: float
    ) -> Detections:
        peaks = peaks_of(self.model(pixels[None])["map"][0], self.stride, least_score)
        sides = peaks.sizes * np.hypot(*view[:2, 0])
        boxes = np.column_stack([transform_points(view, peaks.xy), sides])
        kept = (peaks.sizes > least_pixels) & (peaks.scores >= self.least_score_at(sides))
        return Detections(peaks.scores[kept], boxes[kept])


def _merged(found: Detections) -> Detections:
    """Without the finds that repeat a surer one, or lie inside it."""
    kept: list[int] = []
    for at in np.argsort(-found.scores, kind="stable").tolist():
        box, surer = found.boxes[at], found.boxes[kept]
        reach = np.abs(surer[:, :2] - box[:2]).max(axis=1) + box[2] / 2
        if not ((box_change(surer, box) < _SAME_FACE) | (reach < surer[:, 2] / 2)).any():
            kept.append(at)
    return Detections(found.scores[kept], found.boxes[kept])
