"""Finding heads in a whole depth frame."""

from typing import Protocol

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.warp import inside, rescaling, transform_points, view_around
from kinesic.head.crop import HEAD_SIZE, finder_input
from kinesic.models.finder_map import finder_size, peaks_of
from kinesic.models.model import Model
from kinesic.tracking.estimator import Detections

LEAST_SCORE = 0.2
_SKIN_TO_CENTRE_MM = 48.0
NEAREST_MM, _FARTHEST_MM = 250.0, 3500.0
_MOST_STARTS, _START_SPACING_MM = 6, 60.0
_SAMPLE_GRID = np.mgrid[-0.4:0.4:14j, -0.4:0.4:14j].reshape(2, -1).T
"""Where other starts are looked for, in sizes of the box."""
_LEAST_SURFACE_SAMPLES, _SAME_SURFACE_MM = 6, 35
_SIZE_SIGMA, _MOST_SIGMAS = 0.09, 5
"""How far the logarithm of a head's distance strays from what its apparent size says."""


def boxes_of(centres: np.ndarray, camera: Camera) -> np.ndarray:
    return np.column_stack([camera.project(centres), camera.fx * HEAD_SIZE / centres[:, 2]])


def centres_of(boxes: np.ndarray, camera: Camera) -> np.ndarray:
    return camera.rays(boxes[:, :2]) * (camera.fx * HEAD_SIZE / boxes[:, 2:])


class Finder(Protocol):
    model: Model

    def __call__(self, image: DepthImage, quarter_turns: int = 0) -> Detections: ...


class HeadFinder:
    def __init__(self, model: Model) -> None:
        self.model = model

    def __call__(self, image: DepthImage, quarter_turns: int = 0) -> Detections:
        stride, focal = (self.model.card.preprocessing[key] for key in ("stride", "focal"))
        camera, (width, height) = image.camera, image.size
        small = round(width * focal / camera.fx), round(height * focal / camera.fy)
        depth = np.rot90(image.millimetres(small), quarter_turns)
        upright = depth.shape[1], depth.shape[0]
        pixels = finder_input(depth, focal, finder_size(upright[0] + 2, upright[1] + 2))
        turn = view_around((np.array(small) - 1) / 2, 1, upright, quarter_turns * np.pi / 2)
        to_frame = rescaling(width / small[0], height / small[1]) @ turn
        scores, boxes = [], []
        peaks = peaks_of(self.model(pixels[None])["map"][0], stride, LEAST_SCORE)
        for score, (x, y), size in zip(*peaks, strict=True):
            z = _depth_of_head(depth, x, y, size, focal * HEAD_SIZE / size)
            if NEAREST_MM < z < _FARTHEST_MM:
                scores.append(score)
                boxes.append(
                    (*transform_points(to_frame, np.array([x, y])), camera.fx * HEAD_SIZE / z)
                )
        return Detections(np.array(scores), np.reshape(boxes, (-1, 3)))


def other_starts(image: DepthImage, box: np.ndarray) -> np.ndarray:
    """Boxes just behind each surface that lies around a candidate, the commonest surfaces first."""
    camera, (x, y, size) = image.camera, box
    pixels = np.round((x, y) + size * _SAMPLE_GRID).astype(int)
    pixels = pixels[inside(pixels, image.size)]
    depth = image.values[pixels[:, 1], pixels[:, 0]] * image.unit + _SKIN_TO_CENTRE_MM
    plausible = np.abs(np.log(depth * size / (camera.fx * HEAD_SIZE))) < 0.5
    points = camera.rays(pixels[plausible]) * depth[plausible, None]
    alike = np.linalg.norm((points[:, None] - points) * (1, 1, 2.2), axis=-1) < _START_SPACING_MM
    starts: list[np.ndarray] = []
    while len(starts) < _MOST_STARTS and alike.sum(axis=1).max(initial=0) >= _LEAST_SURFACE_SAMPLES:
        members = alike[alike.sum(axis=1).argmax()].copy()
        starts.append(points[members].mean(axis=0))
        alike[:, members] = False
    return boxes_of(np.reshape(starts, (-1, 3)), camera)


def _depth_of_head(depth: np.ndarray, x: float, y: float, size: float, guess: float) -> float:
    """The commonest reading around the mark that suits the head's size, and so is not a hand's."""
    reach = 0.3 * size
    rows = slice(max(round(y - reach), 0), max(round(y + reach) + 1, 0))
    readings = depth[rows, max(round(x - reach), 0) : max(round(x + reach) + 1, 0)].ravel()
    readings = readings[:: 1 + len(readings) // 150]
    centres = readings[readings > 0] + _SKIN_TO_CENTRE_MM
    if len(centres) < 3:
        return 0.0
    alike = np.abs(centres[:, None] - centres) < _SAME_SURFACE_MM
    misfit = np.log(centres / guess) / _SIZE_SIGMA
    best = np.argmax(np.log(alike.sum(axis=1)) - misfit**2 / 2)
    return float(np.median(centres[alike[best]])) if abs(misfit[best]) < _MOST_SIGMAS else 0.0
