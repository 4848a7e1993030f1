"""A simple head of our own, for tests and the demo: rings of a profile, with features added."""

import functools

import numpy as np

from kinesic.synth.head_model import NOSE_AHEAD, HeadModel

_PROFILE = np.array(
    [
        # Height, front, back and half the width.
        (-140, 55, 65, 2),
        (-134, 18, 104, 32),
        (-118, -12, 136, 57),
        (-90, -30, 156, 73),
        (-55, -39, 162, 78),
        (-20, -37, 155, 76),
        (10, -40, 140, 72),
        (40, -42, 126, 64),
        (65, -36, 122, 56),
        (80, -32, 122, 52),
        (90, -8, 123, 51),
        (100, 16, 126, 52),
        (130, 28, 138, 56),
        (165, 30, 155, 85),
    ],
    float,
)
_RING_VERTICES = 72


@functools.cache
def simple_head() -> HeadModel:
    """The head model that needs no download."""
    heights = np.arange(-140, 166, 4.0)
    front, back, half = (np.interp(heights, _PROFILE[:, 0], c)[:, None] for c in _PROFILE.T[1:])
    even = np.linspace(-1, 1, _RING_VERTICES, endpoint=False)
    angle = np.pi * (0.4 * even + 0.6 * even**3)
    x = (half * np.sin(angle)).ravel()
    y = np.repeat(heights, _RING_VERTICES)
    z = ((front + back) / 2 - (back - front) / 2 * np.cos(angle)).ravel()
    facing = np.tile(np.cos(angle) > 0, len(heights))

    def bump(across: float, height: float, wide: float, tall: float | np.ndarray) -> np.ndarray:
        return facing * np.exp(-(((np.abs(x) - across) / wide) ** 2) - ((y - height) / tall) ** 2)

    def mode(dx: np.ndarray | float, dy: np.ndarray | float, dz: np.ndarray | float) -> np.ndarray:
        return np.stack(np.broadcast_arrays(dx, dy, dz), axis=1)

    nose = bump(0, 0, 13, np.where(y < 0, 30, 11))
    eyes, cheeks, lips = bump(30, -33, 16, 12), bump(42, 2, 20, 26), bump(0, 36, 22, 10)
    chin, brow = bump(0, 72, 22, 13), bump(34, -54, 26, 14)
    ears = np.exp(-(((y + 10) / 26) ** 2) - ((z - 72) / 16) ** 2) * np.sign(x)
    relief = 22 * nose - 5 * eyes + 13 * cheeks + 5 * lips + 4 * chin + 9 * brow
    vertices = mode(x + 13 * ears, y, z - relief)
    nose_tip = int(np.argmin(np.hypot(x, y) + 1e3 * ~facing))
    vertices[:, 2] -= vertices[nose_tip, 2] + NOSE_AHEAD
    identity = [mode(0, 0, 2.2 * part) for part in (nose, eyes, cheeks, lips, chin, brow)]
    identity += [mode(0.04 * x, 0, 0), mode(0, 0.035 * y, 0), mode(0, 0, 0.03 * (z + NOSE_AHEAD))]
    jaw = facing * np.clip((y - 34) / 6, 0, 1) * np.clip((105 - y) / 20, 0, 1)
    expression = [mode(0, 9 * jaw, 4 * jaw), mode(0, 0, -5 * lips), mode(0, -4 * brow, 0)]

    grid = np.arange(len(x)).reshape(-1, _RING_VERTICES)
    beside = np.roll(grid, -1, axis=1)
    corners = [grid[:-1], beside[:-1], grid[1:], beside[1:]]
    triangles = np.concatenate([np.stack(corners[i : i + 3], -1).reshape(-1, 3) for i in (0, 1)])
    return HeadModel(
        vertices.astype(np.float32),
        triangles.astype(np.int32),
        np.array(identity, np.float32),
        np.array(expression, np.float32),
        nose_tip,
    )
