"""Hair, beards, glasses, hats and masks, in the head frame."""

import numpy as np

from kinesic.core.rotation import from_angles
from kinesic.synth.raster import CYLINDER, SPHERE
from kinesic.synth.scene import Material, Scene

_SKULL_CENTRE = np.array([0.0, -40.0, 62.0])


def grow_hair(
    rng: np.random.Generator, face: np.ndarray, neutral: np.ndarray, worn: Scene
) -> np.ndarray:
    """Add random hair and perhaps a beard.

    Args:
        rng: The source of randomness.
        face: (vertices, 3). Its scalp and jaw are thickened in place.
        neutral: The mean head's vertices, which say where the hairline is.
        worn: Receives the locks that are solids of their own.

    Returns:
        (vertices,): the material of each.
    """
    x, y, z = neutral.T
    hairline = np.interp(
        z,
        (-40, -5, 25, 50, 95, 130),
        np.array([-100, -92, -50, -30, 20, 55]) + rng.normal(0, (17, 14, 15, 18, 20, 15)),
    )
    hairline += rng.normal(0, 0.2) * x * (z < 10)
    scalp = np.clip((np.minimum(hairline, 90) - y) / rng.uniform(6, 30), 0, 1)
    scalp *= (y < -52) | (z > 15)
    waves = rng.normal(0, 1, (3, 5)) / (35, 35, 18, 12, 8)
    lumps = np.sin((neutral @ waves + rng.uniform(0, 7, 5)).astype(np.float32)).sum(axis=1)
    thickness = 0.0 if rng.random() < 0.08 else min(np.exp(rng.normal(2.5, 0.6)), 50)
    height = (
        scalp
        * thickness
        * (1 + rng.uniform(0, 0.25) * lumps)
        * (1 - rng.uniform(0, 0.004) * (y + 80))
    )
    hairy = scalp * thickness > 1
    if rng.random() < 0.25:
        beard = (
            np.clip((y - 14) / 25, 0, 1)
            * np.clip((108 - y) / 15, 0, 1)
            * np.clip((55 - z) / 20, 0, 1)
        )
        beard *= np.clip(np.hypot(x / 28, (y - 36) / 9) - 0.8, 0, 1)
        height += beard * min(rng.exponential(6) + 1, 25)
    outwards = face - _SKULL_CENTRE
    face += outwards * (height / np.sqrt(np.einsum("ij,ij->i", outwards, outwards)))[:, None]
    if thickness:
        _add_locks(rng, worn)
        if rng.random() < 0.3:
            hairy |= _add_side_hair(rng, face, neutral, worn)
    return np.where(hairy, Material.HAIR, Material.SKIN).astype(np.uint8)


def _add_side_hair(
    rng: np.random.Generator, face: np.ndarray, neutral: np.ndarray, worn: Scene
) -> np.ndarray:
    """Smooth hair that hangs over the temples, ears and cheeks. Returns the covered vertices."""
    x, y, z = neutral.T
    covered = np.zeros(len(face), bool)
    for side in (-1, 1):
        if rng.random() < 0.15:
            continue
        front, radius = rng.uniform(-25, 25), rng.uniform(78, 108)
        weight = np.clip((z - front - 0.15 * np.maximum(y, 0)) / rng.uniform(8, 35), 0, 1)
        weight *= np.clip((side * x - 25) / 15, 0, 1) * np.clip((130 - y) / 30, 0, 1)
        dome = np.sqrt(np.clip(1 - (np.minimum(y + 30, 0) / 135) ** 2, 0, 1))
        hair_x = radius * dome * np.sqrt(np.clip(1 - ((z - 60) / 118) ** 2, 0, 1))
        face[:, 0] += side * weight * np.maximum(hair_x - side * face[:, 0], 0)
        covered |= weight > 0.3
        if rng.random() < 0.7:
            length = rng.uniform(70, 190)
            centre = (
                side * (radius - rng.uniform(5, 22)),
                length - 55,
                front + rng.uniform(35, 60),
            )
            radii = rng.uniform(20, 42), length, rng.uniform(35, 55)
            rotation = from_angles(0, rng.normal(-4, 5), -side * rng.uniform(0, 9))
            worn.add(SPHERE, Material.HAIR, centre, radii, rotation)
    return covered


