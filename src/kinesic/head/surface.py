"""The surface of one person's head, gathered from many frames, and fitting a frame to it.

The surface is a map of distances from a point inside the skull, over longitude and latitude.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from kinesic.core.depth import DepthImage

_CENTRE_MM = np.array([0.0, -20.0, 50.0])
_ROWS, _COLUMNS = 90, 180
_REACH_MM = 175.0
_POINT_SPACING_MM = 3.0
_LEAST_POINTS = 150
_MOST_STEPS = 6
_OUTLIER_MM = 6.0
"""The distance from the surface at which a point is taken for a hand, hair or an expression."""
_STIFFNESS = np.array([40.0**2] * 3 + [1.0] * 3) * 0.5
"""Holds the fit to the network's pose in the directions that the surface leaves free."""


def points_of_head(image: DepthImage, pose: np.ndarray) -> np.ndarray:
    """Readings on the rigid part of the head that has this 4x4 pose, in the camera's frame."""
    camera, middle = image.camera, pose[:3, :3] @ _CENTRE_MM + pose[:3, 3]
    per_millimetre = camera.fx / max(middle[2], 100)
    step, reach = max(int(_POINT_SPACING_MM * per_millimetre + 0.5), 1), _REACH_MM * per_millimetre
    left, top = (camera.project(middle) - reach).clip(0).astype(int)
    right, bottom = (camera.project(middle) + reach).clip(0).astype(int)
    window = image.values[top:bottom:step, left:right:step] * np.float32(image.unit)
    rows, columns = np.nonzero(np.abs(window - middle[2]) < _REACH_MM)
    pixels = np.column_stack([left + step * columns, top + step * rows])
    points = camera.rays(pixels) * window[rows, columns, None]
    head_points = (points - pose[:3, 3]) @ pose[:3, :3]
    # The neck stays with the shoulders, and the jaw moves as people talk.
    rigid_part = head_points[:, 1] < np.interp(head_points[:, 2], (-10, 40, 90), (70, 45, 5))
    return points[
        rigid_part & (np.linalg.norm(head_points - _CENTRE_MM, axis=1) < _REACH_MM)
    ].astype(np.float32)


def _map_coordinates(outwards: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Column, row and distance of (3, points), which are measured from the skull's centre."""
    x, y, z = outwards
    level = np.sqrt(x**2 + z**2)
    column = (np.arctan2(x, -z) / (2 * np.pi) + 0.5) * _COLUMNS - 0.5
    return column, (np.arctan2(y, level) / np.pi + 0.5) * _ROWS - 0.5, np.sqrt(level**2 + y**2)


def _directions() -> np.ndarray:
    rows, columns = np.indices((_ROWS, _COLUMNS)) + 0.5
    latitude, longitude = (rows / _ROWS - 0.5) * np.pi, (columns / _COLUMNS - 0.5) * 2 * np.pi
    level = np.cos(latitude)
    return np.stack([level * np.sin(longitude), np.sin(latitude), -level * np.cos(longitude)], -1)


@dataclass(frozen=True)
class Surface:
    shape: np.ndarray
    """(rows, columns, 4): the distance and the normal."""
    trust: np.ndarray
    """(rows, columns)."""

    @classmethod
    def gathered(cls, clouds: list[np.ndarray], poses: list[np.ndarray]) -> "Surface":
        head_points = np.concatenate(
            [(c - p[:3, 3]) @ p[:3, :3] for c, p in zip(clouds, poses, strict=True)]
        )
        column, row, distance = _map_coordinates((head_points - _CENTRE_MM).T.astype("f4", "C"))
        cell = (
            row.round().clip(0, _ROWS - 1).astype(int) * _COLUMNS
            + column.round().astype(int) % _COLUMNS
        )

        def pooled(values: np.ndarray) -> np.ndarray:
            sums = np.bincount(cell, values, _ROWS * _COLUMNS).reshape(_ROWS, _COLUMNS)
            return cv2.GaussianBlur(sums, (3, 3), 0.5)

        weight = np.ones(len(cell))
        for scale in (15.0, 6.0, 4.0):
            radius = pooled(weight * distance) / (pooled(weight) + 1e-9)
            residual = distance - radius.ravel()[cell]
            weight = 1 / (1 + (residual / scale) ** 2) ** 2
        count = pooled(np.ones(len(cell)))
        spread = pooled(np.minimum(residual**2, 100)) / (count + 1e-9)
        covered = cv2.erode((count > 1.5).astype(np.uint8), np.ones((3, 3), np.uint8))
        skin = _directions() * radius[..., None]
        normal = np.cross(np.gradient(skin, axis=0), np.gradient(skin, axis=1))
        normal /= np.linalg.norm(normal, axis=-1, keepdims=True) + 1e-9
        # Hair scatters more than skin, and so counts for less.
        trust = covered * count / (count + 5) * 8 / (4 + spread)
        return cls(np.dstack([radius, normal]).astype(np.float32), trust.astype(np.float32))

    def fit(self, points: np.ndarray, start: np.ndarray) -> np.ndarray:
        """The pose near `start` that lays the points on the surface, by point-to-plane steps."""
        if len(points) < _LEAST_POINTS:
            return start
        to_head, so_far = np.linalg.inv(start), np.zeros(6)
        columns, centre = np.ascontiguousarray(points.T), _CENTRE_MM[:, None].astype(np.float32)
        for _ in range(_MOST_STEPS):
            transform = to_head.astype(np.float32)
            head_points = transform[:3, :3] @ columns + transform[:3, 3:]
            column, row, distance = _map_coordinates(outwards := head_points - centre)
            radius, normal, trust = self._sample(column, row)
            residual = (1 - radius / distance) * (outwards * normal).sum(axis=0)
            near = np.abs(distance - radius) < 3 * _OUTLIER_MM
            weight = trust * near * np.maximum(1 - (residual / _OUTLIER_MM) ** 2, 0) ** 2
            if np.count_nonzero(weight) < _LEAST_POINTS / 2:
                return start
            (x, y, z), (a, b, c) = head_points, normal
            jacobian = np.array([y * c - z * b, z * a - x * c, x * b - y * a, a, b, c], float).T
            weighted = jacobian.T * weight
            step = -np.linalg.solve(
                weighted @ jacobian + np.diag(_STIFFNESS), weighted @ residual + _STIFFNESS * so_far
            )
            change = np.eye(4)
            change[:3, :3], change[:3, 3] = cv2.Rodrigues(step[:3])[0], step[3:]
            to_head, so_far = change @ to_head, so_far + step
            if np.abs(step[:3]).max() < 5e-4:
                break
        return np.linalg.inv(to_head)

    def _sample(self, column: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, ...]:
        """The distance, the normal as (3, points), and the trust."""
        shape, trust = (
            cv2.remap(layers, column[None], row[None], cv2.INTER_LINEAR)[0]
            for layers in (self.shape, self.trust)
        )
        planes = np.ascontiguousarray(shape.T)
        return planes[0], planes[1:], trust
