"""A person: a head with what it wears, on a neck, shoulders and arms."""

from dataclasses import dataclass

import numpy as np

from kinesic.core.rotation import from_angles, rigid
from kinesic.synth.head_model import HeadModel
from kinesic.synth.headwear import add_headwear, grow_hair
from kinesic.synth.raster import CUBE, CYLINDER, SPHERE
from kinesic.synth.scene import Material, Mesh, Scene

NECK_PIVOT = np.array([0.0, 55.0, 75.0])
"""The head turns about this point of its frame. The body's frame is the head's at rest."""


@dataclass(frozen=True)
class Sitter:
    """One person's shape, before posing."""

    face: Mesh
    body_weight: np.ndarray
    """(vertices,): skinning weights, from 0 on the head to 1 at the base of the neck."""
    worn: Scene
    """Hair and headwear, which move with the head."""
    body: Scene

    @classmethod
    def random(
        cls, rng: np.random.Generator, model: HeadModel, headrest: bool = False, plain: bool = False
    ) -> "Sitter":
        """A random person. A `plain` one wears nothing on the head but hair."""
        return cls.with_face(rng, model, model.random_face(rng), headrest, plain)

    @classmethod
    def with_face(
        cls,
        rng: np.random.Generator,
        model: HeadModel,
        face: np.ndarray,
        headrest: bool = False,
        plain: bool = False,
    ) -> "Sitter":
        """A random person around these vertices, on which hair is grown in place."""
        worn = Scene()
        materials = grow_hair(rng, face, model.vertices, worn)
        if not plain:
            add_headwear(rng, worn)
        _, y, z = model.vertices.T
        below_jaw = y - np.interp(z, (-10, 40, 80, 130), (96, 72, 35, 25))
        ramp = np.clip(below_jaw / np.interp(z, (20, 100), (50, 100)), 0, 1)
        body = _body(rng)
        if headrest:
            add_seat(rng, body)
        return cls(Mesh(face, model.triangles, materials), ramp * ramp * (3 - 2 * ramp), worn, body)

    def posed(self, head: np.ndarray, body_rotation: np.ndarray) -> Scene:
        """The person with the head at the pose (4, 4), and the body rotated about the neck."""
        rotation, shift = head[:3, :3], head[:3, 3]
        body = rigid(body_rotation, shift + (rotation - body_rotation) @ NECK_PIVOT)
        points = self.face.vertices
        lag = (points - NECK_PIVOT) @ (body_rotation - rotation).T * self.body_weight[:, None]
        skin = Mesh(points @ rotation.T + shift + lag, self.face.triangles, self.face.materials)
        return Scene([skin], heads=[head]).include(self.worn, head).include(self.body, body)


def _body(rng: np.random.Generator) -> Scene:
    """A torso and arms. `rx` and `rz` are the torso's half-width and half-depth."""
    body, cloth = Scene(), Material.CLOTH
    rx, rz, top = rng.uniform(150, 205), rng.uniform(90, 140), rng.uniform(110, 165)
    middle = rng.uniform(75, 105)
    body.add(SPHERE, cloth, (0, top + 190, middle), (rx, 200, rz))
    body.add(CYLINDER, cloth, (0, top + 520, middle - 5), (rx * 0.92, 330, rz * 0.97))
    body.add(SPHERE, cloth, (0, top + rng.uniform(190, 380), middle - 30), (rx * 0.85, 130, rz))
    for side in (-1, 1):
        shoulder = np.array([side * (rx - 5), top + rng.uniform(60, 100), middle])
        body.add_rod(cloth, (side * 25, top + 25, middle + 10), shoulder, rng.uniform(45, 60))
        elbow = shoulder + rng.normal((side * 50, 270, -30), (35, 25, 60))
        body.add_rod(cloth, shoulder, elbow, rng.uniform(42, 56))
        body.add_rod(cloth, elbow, elbow + rng.normal((-side * 60, 90, -190), 80), 38)
    if rng.random() < 0.35:  # A collar, a scarf or a hood.
        radii = rng.uniform((62, 18, 66), (105, 55, 105))
        body.add(SPHERE, cloth, (0, top - rng.uniform(0, 25), middle), radii, from_angles(0, 20, 0))
    return body


def add_seat(rng: np.random.Generator, body: Scene) -> None:
    """A headrest and the back of its seat, in the body's frame."""
    rotation = from_angles(*rng.normal(0, (4, 10, 2)))
    radii = rng.uniform((95, 70, 40), (160, 130, 75))
    centre = rng.normal((0, -10, 175 + radii[2]), (25, 35, 5))
    centre[2] += rng.exponential(35)
    body.add((SPHERE, CUBE, CYLINDER)[rng.integers(3)], Material.HARD, centre, radii, rotation)
    body.add(CUBE, Material.HARD, (0, rng.uniform(480, 560), 280), (rng.uniform(200, 280), 380, 55))


def add_hand(rng: np.random.Generator, scene: Scene, centre: np.ndarray) -> None:
    """An open hand or a fist with its forearm, reaching up to `centre`."""
    hand, skin = Scene(), Material.SKIN
    fist = rng.random() < 0.35
    hand.add(SPHERE, skin, (0, 10, 0), (46, 56, 36 if fist else 19))
    spread = rng.uniform(1, 2.2)
    for across in (-30, -10, 10, 30):
        tip = (
            (across, -42, 28)
            if fist
            else (across * spread, rng.uniform(-120, -90), rng.normal(8, 14))
        )
        hand.add_rod(skin, (across, -20, 0), tip, 9.5)
    hand.add_rod(skin, (25, 35, 0), (rng.uniform(40, 90), -15, 15), 11)
    hand.add_rod(Material.CLOTH, rng.normal((0, 300, 30), 55), (0, 72, 0), rng.uniform(26, 40))
    rotation = from_angles(rng.uniform(-180, 180), rng.normal(0, 20), rng.normal(0, 30))
    scene.include(hand, rigid(rotation, centre))
