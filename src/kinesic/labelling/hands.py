"""Choosing a teacher's hands that can be trusted, and writing them as a COCO set of crops."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.hand import BASE, HAND_POINTS, HANDS
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.warp import inside, transform_points, view_around
from kinesic.io.pictures import write_picture
from kinesic.labelling.coco_set import VERSION
from kinesic.labelling.select import farthest_first, is_smooth
from kinesic.results.replay import replay
from kinesic.results.tracks import Tracks

_LEAST_CONFIDENCE, _LEAST_SIZE_PIXELS, _LEAST_SHARE_SMOOTH = 0.75, 16, 0.9
_NEW_SHAPE_SIZES = 0.06
"""How far some point must move against the base for a hand to count as different."""
_CROP_SIZES, _MOST_CROP_PIXELS = 3.0, 224


@dataclass(frozen=True)
class HandLabels:
    frame_index: np.ndarray
    side: np.ndarray
    """Of the words "left" and "right", as pictured."""
    points: np.ndarray
    """(hands, 21, 3). Depth is NaN if the teacher gives none."""

    def __getitem__(self, rows: np.ndarray) -> "HandLabels":
        return HandLabels(self.frame_index[rows], self.side[rows], self.points[rows])

    def __len__(self) -> int:
        return len(self.frame_index)


def hands_of(tracks: Tracks, trusted: bool = True) -> HandLabels:
    """The first person's whole hands. Trusted ones are also confident, and smooth over time."""
    main, found = tracks.person(int(tracks.people[0])), []
    for side, channel in HANDS.items():
        if (hand := main.series.get(channel.name)) is None:
            raise KinesicError("the teacher's tracks have no hands")
        xy = hand.values[..., :2]
        size = _sizes(xy)
        good = (size >= _LEAST_SIZE_PIXELS) & ~hand.filled.any(axis=1)
        if trusted:
            good &= hand.confidence.mean(axis=1) >= _LEAST_CONFIDENCE
        if trusted and tracks.files is None and len(xy) > 2:
            smooth = is_smooth(xy, size, tracks.time, tracks.shot)
            good[1:-1] &= smooth.mean(axis=1) >= _LEAST_SHARE_SMOOTH
        points = np.full((good.sum(), len(HAND_POINTS), 3), np.nan)
        points[..., : hand.values.shape[-1]] = hand.values[good]
        found.append((np.flatnonzero(good), np.full(len(points), side), points))
    return HandLabels(*(np.concatenate(own) for own in zip(*found, strict=True)))


def diverse_hands(labels: HandLabels, limit: int) -> HandLabels:
    xy = labels.points[..., :2]
    shapes = (xy - xy[:, [BASE]]) / _sizes(xy)[:, None, None]
    return labels[farthest_first(shapes, _NEW_SHAPE_SIZES, limit)]


def _sizes(xy: np.ndarray) -> np.ndarray:
    """NaN for a hand that lacks a point."""
    return np.ptp(xy, axis=1).max(axis=1)


class HandSet:
    """A set that is being written. Call `add` for each recording, then `finish`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.images: list[dict[str, Any]] = []
        self.annotations: list[dict[str, Any]] = []
        self._recordings = 0
        (folder / "images").mkdir(parents=True)

    def add(
        self,
        recording: Recording[Picture],
        tracks: Tracks,
        hands: HandLabels,
        fields: dict[str, Any],
    ) -> None:
        """`fields` go into each picture's entry."""
        self._recordings += 1
        for index, image in replay(recording, tracks) if len(hands) else ():
            for row in np.flatnonzero(hands.frame_index == index):
                own = {"frame": int(tracks.frame[index]), **fields}
                self._add_hand(image, str(hands.side[row]), hands.points[row], own)

    def _add_hand(self, image: Picture, side: str, points: np.ndarray, own: dict[str, Any]) -> None:
        xy, number = points[:, :2], len(self.images) + 1
        span = _CROP_SIZES * float(_sizes(xy[None])[0])
        pixels = min(round(span), _MOST_CROP_PIXELS)
        step, name = span / pixels, f"images/{self._recordings}_{number:06d}.jpg"
        view = view_around((xy.min(axis=0) + xy.max(axis=0)) / 2, step, (pixels, pixels))
        write_picture(self.folder / name, image.crop(view, (pixels, pixels)))
        self.images.append(
            {"id": number, "file_name": name, "width": pixels, "height": pixels} | own
        )
        in_crop = transform_points(np.linalg.inv(view), xy)
        keypoints = zip(
            *in_crop.round(1).T.tolist(), (1 + inside(xy, image.size)).tolist(), strict=True
        )
        annotation = {
            "id": number,
            "image_id": number,
            "category_id": 1,
            "keypoints": [number for point in keypoints for number in point],
            "side": side,
        }
        if np.isfinite(points[:, 2]).all():
            annotation["z"] = np.round(points[:, 2] / step, 1).tolist()
        self.annotations.append(annotation)

    def finish(self, description: str) -> None:
        coco = {
            "info": {"description": description, "kinesic_version": VERSION},
            "images": self.images,
            "annotations": self.annotations,
            "categories": [{"id": 1, "name": "hand", "keypoints": HAND_POINTS}],
        }
        (self.folder / "keypoints.json").write_text(json.dumps(coco))
