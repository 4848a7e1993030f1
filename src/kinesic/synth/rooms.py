"""Random scenes: people, hands, seats, walls and clutter, or nobody at all."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from kinesic.core.camera import Camera
from kinesic.core.rotation import from_angles, rigid
from kinesic.synth.head_model import HeadModel
from kinesic.synth.raster import CUBE, SPHERE
from kinesic.synth.scene import Material, Scene
from kinesic.synth.sitter import Sitter, add_hand, add_seat

ANGLE_LIMITS = (90.0, 60.0, 50.0)
"""Degrees of yaw, pitch and roll."""
_DISTANCES_MM = (400.0, 2500.0)
MAX_PEOPLE = 3
_BACK, _RIGHT, _LEFT = (2, 1, 320, 1300), (0, 1, 330, 1200), (0, -1, 330, 1200)
_FLOOR, _CEILING = (1, 1, 450, 500), (1, -1, 260, 1000)
"""A wall's axis and side, its least distance from any head in mm, and the mean distance beyond."""


@dataclass(frozen=True)
class SceneProbabilities:
    """The probability that a scene has each of these."""

    nobody: float = 0.1
    other_people: float = 0.25
    hand: float = 0.25
    headrest: float = 0.3
    room: float = 0.8
    turned_away: float = 0.0
    """A yaw beyond the limit, up to showing the back of the head."""
    arm: float = 0.0
    """Somebody's arm, that passes before the head in any direction."""


def random_angles(rng: Generator) -> np.ndarray:
    """Yaw, pitch and roll: half uniform within the limits, and half near the frontal pose."""
    limits = np.array(ANGLE_LIMITS)
    if rng.random() < 0.5:
        return rng.normal(0, (32, 20, 12)).clip(-limits, limits)
    angles = rng.uniform(-limits, limits)
    # Near the profile, pitch and roll share an axis. Limit roll, so that their sum stays possible.
    angles[2] *= 1 - 0.6 * abs(angles[0]) / 90
    return angles


def random_position(rng: Generator, camera: Camera) -> np.ndarray:
    """A head's centre (3,) in millimetres, inside the camera's view."""
    assert camera.size is not None
    z = np.exp(rng.uniform(*np.log(_DISTANCES_MM)))
    margin = np.minimum(70 * np.array([camera.fx, camera.fy]) / z, np.divide(camera.size, 2))
    return camera.rays(rng.uniform(margin, camera.size - margin)[None])[0] * z


def random_scene(
    rng: Generator,
    model: HeadModel,
    camera: Camera,
    chance: SceneProbabilities,
    centre: np.ndarray | None = None,
) -> Scene:
    """A random scene. Its first head, if any, is at `centre`, and no furniture hides it."""
    scene = Scene()
    centre = random_position(rng, camera) if centre is None else centre
    if rng.random() >= chance.nobody:
        _add_person(rng, scene, model, centre, chance)
        for _ in range(rng.integers(1, MAX_PEOPLE) if rng.random() < chance.other_people else 0):
            other = random_position(rng, camera)
            if all(_are_apart(other, head[:3, 3]) for head in scene.heads):
                _add_person(rng, scene, model, other, chance)
    else:
        _add_distractor(rng, scene, centre)
    if rng.random() < chance.room:
        add_room(rng, scene, camera, [head[:3, 3] for head in scene.heads])
    return scene


