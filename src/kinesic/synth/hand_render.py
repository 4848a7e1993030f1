"""Pictures of a posed hand with a matte, in random skin, sleeve and light."""

from typing import NamedTuple

import cv2
import numpy as np

from kinesic.core.hand import CHAINS
from kinesic.synth.hand_mesh import FOREARM, PALM, HandMesh, unit
from kinesic.synth.hand_raster import draw_shaded, share_lit, vertex_normals
from kinesic.synth.hand_rig import ALONG, LENGTHS, OUT_OF_PALM, Handshape, facing

_BACKS = np.array([[244, 208, 192], [226, 178, 148], [190, 136, 100], [128, 84, 58], [62, 41, 33]])
_PALMS = np.array(
    [[246, 204, 192], [234, 186, 164], [218, 166, 138], [192, 140, 112], [160, 114, 92]]
)
"""From very light to very dark skin."""
_FILL_LIGHTS = 4
_GAMMA = 2.2


class RenderedHand(NamedTuple):
    rgba: np.ndarray
    points: np.ndarray
    """(21, 3) in pixels. Depth is from the hand's base, away from the camera."""


def _bump(distance: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-((distance / width) ** 2))


def _waves(rng: np.random.Generator, vertices: np.ndarray, length: float) -> np.ndarray:
    """Smooth noise of about unit size."""
    phases = vertices @ rng.normal(0, 1 / length, (3, 4)) + rng.uniform(0, 7, 4)
    return np.sin(phases.astype(np.float32)).sum(axis=1) / 1.4


