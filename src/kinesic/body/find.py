"""Finding people in a whole frame."""

import numpy as np

from kinesic.body.crop import below
from kinesic.core.brighten import brightened
from kinesic.core.picture import Picture
from kinesic.core.warp import transform_points, view_around
from kinesic.models.finder_map import finder_size, peaks_of
from kinesic.models.model import Model
from kinesic.tracking.estimator import Detections

LEAST_SCORE = 0.28
_FINE_AREA = 340 * 190
"""Shows a standing person of a fifth of the frame's height with shoulders 8 pixels apart."""
_COARSER = 4
_LONGEST_SIDE = 1024


class PersonFinder:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.stride = model.card.preprocessing["stride"]
        self.above_neck = model.card.preprocessing["above_neck"]
        self.smallest, self.largest = model.card.preprocessing["shoulder_pixels"]

    def __call__(self, picture: Picture, quarter_turns: int = 0) -> Detections:
        """From one pass for far people and one for close-ups."""
        width, height = picture.size
        step = max((width * height / _FINE_AREA) ** 0.5, max(width, height) / _LONGEST_SIDE)
        across, down = (height, width) if quarter_turns % 2 else (width, height)
        size, angle = finder_size(across / step, down / step), quarter_turns * np.pi / 2
        view = view_around(((width - 1) / 2, (height - 1) / 2), step, size, angle)
        (fine,) = brightened(picture.crop(view, size)[None])
        far = self._detect(fine, view, 0.8 * self.smallest)

        coarse_size = finder_size(size[0] / _COARSER, size[1] / _COARSER)
        shrink = view_around((np.array(size) - 1) / 2, _COARSER, coarse_size)
        coarse = Picture.from_rgb(fine).crop(shrink, coarse_size)
        near = self._detect(coarse, view @ shrink, 0.5 * self.largest / _COARSER)
        return Detections(*map(np.concatenate, zip(far, near, strict=True)))

    def _detect(self, pixels: np.ndarray, view: np.ndarray, least_pixels: float) -> Detections:
        peaks = peaks_of(self.model(pixels[None])["map"][0], self.stride, LEAST_SCORE)
        necks = below(peaks.xy, self.above_neck * peaks.sizes, 0)
        widths = peaks.sizes * np.hypot(*view[:2, 0])
        boxes = np.column_stack([transform_points(view, necks), widths])
        large_enough = peaks.sizes > least_pixels
        return Detections(peaks.scores[large_enough], boxes[large_enough])
