"""The noise and dropouts of structured-light and time-of-flight depth cameras."""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.synth.raster import kernel
from kinesic.synth.scene import Material, Scene

SENSOR_KINDS = ("structured-light", "time-of-flight")
_HAIR, _CLOTH, _GLASS = int(Material.HAIR), int(Material.CLOTH), int(Material.GLASS)
_TILE = 512
_MIN_RANGE_MM, _MAX_RANGE_MM = 100, 9000
_EDGE_RATIO = 0.035
"""Neighbouring pixels whose depths differ by this fraction lie on different surfaces."""


class Sensor(NamedTuple):
    """A noise model. The default is perfect. Lengths are millimetres, at a distance of 1 m."""

    noise_power: float = 1.0
    """Noise grows with this power of the distance."""
    white_noise: float = 0.0
    """The standard deviation of each pixel's own noise."""
    smooth_noise: float = 0.0
    """That of the noise that neighbouring pixels share."""
    disparity_step: float = 0.0
    """The gap between the depths that triangulation can tell apart."""
    rounding: float = 1.0
    """A quantisation step that is the same at every distance."""
    baseline: float = 0.0
    """The distance to the projector, which casts shadows."""
    edge_jitter: float = 0.0
    """How far sideways a pixel may take its reading."""
    blur: float = 0.0
    """The weight of each of a pixel's four neighbours."""
    max_slope: float = 1e6
    """Surfaces with more slope than about this give no reading."""
    hair_holes: float = 0.0
    holes: float = 0.0
    """The share of pixels without a reading: on hair, and on everything else."""
    flying_pixels: float = 0.0
    """The share of edge pixels that land between the near and the far surface."""
    speckle: float = 0.0
    """The share of empty pixels that get a wild reading."""
    roughness: float = 0.0
    """The roughness of cloth and hair."""

    @classmethod
    def random(cls, rng: np.random.Generator, kind: str | None = None) -> "Sensor":
        """A random sensor of one of `SENSOR_KINDS`, or of either."""
        kind = kind or SENSOR_KINDS[rng.random() < 0.4]
        draws = iter(rng.random(16).tolist())

        def between(low: float, high: float) -> float:
            return max(low + (high - low) * next(draws), 0.0)

        shared = {
            "hair_holes": between(-0.4, 0.6),
            "holes": between(-0.04, 0.03),
            "roughness": between(0, 4),
            "rounding": 1 + between(-20, 8),
        }
        if kind == "structured-light":
            return cls(
                noise_power=between(1.5, 2),
                white_noise=between(0, 0.9),
                smooth_noise=between(0.3, 2.2),
                disparity_step=between(0, 4),
                baseline=between(-15, 85) * (-1 if next(draws) < 0.5 else 1),
                edge_jitter=between(0.3, 2.8),
                blur=between(0.2, 1),
                max_slope=between(1.6, 7),
                **shared,
            )
        return cls(
            white_noise=between(0.5, 3.5),
            smooth_noise=between(0, 1.3),
            edge_jitter=between(0, 1),
            blur=between(0, 1),
            max_slope=between(3, 30),
            flying_pixels=between(-0.2, 1),
            speckle=between(-0.6, 0.35),
            **shared,
        )

    def measure(
        self, rng: np.random.Generator, depth: np.ndarray, material: np.ndarray, focal: float
    ) -> np.ndarray:
        """Add noise to a render (height, width). Returns uint16 millimetres, 0 for no reading."""
        shifts = rng.integers(0, _TILE, (8, 2))
        # With floats in every field, one compiled kernel serves all sensors.
        settings = Sensor(*map(float, self))
        return _measure(depth, material, float(focal), settings, _noise_tables(), shifts)


def capture_depth(
    rng: np.random.Generator, scene: Scene, camera: Camera, sensor: Sensor
) -> DepthImage:
    """Render a scene through this lens, with its distortion, and add the sensor's noise."""
    if any(camera.distortion):
        pinhole, columns, rows = _undistorted(camera)
        depth, material = (
            cv2.remap(layer, columns, rows, cv2.INTER_NEAREST) for layer in scene.render(pinhole)
        )
    else:
        depth, material = scene.render(camera)
    return DepthImage(sensor.measure(rng, depth, material, camera.fx), camera)


@functools.lru_cache(4)
def _undistorted(camera: Camera) -> tuple[Camera, np.ndarray, np.ndarray]:
    """A finer pinhole camera that sees as much, and where each pixel of `camera` lies in it."""
    assert camera.size is not None
    pixels = np.indices(camera.size).T.reshape(-1, 2)
    focal = 1.5 * camera.fx
    coordinates = camera.rays(pixels)[:, :2].clip(-2, 2) * focal
    coordinates = coordinates.reshape(*camera.size[::-1], 2).astype(np.float32)
    corner = coordinates.min(axis=(0, 1))
    width, height = (np.ptp(coordinates, axis=(0, 1)) + 2).astype(int).tolist()
    columns, rows = np.moveaxis(coordinates - corner, -1, 0).copy()
    return Camera(focal, focal, -corner[0], -corner[1], size=(width, height)), columns, rows


