"""Random scenes: people, hands, seats, walls and clutter, or nobody at all."""

from dataclasses import dataclass

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.rotation import from_angles, rigid
from kinesic.synth.head_model import HeadModel
from kinesic.synth.raster import CUBE, SPHERE
from kinesic.synth.scene import Material, Scene
from kinesic.synth.sitter import Sitter, add_hand, add_seat

ANGLE_LIMITS = (90.0, 60.0, 50.0)
"""Yaw, pitch and roll."""
DISTANCES = (400.0, 2500.0)
MOST_PEOPLE = 3


@dataclass(frozen=True)
class Odds:
    """How often a scene has each thing."""

    nobody: float = 0.1
    other_people: float = 0.25
    hand: float = 0.25
    headrest: float = 0.3
    room: float = 0.8
    turned_away: float = 0.0
    """A yaw beyond the limit, up to the back of the head."""


def random_angles(rng: np.random.Generator) -> np.ndarray:
    """Half of them anywhere within the limits, and half as people mostly hold their heads."""
    limits = np.array(ANGLE_LIMITS)
    if rng.random() < 0.5:
        return rng.normal(0, (32, 20, 12)).clip(-limits, limits)
    angles = rng.uniform(-limits, limits)
    # Near the profile, pitch and roll turn about one axis, and no neck adds them up.
    angles[2] *= 1 - 0.6 * abs(angles[0]) / 90
    return angles


def random_place(rng: np.random.Generator, camera: Camera) -> np.ndarray:
    assert camera.size is not None
    z = np.exp(rng.uniform(*np.log(DISTANCES)))
    margin = np.minimum(70 * np.array([camera.fx, camera.fy]) / z, np.divide(camera.size, 2))
    return camera.rays(rng.uniform(margin, camera.size - margin)[None])[0] * z


def random_scene(
    rng: np.random.Generator,
    model: HeadModel,
    camera: Camera,
    odds: Odds,
    place: np.ndarray | None = None,
) -> Scene:
    """The first head, if there is one, is at `place`, and no furniture hides it."""
    scene = Scene()
    place = random_place(rng, camera) if place is None else place
    if rng.random() >= odds.nobody:
        _add_person(rng, scene, model, place, odds)
        for _ in range(rng.integers(1, MOST_PEOPLE) if rng.random() < odds.other_people else 0):
            other = random_place(rng, camera)
            if all(_are_apart(other, head[:3, 3]) for head in scene.heads):
                _add_person(rng, scene, model, other, odds)
    else:
        _add_decoy(rng, scene, place)
    if rng.random() < odds.room:
        add_room(rng, scene, camera, [head[:3, 3] for head in scene.heads])
    return scene


def _are_apart(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether neither head hides the other, nor lies behind the other's chest."""
    near, far = (a, b) if a[2] < b[2] else (b, a)
    x, y = far[:2] * near[2] / far[2] - near[:2]
    return bool(abs(x) > (230 if y < 60 else 340) or y < -280)


def _add_person(
    rng: np.random.Generator, scene: Scene, model: HeadModel, place: np.ndarray, odds: Odds
) -> None:
    angles = random_angles(rng)
    headrest = rng.random() < odds.headrest
    body = angles * rng.uniform(0, (0.4 if headrest else 0.9, 0.5, 0.5)) + rng.normal(0, (8, 8, 4))
    if rng.random() < odds.turned_away:
        away = rng.uniform(90, 180) * rng.choice([-1, 1])
        angles, body, headrest = np.array([away, *rng.normal(0, 12, 2)]), (away, 0, 0), False
    sitter = Sitter.random(rng, model, headrest)
    scene.include(sitter.posed(rigid(from_angles(*angles), place), from_angles(*body)), np.eye(4))
    if rng.random() < odds.hand:
        nearer = rng.uniform(20, 110) if rng.random() < 0.6 else rng.uniform(110, 0.45 * place[2])
        heading = rng.uniform(-0.6, np.pi + 0.6)
        aside = rng.uniform(75, 190) * np.array([np.cos(heading), 1.2 * np.sin(heading), 0])
        add_hand(rng, scene, place * (1 - nearer / place[2]) + aside)


def _add_decoy(rng: np.random.Generator, scene: Scene, place: np.ndarray) -> None:
    """Something that a hasty finder would take for a head."""
    kind, turn = rng.random(), from_angles(*rng.normal(0, (30, 12, 8)))
    if kind < 0.25:
        seat = Scene()
        add_seat(rng, seat)
        scene.include(seat, rigid(turn, place - turn @ (0, 0, 200)))
    elif kind < 0.45:
        add_hand(rng, scene, place)
    elif kind < 0.8:
        shape = SPHERE if rng.random() < 0.6 else int(rng.integers(3))
        scene.add(shape, Material(int(rng.integers(1, 5))), place, rng.uniform(55, 135, 3), turn)
        for _ in range(rng.integers(0, 4)):
            beside = place + rng.normal((0, 170, 40), (70, 110, 50))
            scene.add(int(rng.integers(3)), Material.CLOTH, beside, rng.uniform(20, 200, 3), turn)


def add_room(
    rng: np.random.Generator, scene: Scene, camera: Camera, keep_clear: list[np.ndarray]
) -> None:
    assert camera.size is not None
    tilt = from_angles(*rng.normal(0, (18, 10, 3)))
    local = np.reshape(keep_clear, (-1, 3)) @ tilt
    for axis, side, least, spread in (
        (2, 1, 320, 1300),
        (0, 1, 330, 1200),
        (0, -1, 330, 1200),
        (1, 1, 450, 500),
        (1, -1, 260, 1000),
    ):
        if axis == 2 or rng.random() < 0.5:
            centre, radii = np.zeros(3), np.full(3, 12_000.0)
            reach = np.max(side * local[:, axis], initial=300 if axis == 2 else 0)
            centre[axis], radii[axis] = side * (reach + least + rng.exponential(spread)), 10
            scene.add(CUBE, Material.HARD, tilt @ centre, radii, tilt)
    count = rng.integers(0, 16)
    rays = camera.rays(rng.uniform(-0.1, 1.1, (count, 2)) * camera.size)
    for ray, z in zip(rays, np.exp(rng.uniform(np.log(350), np.log(4500), count)), strict=True):
        radii = np.exp(rng.normal(np.log(35 + z / 30), 0.75, 3)).clip(6, z / 3)
        if not any(_may_hide(ray * z, float(np.linalg.norm(radii)), head) for head in keep_clear):
            turn = from_angles(*rng.uniform(-90, 90, 3)) if rng.random() < 0.35 else tilt
            scene.add(int(rng.integers(3)), Material(int(rng.integers(2, 6))), ray * z, radii, turn)


def _may_hide(centre: np.ndarray, radius: float, head: np.ndarray) -> bool:
    aside = np.linalg.norm(centre - head * centre[2] / head[2])
    return bool(centre[2] - radius < head[2] + 190 and aside < radius + 110)
