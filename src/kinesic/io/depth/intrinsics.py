"""Intrinsics from the files that people keep them in. They are never guessed."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.errors import KinesicError
from kinesic.core.parse import parse_number, parse_numbers

Intrinsics = Camera | str | Path | tuple[float, ...] | None
HOW_TO_PASS = "pass --intrinsics fx,fy,cx,cy, or a depth.cal, JSON or camera_info YAML file"
_MAX_FILE_BYTES = 1 << 20
_DISTORTION_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_PINHOLE_MODELS = {"plumb bob", "rational polynomial", "brown conrady", "none", ""}
_INVERSE_MODEL = "inverse brown conrady"


def camera_from(intrinsics: Intrinsics) -> Camera | None:
    """The camera for what the user passed: a `Camera`, a file, or fx, fy, cx, cy and distortion."""
    if intrinsics is None or isinstance(intrinsics, Camera):
        return intrinsics
    if isinstance(intrinsics, str | Path):
        if Path(intrinsics).is_file():
            return read_intrinsics(Path(intrinsics))
        try:
            intrinsics = parse_numbers(str(intrinsics))
        except ValueError:
            raise KinesicError(f"{intrinsics} is neither a file nor fx,fy,cx,cy") from None
    if len(intrinsics) not in (4, 8, 9, 12):
        raise KinesicError("intrinsics are fx,fy,cx,cy, and then 4, 5 or 8 distortion terms if any")
    fx, fy, cx, cy, *distortion = intrinsics
    return Camera(fx, fy, cx, cy, tuple(distortion))


def intrinsics_files(folder: Path) -> list[Path]:
    """The files in `folder` whose names mark them as intrinsics."""

    def is_intrinsics(path: Path) -> bool:
        name = path.name.lower()
        is_ros = "camera_info" in name and name.endswith((".yaml", ".yml"))
        return not name.startswith(".") and (is_ros or name in ("depth.cal", "intrinsics.json"))

    return sorted(filter(is_intrinsics, folder.iterdir()))


def names_rectified(name: str) -> bool:
    """Whether a topic or a folder is called as ROS calls images without distortion."""
    return "image_rect" in name.lower()


def camera_in_folder(folder: Path, rectified: bool = False) -> Camera | None:
    """The camera that a folder's intrinsics files agree on, or None if it has none."""
    files = intrinsics_files(folder)
    files = [path for path in files if "depth" in path.name.lower()] or files
    cameras = [read_intrinsics(path, rectified) for path in files]
    if any(not np.allclose(camera.matrix, cameras[0].matrix, atol=0.01) for camera in cameras):
        names = " and ".join(path.name for path in files)
        raise KinesicError(f"{names} disagree: pass the depth camera's with --intrinsics")
    return cameras[0] if cameras else None


def read_intrinsics(path: Path, rectified: bool = False) -> Camera:
    """Read BIWI's `.cal`, or the JSON or YAML of ROS, RealSense, Open3D or OpenCV."""
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise KinesicError(f"{path} is too large to hold intrinsics")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() == ".cal":
            return _from_biwi(numbers_in(text))
        return camera_of_fields(lower_keys(parse_mapping(text, path)), rectified)
    except KeyError as error:
        raise KinesicError(f"cannot read intrinsics from {path}: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, KinesicError) as error:
        raise KinesicError(f"cannot read intrinsics from {path}: {error}") from error


def parse_mapping(text: str, path: Path) -> Any:
    """Parse JSON or YAML, by the suffix of `path`. Raises ValueError."""
    if path.suffix.lower() == ".json":
        return json.loads(text)
    import yaml

    try:
        # `ros2 topic echo` ends each message with a document marker.
        return next(filter(None, yaml.safe_load_all(text)), {})
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error


def lower_keys(fields: dict[Any, Any]) -> dict[str, Any]:
    """The same mapping, with stripped lower-case keys."""
    return {str(key).strip().lower(): value for key, value in fields.items()}


def numbers_in(text: str) -> np.ndarray:
    """All whitespace-separated numbers on the lines that begin with one."""
    lines = [line for line in text.splitlines() if re.match(r"\s*[-+.]?\d", line)]
    return np.array([parse_number(word) for line in lines for word in line.split()])


def _from_biwi(numbers: np.ndarray) -> Camera:
    if len(numbers) not in (9, 13, 25, 27):
        raise ValueError(f"it has {len(numbers)} numbers, and BIWI's layout has 27")
    size = numbers[25:] if len(numbers) == 27 else (None, None)
    return camera_of_matrix(numbers[:9], numbers[9:13], *size)


def camera_of_fields(fields: dict[str, Any], rectified: bool = False) -> Camera:
    """The camera under any of the usual lower-case names. Raises KeyError or ValueError."""

    def first(*names: str) -> Any:
        value = next((fields[name] for name in names if name in fields), None)
        return lower_keys(value)["data"] if isinstance(value, dict) else value

    size = first("width", "image_width"), first("height", "image_height")
    distortion = first("distortion_coefficients", "d", "distortion", "coeffs", "dist_coeffs")
    distortion = distortion or [fields.get(term, 0) for term in _DISTORTION_TERMS]
    model = first("distortion_model") or ""
    # RealSense calls it `model`, which in other files is the camera's make.
    if "ppx" in fields and isinstance(fields.get("model"), str):
        model = model or fields["model"]
    if (matrix := first("intrinsic_matrix", "camera_matrix", "k")) is None:
        cx, cy = (fields[f"pp{axis}" if f"pp{axis}" in fields else f"c{axis}"] for axis in "xy")
        matrix = [fields["fx"], 0, cx, 0, fields["fy"], cy, 0, 0, 1]
    if rectified and (projection := first("projection_matrix", "p")) is not None:
        return rectified_camera(projection, matrix, *size)
    return camera_of_matrix(matrix, distortion, *size, model)


def rectified_camera(projection: Any, matrix: Any, width: Any, height: Any) -> Camera:
    """The camera of ROS's rectified images: the left of P, or K where a driver leaves P empty."""
    left = np.array(projection, float).reshape(3, 4)[:, :3]
    return camera_of_matrix(left if left.any() else matrix, (), width, height)


def camera_of_matrix(
    matrix: Any, distortion: Any, width: Any, height: Any, model: str = ""
) -> Camera:
    """A camera from its 3x3 matrix, in row order or, as Open3D writes it, in column order."""
    k = np.array(matrix, float).reshape(3, 3)
    k = k.T if k[2, :2].any() else k
    if k[2].tolist() != [0, 0, 1]:
        raise KinesicError("the camera matrix does not end in 0 0 1")
    terms = tuple(np.array(distortion, float).ravel().tolist())
    kind = model.lower().removeprefix("distortion.").replace("_", " ")
    is_inverse = kind == _INVERSE_MODEL and any(terms)
    if kind not in _PINHOLE_MODELS | {_INVERSE_MODEL} and (any(terms) or kind == "equidistant"):
        raise KinesicError(f"the distortion model {model!r} is not supported: rectify the frames")
    size = (int(width), int(height)) if width and height else None
    fx, fy, cx, cy = k[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()
    return Camera(fx, fy, cx, cy, terms if any(terms) else (), size, is_inverse)
