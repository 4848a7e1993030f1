"""Square crops of hands and faces, and the COCO sets that list them.

Points are x, y and depth, in pixels.
"""

import json
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

NAMES = ["wrist"] + [
    f"{finger}{joint}"
    for finger in ("thumb", "index", "middle", "ring", "pinky")
    for joint in (1, 2, 3, 4)
]
CROP_PIXELS, HAND_CONTEXT = 192, 3.0


class Reading(NamedTuple):
    points: np.ndarray
    presence: float
    rightness: float
    """How sure the network is of a right hand, as pictured."""
    spread: float = 0.0
    """Mean distance between two passes, in hand sizes."""


def size_of(points: np.ndarray) -> float:
    return float(np.ptp(points[:, :2], axis=0).max())


def warp(picture: np.ndarray, to_crop: np.ndarray, pixels: int) -> np.ndarray:
    """An affine crop that does not alias."""
    zoom = abs(np.linalg.det(to_crop[:, :2])) ** 0.5
    factor = int(np.clip(np.ceil(0.75 / zoom), 1, 4))
    larger = to_crop * factor + [0, 0, (factor - 1) / 2]
    crop = cv2.warpAffine(picture, larger, (pixels * factor,) * 2)
    return cv2.resize(crop, (pixels, pixels), interpolation=cv2.INTER_AREA)


def write_crop(out: Path, name: str, rgb, points, context: float) -> tuple[dict, np.ndarray]:
    """Save a square around the points. Return its COCO image and the points in it."""
    centre = (points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2
    zoom = CROP_PIXELS / (context * size_of(points))
    shift = (CROP_PIXELS - 1) / 2 - zoom * centre
    crop = warp(rgb, np.column_stack([np.eye(2) * zoom, shift]), CROP_PIXELS)
    file_name = f"images/{name}.jpg"
    cv2.imwrite(str(out / file_name), crop[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])
    corners = np.array([[0, 0], np.subtract(rgb.shape[1::-1], 1)]) * zoom + shift
    valid = np.ceil(corners).clip(0, CROP_PIXELS).astype(int).ravel().tolist()
    image = {"file_name": file_name, "width": CROP_PIXELS, "height": CROP_PIXELS, "valid": valid}
    return image, points * zoom + [*shift, 0]


def keypoints(points: np.ndarray, valid: list[int]) -> list[float]:
    inside = ((points[:, :2] >= valid[:2]) & (points[:, :2] < valid[2:])).all(axis=1)
    return np.column_stack([points[:, :2].round(1), 1 + inside]).ravel().tolist()


def write_hand(out: Path, name: str, rgb, hand: Reading, side: str, group: str) -> list[dict]:
    """Save a hand's crop. Return its COCO image and annotation, without ids."""
    image, points = write_crop(out, name, rgb, hand.points, HAND_CONTEXT)
    annotation = {
        "keypoints": keypoints(points, image["valid"]),
        "side": side,
        "z": points[:, 2].round(1).tolist(),
        "spread": round(hand.spread, 3),
        "size": round(size_of(hand.points)),
        "presence": round(hand.presence, 2),
        "rightness": round(hand.rightness, 2),
    }
    return [image | {"group": group}, annotation]


def write_set(out: Path, rows: list, description: str, category: str = "hand", names=NAMES) -> None:
    coco = {
        "info": {"description": description},
        "images": [{"id": i} | image for i, (image, _) in enumerate(rows, 1)],
        "annotations": [
            {"id": i, "image_id": i, "category_id": 1} | annotation
            for i, (_, annotation) in enumerate(rows, 1)
        ],
        "categories": [{"id": 1, "name": category, "keypoints": names}],
    }
    (out / "keypoints.partial").write_text(json.dumps(coco))
    (out / "keypoints.partial").replace(out / "keypoints.json")