class HandRenderer:
    """Draws square pictures, `context` times as wide as the box around the hand's points."""

    def __init__(self, mesh: HandMesh, pixels: int = 192, context: float = 3.0) -> None:
        self.mesh, self.pixels, self.context = mesh, pixels, context
        weights, vertices = mesh.weights, mesh.vertices
        pads = np.vstack([np.repeat(mesh.pads, 3, axis=0), np.tile(OUT_OF_PALM, (3, 1))])
        self._up_arm = np.where(
            weights[:, FOREARM:].any(axis=1), vertices @ unit(mesh.joints[21]), -100
        )
        palm_side = (mesh.normals * (weights @ pads)).sum(axis=1)
        self._palm = (1.6 * palm_side + 0.5).clip(0, 1) * (0.8 - self._up_arm / 25).clip(0, 1)
        starts = mesh.joints[CHAINS[:, 1:-1].ravel()]
        bones = unit(mesh.joints[CHAINS[:, 2:].ravel()] - starts)
        along = vertices @ bones.T - (starts * bones).sum(axis=1)
        on_finger = np.repeat(weights[:, :PALM].reshape(-1, 5, 3).sum(axis=2), 3, axis=1)
        on_finger[:, 0] = 0
        self._creases = (_bump(along, 2.5) * on_finger).max(axis=1)
        self._knuckles = (_bump(along, 7) * on_finger).max(axis=1) * (1 - self._palm)
        self._rings = (_bump(along - 22, 3) * on_finger)[:, 3::3].T > 0.4

    def render(
        self, rng: np.random.Generator, shape: Handshape, side: str, rotation: np.ndarray
    ) -> RenderedHand:
        mirror = np.array([1 if side == "right" else -1, 1, 1])
        to_camera = (rotation * mirror).T
        lengths = LENGTHS * rng.uniform(0.95, 1.08) * rng.normal(1, 0.02, (5, 3))
        forearm = unit(rng.normal(0, [0.22, 0, 0.42]) - ALONG)
        # The shoulder is nearly always further from the camera than the elbow.
        upper_arm = unit(0.7 * forearm + to_camera @ unit(rng.normal([0, 0, 1], [0.7, 0.7, 0.1])))
        vertices, points = self.mesh.posed(shape, lengths, forearm, upper_arm)
        albedo, gloss, thickness = self._dress(rng)
        vertices += vertex_normals(vertices, self.mesh.triangles) * thickness[:, None]
        build = np.array([rng.uniform(0.94, 1.14), 1, 1])
        centre = points.mean(axis=0)
        vertices, points = (((part - centre) * build) @ to_camera for part in (vertices, points))
        normals = vertex_normals(vertices, self.mesh.triangles) * mirror[0]
        colours = self._light(rng, vertices, normals, albedo, gloss)
        return self._draw(vertices, points, colours, distance=rng.uniform(600, 2500))

    def _dress(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each vertex's linear colour, its gloss, and how far it stands off the mesh."""
        rest, nails = self.mesh.vertices, self.mesh.nails[:, None]
        tone = rng.uniform(0, len(_BACKS) - 1)
        shares = (1 - np.abs(np.arange(len(_BACKS)) - tone)).clip(0)
        back, palm = shares @ _BACKS, shares @ _PALMS
        colour = back + self._palm[:, None] * (palm - back)
        colour *= 1 - np.outer(self._knuckles, [0.07, 0.13, 0.12]) * rng.uniform(0, 1 + tone / 3)
        colour *= 1 - np.outer(self._creases, [0.1, 0.15, 0.15]) * rng.uniform(0.2, 1.3)
        colour *= 1 + np.outer(_waves(rng, rest, 12), [0.012, 0.028, 0.026])
        colour *= 1 + rng.normal(0, rng.uniform(0.003, 0.025), (len(rest), 1))
        nail = rng.uniform(10, 240, 3) if rng.random() < 0.15 else palm * 0.6 + [96, 78, 76]
        colour += nails * (nail - colour)
        gloss = rng.uniform(0.01, 0.12) * (1 + 2 * nails[:, 0])
        thickness = rng.uniform(-0.3, 1.9) + (self._up_arm / 40).clip(0, 1) * rng.uniform(0, 6)

        def cover(where: np.ndarray, millimetres: np.ndarray | float) -> None:
            colour[where] = 245 * rng.random() ** 1.7 * (1 - rng.random(3) * rng.random() * 0.8) + 8
            thickness[:] += where * millimetres

        if rng.random() < 0.15:
            cover(self._rings[rng.choice(4, p=[0.15, 0.15, 0.6, 0.1])], 1)
        if rng.random() < 0.2:
            cover(np.abs(self._up_arm - rng.uniform(15, 35)) < rng.uniform(5, 12), 3)
        sleeve = self._up_arm > (rng.uniform(0, 45) if rng.random() < 0.4 else rng.uniform(80, 350))
        cover(sleeve, rng.uniform(4, 12) + 2 * _waves(rng, rest, 10))
        return (colour.clip(0, 255) / 255) ** _GAMMA, gloss * ~sleeve, thickness

    def _light(
        self,
        rng: np.random.Generator,
        vertices: np.ndarray,
        normals: np.ndarray,
        albedo: np.ndarray,
        gloss: np.ndarray,
    ) -> np.ndarray:
        """A key light and fills, each with its shadow, which together darken the hand's folds."""
        towards = unit(rng.normal([0, -0.25, -0.8], 0.7, (1 + _FILL_LIGHTS, 3)))
        key = rng.uniform(0.15, 0.75)
        powers = np.r_[key, np.full(_FILL_LIGHTS, (1 - key) / _FILL_LIGHTS)]
        lit = np.array(
            [
                share_lit(vertices @ facing(light, rng.normal(size=3)), self.mesh.triangles)
                for light in towards
            ]
        )
        diffuse = powers @ (lit * (towards @ normals.T + 0.15).clip(0))
        # Red light spreads under the skin, so shadows are warm.
        light = diffuse[:, None] + rng.uniform(0.03, 0.25) * np.array([1.15, 0.85, 0.75])
        halfway = unit(towards + OUT_OF_PALM)
        shine = powers @ (lit * (halfway @ normals.T).clip(0) ** rng.integers(8, 40))
        colours = albedo * light + (gloss * shine)[:, None]
        exposure = rng.uniform(0.5, 1.25) / np.sqrt(light[normals[:, 2] < 0].mean())
        warmth = rng.normal(0, 0.1) * np.array([1, 0, -1.3]) + rng.normal(0, 0.03, 3)
        return 255 * (colours * exposure * np.exp(warmth)).clip(0, 1) ** (1 / _GAMMA)

    def _draw(
        self, vertices: np.ndarray, points: np.ndarray, colours: np.ndarray, distance: float
    ) -> RenderedHand:
        for part in (vertices, points):
            part[:, :2] *= distance / (distance + part[:, 2:]).clip(100)
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        origin = np.r_[(low + high) / 2, points[0, 2]]
        zoom = self.pixels / (self.context * (high - low).max())
        middle = np.array([1, 1, 0]) * (self.pixels - 1) / 2
        doubled = 2 * ((vertices - origin) * zoom + middle) + 0.5
        depth = np.full((2 * self.pixels,) * 2, 1e9, np.float32)
        picture = np.zeros((*depth.shape, 4), np.uint8)
        opaque = np.column_stack([colours, np.full(len(colours), 255)])
        draw_shaded(depth, picture, doubled, self.mesh.triangles, opaque)
        halved = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        rgba = cv2.cvtColor(halved, cv2.COLOR_mRGBA2RGBA)
        return RenderedHand(rgba, (points - origin) * zoom + middle)
