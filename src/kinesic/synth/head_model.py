"""A morphable head, in the head frame: millimetres, the nose along -z and y down."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

NOSE_AHEAD = 61.0
"""Millimetres from the head frame's origin to the tip of the nose."""


@dataclass(frozen=True)
class HeadModel:
    """A mean mesh with linear identity and expression shapes."""

    vertices: np.ndarray
    """(vertices, 3): the mean head."""
    triangles: np.ndarray
    """(triangles, 3): indices of vertices."""
    identity: np.ndarray
    """(modes, vertices, 3), for weights drawn from N(0, 1)."""
    expression: np.ndarray
    """(shapes, vertices, 3), for weights from 0 to 1."""
    nose_tip: int

    @cached_property
    def _open_jaw(self) -> int:
        return int(np.argmax(self.expression[..., 1].sum(axis=1)))

    def random_face(self, rng: np.random.Generator) -> np.ndarray:
        """The vertices (vertices, 3) of a random person with a random expression."""
        weights = rng.standard_normal(len(self.identity), np.float32) * rng.uniform(0.7, 1.25)
        face = self.vertices + np.tensordot(weights, self.identity, 1)
        face *= np.exp(rng.normal(0, 0.025) + rng.normal(0, 0.02, 3))
        # Vary the nose's depth further: the modes cover too little, and sensors flatten noses.
        face[:, 2] += np.minimum(face[:, 2] + 36, 0) * rng.uniform(-0.3, 0.1)
        face -= face[self.nose_tip] + (0, 0, NOSE_AHEAD)
        if rng.random() < 0.7:
            for shape in rng.integers(len(self.expression), size=rng.integers(1, 7)):
                face += rng.uniform(0, 0.8) * self.expression[shape]
        if rng.random() < 0.2:
            face += rng.uniform(0.2, 1) * self.expression[self._open_jaw]
        return face.astype(float)

    def coarsened(self) -> "HeadModel":
        """Merge nearby vertices, leaving about a third of the triangles. Sensors see no finer."""
        x, y, z = self.vertices.T
        cell_mm = np.where((z < 5) & (np.abs(y + 10) < 100), 4.0, 8.0)
        cells = np.column_stack([np.floor(np.array([x, y, z]) / cell_mm).T, cell_mm])
        cells[self.nose_tip, 3] = 0
        _, merged, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        order, starts = np.argsort(merged, kind="stable"), np.cumsum(counts) - counts

        def averaged(points: np.ndarray) -> np.ndarray:
            sums = np.add.reduceat(points[..., order, :].astype(np.float32), starts, axis=-2)
            return np.ascontiguousarray(sums / counts[:, None], np.float32)

        corners = np.sort(merged[self.triangles], axis=1)
        triangles = np.unique(corners[(np.diff(corners, axis=1) > 0).all(axis=1)], axis=0)
        return HeadModel(
            averaged(self.vertices),
            triangles.astype(np.int32),
            averaged(self.identity),
            averaged(self.expression),
            int(merged[self.nose_tip]),
        )
