"""Where several sensors stand: a 4x4 matrix each, from its frame to the world's, in millimetres."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.rotation import nearest_rotation, rigid
from kinesic.core.version import check_version
from kinesic.io.depth.intrinsics import lower_keys, parse_mapping

Extrinsics = str | Path | Sequence[np.ndarray] | np.ndarray | None
EXTRINSICS_VERSION = 1


def extrinsics_from(given: Extrinsics, sensors: int) -> np.ndarray | None:
    """Validate the user's extrinsics: a JSON or YAML file, or one 3x4 or 4x4 matrix a sensor.

    Returns:
        (sensors, 4, 4) rigid transforms, or None if none were given.
    """
    if given is None:
        return None
    try:
        listed: Any = given
        if isinstance(given, str | Path):
            listed = parse_mapping(Path(given).read_text(encoding="utf-8-sig"), Path(given))
        if isinstance(listed, dict):
            fields = lower_keys(listed)
            check_version(int(fields.get("version", 1)), EXTRINSICS_VERSION, "the extrinsics file")
            listed = fields["sensor_to_world"]
        matrices = np.array(listed, float).reshape(len(listed), -1, 4)
    except (ValueError, KeyError, TypeError) as error:
        name = given if isinstance(given, str | Path) else "extrinsics"
        raise KinesicError(f"{name} must hold a list of 4x4 matrices: {error}") from error
    if len(matrices) != sensors:
        raise KinesicError(f"there are {sensors} recordings, but extrinsics for {len(matrices)}")
    for number, matrix in enumerate(matrices, start=1):
        is_rigid = len(matrix) == 3 or (len(matrix) == 4 and np.allclose(matrix[3], (0, 0, 0, 1)))
        is_rigid = is_rigid and bool(np.isfinite(matrix).all())
        if not is_rigid or np.abs(nearest_rotation(matrix[:3, :3]) - matrix[:3, :3]).max() > 0.02:
            raise KinesicError(
                f"matrix {number} of the extrinsics is no rotation and shift, by rows"
            )
    return np.array([rigid(nearest_rotation(m[:3, :3]), m[:3, 3]) for m in matrices])