def _add_locks(rng: np.random.Generator, worn: Scene) -> None:
    def lock(centre: tuple[float, ...], radii: tuple[float, ...], spread: float) -> None:
        position = rng.normal(centre, spread)
        rotation = from_angles(*rng.normal(0, 10, 3))
        worn.add(SPHERE, Material.HAIR, position, rng.uniform(0.7, 1.3, 3) * radii, rotation)

    if rng.random() < 0.4:  # A quiff or a fringe.
        for _ in range(rng.integers(1, 4)):
            lock((rng.normal(0, 22), rng.uniform(-140, -88), -8), (38, 22, 34), 7)
    if rng.random() < 0.35:  # Long hair.
        length = rng.uniform(70, 170)
        lock((0, length - 100, 115), (85, length, 55), 6)
        for side in (-1, 1):
            for _ in range(rng.integers(0, 3)):
                lock((side * 76, length - 110, rng.uniform(15, 80)), (20, length, 42), 7)
    if rng.random() < 0.12:  # A bun.
        lock((0, -90, 160), (42, 42, 42), 22)


def add_headwear(rng: np.random.Generator, worn: Scene) -> None:
    """Perhaps add glasses, a hat, a face mask or headphones to `worn`."""
    if rng.random() < 0.22:
        _add_glasses(rng, worn)
    if rng.random() < 0.13:
        _add_hat(rng, worn)
    if rng.random() < 0.07:
        radii = rng.uniform(0.92, 1.08, 3) * (68, 58, 70)
        worn.add(SPHERE, Material.CLOTH, rng.normal((0, 28, 4), (1, 5, 3)), radii)
    if rng.random() < 0.04:  # Headphones.
        for side in (-1, 1):
            worn.add(SPHERE, Material.HARD, (side * 88, -10, 68), (24, 45, 38))


def _add_glasses(rng: np.random.Generator, worn: Scene) -> None:
    height, ahead = rng.normal((-33, -43), (4, 3))
    half_height, rim = rng.uniform(13, 22), rng.uniform(1, 3.5)
    lens = (Material.NONE, Material.GLASS, Material.HARD)[rng.integers(3)]
    for side in (-1, 1):
        hinge = (side * 68, height - 0.7 * half_height, ahead + 10)
        worn.add_rod(Material.HARD, (0, hinge[1], ahead - 3), hinge, rim)
        worn.add_rod(Material.HARD, hinge, (side * 80, -28, 70), rim)
        if lens != Material.NONE:
            rotation = from_angles(-side * 10, 4, 0)
            worn.add(SPHERE, lens, (side * 34, height, ahead + 3), (28, half_height, 3), rotation)


def _add_hat(rng: np.random.Generator, worn: Scene) -> None:
    rotation = from_angles(*rng.normal((0, -12, 0), (12, 9, 5)))
    centre = rng.normal((0, -98, 60), (3, 8, 5))
    radii = rng.uniform((86, 55, 102), (100, 90, 116))
    worn.add(SPHERE, Material.CLOTH, centre, radii, rotation)
    draw = rng.random()
    if draw < 0.45:
        peak = centre + rotation @ (0, 22, -85)
        worn.add(SPHERE, Material.CLOTH, peak, (82, 7, rng.uniform(65, 100)), rotation)
    elif draw < 0.65:
        wider = rng.uniform(1.2, 1.7)
        brim = (radii[0] * wider, 3, radii[2] * wider)
        worn.add(CYLINDER, Material.CLOTH, centre + rotation @ (0, 18, 0), brim, rotation)
