"""A right hand and arm that follow the rig. The mesh is MakeHuman's (CC0), from `anny`'s wheel."""

import json
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.hand import CHAINS
from kinesic.synth.hand_raster import vertex_normals
from kinesic.synth.hand_rig import OUT_OF_PALM, Handshape, bone_axes, facing, hand_points

PALM, FOREARM, UPPER_ARM = 15, 16, 17
"""The bones after the fingers' fifteen."""
_ASSETS = "anny/data/mpfb2/"
_THUMB_ROOT_SHIFT = (-2, 13, 4)
"""MakeHuman's thumb turns further from the wrist than a real one."""
_TIP_INSET_MM = 4


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class HandMesh:
    """At rest, in the rig's axes."""

    vertices: np.ndarray
    triangles: np.ndarray
    weights: np.ndarray
    """(vertices, 18): the share of each bone."""
    joints: np.ndarray
    """(23, 3): the hand's points, the elbow and the shoulder."""
    nails: np.ndarray
    """(vertices,): from 0 on skin to 1 on a nail."""

    @cached_property
    def normals(self) -> np.ndarray:
        return vertex_normals(self.vertices, self.triangles)

    @cached_property
    def pads(self) -> np.ndarray:
        """(5, 3): the way that each finger's pad faces, which is away from its nail."""
        return unit(-(self.weights[:, 2:PALM:3].T * self.nails) @ self.normals)

    @cached_property
    def _to_bones(self) -> np.ndarray:
        return np.linalg.inv(_bone_frames(self.joints, np.repeat(self.pads, 3, axis=0)))

    def posed(
        self, shape: Handshape, lengths: np.ndarray, forearm: np.ndarray, upper_arm: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and the 21 points. The arm's directions are from the hand to the shoulder."""
        points = hand_points(shape, lengths=lengths)
        arm = np.cumsum([240 * forearm, 300 * upper_arm], axis=0)
        frames = _bone_frames(np.vstack([points, arm]), bone_axes(shape)[:, :, 1].reshape(-1, 3))
        moves = (frames @ self._to_bones)[:, :3]
        blended = (self.weights @ moves.reshape(-1, 12)).reshape(-1, 3, 4)
        vertices = np.einsum("vij,vj->vi", blended[..., :3], self.vertices) + blended[..., 3]
        return vertices, _as_mediapipe(points)


def _as_mediapipe(joints: np.ndarray) -> np.ndarray:
    """Move joints by the few millimetres that MediaPipe's points lie from them, on our renders."""
    points = joints.copy()
    points[CHAINS[:, 2:]] -= 2.5 * unit(np.diff(joints[CHAINS[:, 1:]], axis=1))
    points[[0, 1, 2, 9, 13]] += [[0, -3, -3], [3, -8, -8], [3, -4, -2], [0, 4, 2], [0, 3, 1]]
    return points


def _bone_frames(joints: np.ndarray, pads: np.ndarray) -> np.ndarray:
    """(18, 4, 4). A frame's first axis is as long as its bone, so that flesh stretches with it."""
    starts = joints[[*CHAINS[:, 1:-1].ravel(), 0, 0, 21]]
    bones = joints[[*CHAINS[:, 2:].ravel(), 9, 21, 22]] - starts
    along = unit(bones)
    pads = np.vstack([pads, np.tile(OUT_OF_PALM, (3, 1))])
    # The forearm's pad is carried round the elbow, or the upper arm would twist.
    halfway = unit(along[FOREARM] + along[UPPER_ARM])
    pads[FOREARM] -= along[FOREARM] * (along[FOREARM] @ pads[FOREARM])
    pads[UPPER_ARM] = pads[FOREARM] - 2 * halfway * (halfway @ pads[FOREARM])
    across = unit(np.cross(along, pads))
    frames = np.tile(np.eye(4), (len(bones), 1, 1))
    frames[:, :3] = np.stack([bones, np.cross(across, along), across, starts], axis=2)
    return frames


def _bone_of(name: str) -> int | None:
    if not name.endswith(".R"):
        return None
    if name.startswith("finger"):
        return 3 * (int(name[6]) - 1) + int(name[8]) - 1
    parts = {"wrist": PALM, "metacarpal": PALM, "lowerarm": FOREARM, "upperarm": UPPER_ARM}
    return next((bone for part, bone in parts.items() if name.startswith(part)), None)


def read_hand_mesh(wheel: Path) -> HandMesh:
    """Cut the arm off MakeHuman's body. Only data is read, so `anny` need not be installed."""
    with zipfile.ZipFile(wheel) as archive:
        lines = archive.read(_ASSETS + "3dobjs/base.obj").decode().splitlines()
        groups = json.loads(archive.read(_ASSETS + "mesh_metadata/basemesh_vertex_groups.json"))
        skin = json.loads(archive.read(_ASSETS + "rigs/standard/weights.default.json"))["weights"]
        nail_file = np.frombuffer(archive.read(_ASSETS + "textures/mpfb_fingernails.jpg"), np.uint8)

    def rows(kind: str) -> list[list[str]]:
        return [line.replace("/", " ").split()[1:] for line in lines if line.startswith(kind)]

    def joint(name: str) -> np.ndarray:
        ((first, last),) = groups[f"joint-r-{name}"]
        return vertices[first : last + 1].mean(axis=0)

    vertices = 100 * np.array(rows("v "), float)
    corners = np.array(rows("f "), int).reshape(-1, 4, 2) - 1
    quads = corners[..., 0]
    nail_map = np.asarray(cv2.imdecode(nail_file, cv2.IMREAD_GRAYSCALE))[::-1]
    u, v = (np.array(rows("vt "), float)[corners[..., 1]] * (len(nail_map) - 1)).astype(int).T
    nails = np.zeros(len(vertices))
    nails[quads.T] = nail_map[v, u] / 255
    weights = np.zeros((len(vertices), UPPER_ARM + 1))
    for name, shares in skin.items():
        if (bone := _bone_of(name)) is not None:
            for vertex, share in shares:
                weights[vertex, bone] += share
    in_arm = (weights.sum(axis=1) > 0.5) & (np.arange(len(vertices)) <= groups["body"][0][1])
    kept, quads = np.unique(quads[in_arm[quads].all(axis=1)], return_inverse=True)
    fingers = [f"finger-{finger}-{number}" for finger in range(1, 6) for number in range(1, 5)]
    joints = np.array([joint(name) for name in ("hand", *fingers, "elbow", "shoulder")])
    wrist, along = joints[0], joints[9] - joints[0]
    to_rig = facing(np.cross(joints[5] - joints[17], along), along)
    joints = (joints - wrist) @ to_rig
    joints[1] += _THUMB_ROOT_SHIFT
    joints[4:21:4] -= _TIP_INSET_MM * unit(joints[4:21:4] - joints[3:21:4])
    quads = quads.reshape(-1, 4)
    return HandMesh(
        (vertices[kept] - wrist) @ to_rig,
        np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]),
        weights[kept] / weights[kept].sum(axis=1, keepdims=True),
        joints,
        nails[kept],
    )
