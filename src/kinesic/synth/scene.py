"""Meshes and solids in the camera's frame, in millimetres, and their noise-free depth image."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from kinesic.core.camera import Camera
from kinesic.synth.raster import CYLINDER, SPHERE, draw_mesh, draw_solids

Triple = tuple[float, float, float] | np.ndarray
_UPRIGHT = np.eye(3)
_FAR_MM = 1e9


class Material(IntEnum):
    """What a surface is made of, which decides how a sensor fails on it."""

    NONE = 0
    SKIN = 1
    HAIR = 2
    CLOTH = 3
    HARD = 4
    GLASS = 5


@dataclass(frozen=True)
class Mesh:
    """Vertices (vertices, 3), triangles (triangles, 3), and materials (vertices,)."""

    vertices: np.ndarray
    triangles: np.ndarray
    materials: np.ndarray


@dataclass
class Scene:
    """Everything that is to be rendered."""

    meshes: list[Mesh] = field(default_factory=list)
    transforms: list[np.ndarray] = field(default_factory=list)
    """For each solid, the (3, 4) map from the unit solid."""
    kinds: list[tuple[int, int]] = field(default_factory=list)
    """Each solid's shape and material."""
    heads: list[np.ndarray] = field(default_factory=list)
    """The true pose (4, 4) of each head."""

    def add(
        self,
        shape: int,
        material: Material,
        centre: Triple,
        radii: Triple,
        rotation: np.ndarray = _UPRIGHT,
    ) -> None:
        """Add a `SPHERE`, `CUBE` or `CYLINDER`, with these half-lengths along its own axes."""
        transform = np.empty((3, 4))
        transform[:, :3], transform[:, 3] = rotation * radii, centre
        self.transforms.append(transform)
        self.kinds.append((shape, material))

    def add_rod(self, material: Material, a: Triple, b: Triple, radius: float) -> None:
        """A rod from `a` to `b`, rounded at `b`."""
        x, y, z = np.subtract(b, a).tolist()
        length = (x * x + y * y + z * z) ** 0.5 + 1e-6
        x, y, z = (value / (length if y > 0 else -length) for value in (x, y, z))
        k = 1 / (1 + y)
        rotation = np.array(
            [[1 - k * x * x, x, -k * x * z], [-x, y, -z], [-k * x * z, z, 1 - k * z * z]]
        )
        self.add(CYLINDER, material, np.add(a, b) / 2, (radius, length / 2, radius), rotation)
        self.add(SPHERE, material, b, (radius, radius, radius))

    def include(self, other: "Scene", pose: np.ndarray) -> "Scene":
        """Add all of another scene, moved by a 4x4 matrix."""
        rotation, shift = pose[:3, :3], pose[:3, 3]
        for mesh in other.meshes:
            self.meshes.append(replace(mesh, vertices=mesh.vertices @ rotation.T + shift))
        if other.transforms:
            transforms = rotation @ np.array(other.transforms)
            transforms[:, :, 3] += shift
            self.transforms.extend(transforms)
        self.kinds += other.kinds
        self.heads += [pose @ head for head in other.heads]
        return self

    def render(self, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
        """Depth and materials, each (height, width), without distortion. Empty pixels are 0."""
        assert camera.size is not None
        depth = np.full(camera.size[::-1], _FAR_MM, np.float32)
        material = np.zeros(depth.shape, np.uint8)
        lens = float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)
        for mesh in self.meshes:
            draw_mesh(depth, material, lens, mesh.vertices, mesh.triangles, mesh.materials)
        if self.transforms:
            shapes, materials = np.array(self.kinds).T.copy()
            draw_solids(depth, material, lens, np.array(self.transforms), shapes, materials)
        depth[material == Material.NONE.value] = 0
        return depth, material