def _are_apart(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether neither head hides the other, nor lies behind the other's chest."""
    near, far = (a, b) if a[2] < b[2] else (b, a)
    x, y = far[:2] * near[2] / far[2] - near[:2]
    return bool(abs(x) > (230 if y < 60 else 340) or y < -280)


def _add_person(
    rng: Generator, scene: Scene, model: HeadModel, centre: np.ndarray, chance: SceneProbabilities
) -> None:
    angles = random_angles(rng)
    headrest = rng.random() < chance.headrest
    body = angles * rng.uniform(0, (0.4 if headrest else 0.9, 0.5, 0.5)) + rng.normal(0, (8, 8, 4))
    if rng.random() < chance.turned_away:
        away = rng.uniform(90, 180) * rng.choice([-1, 1])
        angles, body, headrest = np.array([away, *rng.normal(0, 12, 2)]), (away, 0, 0), False
    sitter = Sitter.random(rng, model, headrest)
    scene.include(sitter.posed(rigid(from_angles(*angles), centre), from_angles(*body)), np.eye(4))
    if rng.random() < chance.hand:
        nearer = rng.uniform(20, 110) if rng.random() < 0.6 else rng.uniform(110, 0.45 * centre[2])
        heading = rng.uniform(-0.6, np.pi + 0.6)
        aside = rng.uniform(75, 190) * np.array([np.cos(heading), 1.2 * np.sin(heading), 0])
        add_hand(rng, scene, centre * (1 - nearer / centre[2]) + aside)
    if chance.arm and rng.random() < chance.arm:
        _add_arm(rng, scene, centre)


def _add_arm(rng: Generator, scene: Scene, head: np.ndarray) -> None:
    nearer = rng.uniform(70, 0.55 * head[2]) if rng.random() < 0.5 else rng.uniform(70, 160)
    heading, radius = rng.uniform(0, 2 * np.pi), rng.uniform(26, 55)
    along = np.array([np.cos(heading), np.sin(heading), rng.normal(0, 0.15)])
    closeness = 1 - nearer / head[2]
    aside = np.array([-along[1], along[0], 0]) * (radius + rng.uniform(-25, 85) * closeness)
    middle = head * closeness + aside
    scene.add_rod(
        Material.CLOTH, middle - 300 * along, middle + rng.uniform(0, 250) * along, radius
    )


def _add_distractor(rng: Generator, scene: Scene, centre: np.ndarray) -> None:
    """A hard negative: a headrest, a hand, or a solid of a head's size."""
    draw, rotation = rng.random(), from_angles(*rng.normal(0, (30, 12, 8)))
    if draw < 0.25:
        seat = Scene()
        add_seat(rng, seat)
        scene.include(seat, rigid(rotation, centre - rotation @ (0, 0, 200)))
    elif draw < 0.45:
        add_hand(rng, scene, centre)
    elif draw < 0.8:
        shape = SPHERE if rng.random() < 0.6 else int(rng.integers(3))
        material = Material(int(rng.integers(1, 5)))
        scene.add(shape, material, centre, rng.uniform(55, 135, 3), rotation)
        for _ in range(rng.integers(0, 4)):
            beside = centre + rng.normal((0, 170, 40), (70, 110, 50))
            scene.add(
                int(rng.integers(3)), Material.CLOTH, beside, rng.uniform(20, 200, 3), rotation
            )


def add_room(rng: Generator, scene: Scene, camera: Camera, keep_clear: list[np.ndarray]) -> None:
    """Add walls and clutter that hide none of the head centres in `keep_clear`."""
    assert camera.size is not None
    tilt = from_angles(*rng.normal(0, (18, 10, 3)))
    local = np.reshape(keep_clear, (-1, 3)) @ tilt
    for axis, side, min_gap, spread in (_BACK, _RIGHT, _LEFT, _FLOOR, _CEILING):
        if axis == 2 or rng.random() < 0.5:
            wall, radii = np.zeros(3), np.full(3, 12_000.0)
            farthest = np.max(side * local[:, axis], initial=300 if axis == 2 else 0)
            wall[axis], radii[axis] = side * (farthest + min_gap + rng.exponential(spread)), 10
            scene.add(CUBE, Material.HARD, tilt @ wall, radii, tilt)
    count = rng.integers(0, 16)
    rays = camera.rays(rng.uniform(-0.1, 1.1, (count, 2)) * camera.size)
    for ray, z in zip(rays, np.exp(rng.uniform(np.log(350), np.log(4500), count)), strict=True):
        radii = np.exp(rng.normal(np.log(35 + z / 30), 0.75, 3)).clip(6, z / 3)
        if not any(_may_hide(ray * z, float(np.linalg.norm(radii)), head) for head in keep_clear):
            rotation = from_angles(*rng.uniform(-90, 90, 3)) if rng.random() < 0.35 else tilt
            shape, material = int(rng.integers(3)), Material(int(rng.integers(2, 6)))
            scene.add(shape, material, ray * z, radii, rotation)


def _may_hide(centre: np.ndarray, radius: float, head: np.ndarray) -> bool:
    aside = np.linalg.norm(centre - head * centre[2] / head[2])
    return bool(centre[2] - radius < head[2] + 190 and aside < radius + 110)
