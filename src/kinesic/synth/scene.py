"""Things in space, and their clean depth image. Millimetres, in the camera's frame."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from kinesic.core.camera import Camera
from kinesic.synth.raster import CYLINDER, SPHERE, draw_mesh, draw_solids

Triple = tuple[float, float, float] | np.ndarray
_UPRIGHT = np.eye(3)
_NOTHING = 1e9


class Material(IntEnum):
    """Sensors fail differently on each."""

    NONE = 0
    SKIN = 1
    HAIR = 2
    CLOTH = 3
    HARD = 4
    GLASS = 5


@dataclass(frozen=True)
class Mesh:
    vertices: np.ndarray
    triangles: np.ndarray
    materials: np.ndarray
    """One for each vertex."""


@dataclass
class Scene:
    meshes: list[Mesh] = field(default_factory=list)
    frames: list[np.ndarray] = field(default_factory=list)
    kinds: list[tuple[int, int]] = field(default_factory=list)
    """Each solid's shape and material."""
    heads: list[np.ndarray] = field(default_factory=list)
    """4x4 poses."""

    def add(
        self,
        shape: int,
        material: Material,
        centre: Triple,
        radii: Triple,
        turn: np.ndarray = _UPRIGHT,
    ) -> None:
        frame = np.empty((3, 4))
        frame[:, :3], frame[:, 3] = turn * radii, centre
        self.frames.append(frame)
        self.kinds.append((shape, material))

    def add_limb(self, material: Material, a: Triple, b: Triple, radius: float) -> None:
        """A rod from `a` to `b`, rounded at `b`."""
        x, y, z = np.subtract(b, a).tolist()
        length = (x * x + y * y + z * z) ** 0.5 + 1e-6
        x, y, z = (value / (length if y > 0 else -length) for value in (x, y, z))
        k = 1 / (1 + y)
        turn = np.array(
            [[1 - k * x * x, x, -k * x * z], [-x, y, -z], [-k * x * z, z, 1 - k * z * z]]
        )
        self.add(CYLINDER, material, np.add(a, b) / 2, (radius, length / 2, radius), turn)
        self.add(SPHERE, material, b, (radius, radius, radius))

    def include(self, other: "Scene", pose: np.ndarray) -> "Scene":
        """Add all of another scene, moved by a 4x4 matrix."""
        turn, shift = pose[:3, :3], pose[:3, 3]
        for mesh in other.meshes:
            self.meshes.append(Mesh(mesh.vertices @ turn.T + shift, mesh.triangles, mesh.materials))
        if other.frames:
            frames = turn @ np.array(other.frames)
            frames[:, :, 3] += shift
            self.frames.extend(frames)
        self.kinds += other.kinds
        self.heads += [pose @ head for head in other.heads]
        return self

    def render(self, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
        """Depth, 0 where there is nothing, and materials, through an undistorted lens."""
        assert camera.size is not None
        depth = np.full(camera.size[::-1], _NOTHING, np.float32)
        material = np.zeros(depth.shape, np.uint8)
        lens = float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)
        for mesh in self.meshes:
            draw_mesh(depth, material, lens, mesh.vertices, mesh.triangles, mesh.materials)
        if self.frames:
            shapes, materials = np.array(self.kinds).T.copy()
            draw_solids(depth, material, lens, np.array(self.frames), shapes, materials)
        depth[material == Material.NONE.value] = 0
        return depth, material
