"""ICT-FaceKit's head, from its own OBJ files or from one converted .npz file."""

import zipfile
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.synth.head_model import NOSE_AHEAD, HeadModel

_NEUTRAL = "generic_neutral_mesh.obj"
_VERTICES = 26_719
_OUTER = np.r_[0:11_248, 21_451:22_221, 23_021:23_791]
"""The skin and the two eyeballs, without teeth, sockets and lashes."""
_TO_HEAD_FRAME = np.array([10.0, -10.0, -10.0])
"""FaceKit is in centimetres, with y up and the nose along +z."""
_IDENTITY_MODES = 60


def load_ict(path: Path) -> HeadModel:
    """The head model in `path`, coarsened for depth renders."""
    return read_ict(path).coarsened()


def read_ict(path: Path) -> HeadModel:
    """Read the head model in `path`: FaceKit's folder, or a `model.npz`."""
    try:
        for archive in (path, path / "model.npz"):
            if archive.is_file():
                return _from_archive(archive)
        for folder in (path, path / "FaceXModel"):
            if (folder / _NEUTRAL).is_file():
                return _from_face_kit(folder)
    except (KeyError, ValueError, IndexError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise KinesicError(f"cannot read the head model in {path}: {error}") from error
    raise KinesicError(f"{path} holds neither model.npz nor ICT-FaceKit's {_NEUTRAL}")


def _from_archive(path: Path) -> HeadModel:
    with np.load(path, allow_pickle=False) as arrays:
        vertices, triangles, identity, expression, nose_tip = (
            arrays[name] for name in ("vertices", "triangles", "identity", "expression", "nose_tip")
        )
    return HeadModel(vertices, triangles, identity, expression, int(nose_tip))


def _from_face_kit(folder: Path) -> HeadModel:
    neutral = _vertices_in(folder / _NEUTRAL)
    others = sorted(path for path in folder.glob("*.obj") if path.name != _NEUTRAL)
    identities = [path for path in others if path.name.startswith("identity")]
    identity, expression = (
        np.array([_vertices_in(path) - neutral for path in paths]).reshape(-1, len(neutral), 3)
        for paths in (identities[:_IDENTITY_MODES], [p for p in others if p not in identities])
    )
    if not len(identity) or not len(expression):
        raise ValueError("its identity or expression shapes are missing")
    new_index = np.full(_VERTICES, -1)
    new_index[_OUTER] = np.arange(len(_OUTER))
    triangles = new_index[_triangles_in(folder / _NEUTRAL)]
    nose_tip = int(np.argmin(neutral[:, 2]))
    centred = neutral - neutral[nose_tip] - (0, 0, NOSE_AHEAD)
    return HeadModel(
        centred, triangles[(triangles >= 0).all(axis=1)], identity, expression, nose_tip
    )


def _lines_of(path: Path, prefix: bytes) -> list[list[bytes]]:
    return [line.split()[1:] for line in path.read_bytes().splitlines() if line.startswith(prefix)]


def _vertices_in(path: Path) -> np.ndarray:
    vertices = np.array(_lines_of(path, b"v "), float)
    if len(vertices) != _VERTICES:
        raise ValueError(f"{path.name} has {len(vertices)} vertices, not {_VERTICES}")
    return vertices[_OUTER, :3] * _TO_HEAD_FRAME


def _triangles_in(path: Path) -> np.ndarray:
    faces = [[int(corner.split(b"/")[0]) - 1 for corner in face] for face in _lines_of(path, b"f ")]
    return np.array([(f[0], f[i], f[i + 1]) for f in faces for i in range(1, len(f) - 1)])
