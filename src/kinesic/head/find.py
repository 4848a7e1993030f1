"""Finding heads in a whole depth frame."""

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.warp import rescaling, through
from kinesic.head.crop import HEAD_SIZE, finder_input
from kinesic.models.finder_map import finder_size, peaks_of
from kinesic.models.model import Model

LEAST_SCORE = 0.2
_SKIN_TO_CENTRE = 48.0
_NEAREST, _FARTHEST = 250.0, 3500.0


def boxes_of(centres: np.ndarray, camera: Camera) -> np.ndarray:
    return np.column_stack([camera.project(centres), camera.fx * HEAD_SIZE / centres[:, 2]])


def centres_of(boxes: np.ndarray, camera: Camera) -> np.ndarray:
    return camera.rays(boxes[:, :2]) * (camera.fx * HEAD_SIZE / boxes[:, 2:])


class HeadFinder:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.stride, self.focal = (model.card.preprocessing[key] for key in ("stride", "focal"))

    def __call__(self, image: DepthImage) -> np.ndarray:
        """Rows of score and box."""
        camera, (width, height) = image.camera, image.size
        small = round(width * self.focal / camera.fx), round(height * self.focal / camera.fy)
        depth = image.millimetres(small)
        pixels = finder_input(depth, self.focal, finder_size(small[0] + 2, small[1] + 2))
        to_frame = rescaling(width / small[0], height / small[1])
        found = []
        for score, x, y, size in peaks_of(self.model(pixels[None])[0][0], self.stride, LEAST_SCORE):
            z = _depth_of_head(depth, x, y, size, self.focal * HEAD_SIZE / size)
            if _NEAREST < z < _FARTHEST:
                found.append(
                    (score, *through(to_frame, np.array([x, y])), camera.fx * HEAD_SIZE / z)
                )
        return np.reshape(found, (-1, 4))


def _depth_of_head(depth: np.ndarray, x: float, y: float, size: float, guess: float) -> float:
    """The commonest reading around the mark that suits the head's size, and so is not a hand's."""
    reach = 0.3 * size
    rows = slice(max(round(y - reach), 0), max(round(y + reach) + 1, 0))
    readings = depth[rows, max(round(x - reach), 0) : max(round(x + reach) + 1, 0)].ravel()
    readings = readings[:: 1 + len(readings) // 150]
    centres = readings[readings > 0] + _SKIN_TO_CENTRE
    if len(centres) < 3:
        return 0.0
    alike = np.abs(centres[:, None] - centres) < 35
    misfit = np.log(centres / guess) / 0.09
    best = np.argmax(np.log(alike.sum(axis=1)) - misfit**2 / 2)
    return float(np.median(centres[alike[best]])) if abs(misfit[best]) < 5 else 0.0