@functools.cache
def _noise_tables() -> np.ndarray:
    """Normal noise that tiles: white, and smooth at three scales."""
    white = np.random.default_rng(0).standard_normal((4, _TILE, _TILE), np.float32)
    for table, spread in zip(white[1:], (0.9, 1.8, 4.0), strict=True):
        table[:] = cv2.GaussianBlur(np.pad(table, 16, "wrap"), (0, 0), spread)[16:-16, 16:-16]
        table /= table.std()
    return white


@kernel
def _measure(
    clean: np.ndarray,
    material: np.ndarray,
    focal: float,
    sensor: Sensor,
    tables: np.ndarray,
    shifts: np.ndarray,
) -> np.ndarray:
    height, width = clean.shape
    is_lit = _lit_pixels(clean, focal * sensor.baseline)
    out = np.zeros((height, width), np.uint16)
    fine = 1 if focal < 450 else 2

    def noise(table: int, stream: int, v: int, u: int) -> float:
        return tables[table, (v + shifts[stream, 0]) % _TILE, (u + shifts[stream, 1]) % _TILE]

    def quantile(share: float) -> float:
        """The approximate quantile of the standard normal distribution."""
        return np.log(share / (1 - share)) / 1.7 if 0 < share < 1 else (-9.0 if share <= 0 else 9.0)

    hair_limit, hole_limit = quantile(sensor.hair_holes), quantile(sensor.holes)
    flying_limit, speckle_limit = quantile(sensor.flying_pixels), quantile(sensor.speckle)
    jitter, blur, step = sensor.edge_jitter * (focal / 1000), sensor.blur, sensor.disparity_step
    for row in range(height):
        for column in range(width):
            u = min(max(int(column + 0.5 + jitter * noise(fine, 0, row, column)), 0), width - 1)
            v = min(max(int(row + 0.5 + jitter * noise(fine, 1, row, column)), 0), height - 1)
            z, surface = clean[v, u], material[v, u]
            white, chance = noise(0, 2, row, column), noise(0, 3, row, column)
            if z == 0:
                if chance + 0.5 * noise(3, 4, row, column) < speckle_limit:
                    out[row, column] = np.uint16(max(1100 + 350 * white, 450))
                continue
            patch = noise(fine + 1, 4, row, column)
            limit = hair_limit if surface == _HAIR else (0.6 if surface == _GLASS else hole_limit)
            if not is_lit[v, u] or 0.95 * patch + 0.3 * chance < limit:
                continue
            total, count, gap, rise = z, 1.0, 0.0, 0.0
            for near in (
                clean[v, max(u - 1, 0)],
                clean[v, min(u + 1, width - 1)],
                clean[max(v - 1, 0), u],
                clean[min(v + 1, height - 1), u],
            ):
                if near > 0 and abs(near - z) < _EDGE_RATIO * z:
                    total, count = total + blur * near, count + blur
                    rise = max(rise, abs(near - z))
                elif near > 0:
                    gap = near - z
            slope = rise * focal / z
            if slope > sensor.max_slope * (1 + 0.3 * patch):
                continue
            z = total / count
            if gap != 0 and chance < flying_limit:
                z += gap * min(abs(white) * 0.45, 1.0)
            metres = z / 1000
            scale = metres * (1 + (sensor.noise_power - 1) * (metres - 1))
            scale *= 1 + 0.15 * min(slope, 6.0)
            if surface == _HAIR:
                scale *= 1.2 + 3 * sensor.hair_holes
            if surface in (_HAIR, _CLOTH):
                z += sensor.roughness * noise(3, 5, row, column)
            smooth = noise(fine, 6, row, column)
            z += scale * (sensor.white_noise * white + sensor.smooth_noise * smooth)
            if step > 0.2:
                z = 1e6 / step / max(np.rint(1e6 / step / z), 1.0)
            if _MIN_RANGE_MM < z < _MAX_RANGE_MM:
                out[row, column] = np.uint16(np.rint(z / sensor.rounding) * sensor.rounding + 0.5)
    return out


@kernel
def _lit_pixels(depth: np.ndarray, parallax: float) -> np.ndarray:
    """Which pixels a projector beside the camera reaches."""
    is_lit = np.ones(depth.shape, np.bool_)
    width = depth.shape[1]
    for v in range(depth.shape[0] if parallax else 0):
        horizon = -1e9
        for along in range(width):
            u = along if parallax > 0 else width - 1 - along
            if depth[v, u] > 0:
                position = along + abs(parallax) / depth[v, u]
                is_lit[v, u] = position > horizon - 0.3
                horizon = max(horizon, position)
    return is_lit
