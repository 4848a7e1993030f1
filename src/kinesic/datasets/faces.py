"""COCO keypoint sets of iBUG's 68 points, whose faces may also have angles and signals."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.face import EXPRESSION, FACE

POINTS = len(FACE.skeleton.names)
_NO_ANGLES, _NO_SIGNALS = np.full(3, np.nan), np.full(len(EXPRESSION.labels), np.nan)
_NO_BOX, _ALL_VISIBLE = np.full(4, np.nan), np.ones(POINTS, bool)


class FaceLabel(NamedTuple):
    """One face in one picture. What is not labelled is NaN."""

    path: Path
    group: str
    points: np.ndarray
    """(68, 2) in pixels."""
    angles: np.ndarray = _NO_ANGLES
    """Yaw, pitch and roll in degrees."""
    signals: np.ndarray = _NO_SIGNALS
    visible: np.ndarray = _ALL_VISIBLE
    """(68,): false where a point is known to be covered."""
    bbox: np.ndarray = _NO_BOX
    """Left, top, width and height."""
    eyes_closed: bool = False


def read_faces(folder: Path) -> list[FaceLabel]:
    """The faces of `folder/keypoints.json`."""
    file = folder / "keypoints.json"
    try:
        coco = json.loads(file.read_bytes())
        images = {image["id"]: image for image in coco["images"]}
        return [_face(folder, images[face["image_id"]], face) for face in coco["annotations"]]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise KinesicError(f"cannot read {file} as faces of {POINTS} points: {error}") from error


def _face(folder: Path, image: dict[str, Any], annotation: dict[str, Any]) -> FaceLabel:
    keypoints = np.array(annotation["keypoints"], np.float32).reshape(POINTS, 3)
    visible = np.ones(POINTS, bool)
    visible[annotation.get("covered", [])] = False
    return FaceLabel(
        folder / image["file_name"],
        str(image.get("group", image["file_name"])),
        np.where(keypoints[:, 2:] > 0, keypoints[:, :2], np.nan),
        np.array(annotation.get("angles", _NO_ANGLES), float).reshape(_NO_ANGLES.shape),
        np.array(annotation.get("signals", _NO_SIGNALS), float).reshape(_NO_SIGNALS.shape),
        visible,
        np.array(annotation.get("bbox", _NO_BOX), float).reshape(_NO_BOX.shape),
        bool(annotation.get("eyes_closed")),
    )


def write_faces(folder: Path, faces: Sequence[FaceLabel], description: str) -> None:
    """Write `folder/keypoints.json`, for faces with all points and paths relative to `folder`."""
    images, annotations = [], []
    for number, face in enumerate(faces, 1):
        images.append({"id": number, "file_name": face.path.as_posix(), "group": face.group})
        corner = face.points.min(axis=0)
        numbers = {
            "keypoints": np.column_stack([face.points, np.full(POINTS, 2)]).ravel(),
            "bbox": np.concatenate([corner, face.points.max(axis=0) - corner]),
            "angles": face.angles,
            "signals": face.signals,
        }
        annotations.append(
            {"id": number, "image_id": number, "category_id": 1}
            | {"covered": np.flatnonzero(~face.visible).tolist()}
            | {
                name: values.astype(float).round(3).tolist()
                for name, values in numbers.items()
                if np.isfinite(values).all()
            }
        )
    coco = {
        "info": {"description": description},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 1, "name": "face", "keypoints": FACE.skeleton.names}],
    }
    (folder / "keypoints.json").write_text(json.dumps(coco), encoding="utf-8")
