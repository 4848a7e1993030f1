"""Writing labelled frames as a COCO keypoint set, with their neighbours, masks and mean."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.body.context import video_means
from kinesic.body.estimators import AnyBodyEstimator
from kinesic.body.masks import mask_of
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import COCO_JOINTS
from kinesic.core.warp import inside, rescaling, transform_points
from kinesic.io.pictures import write_picture
from kinesic.labelling.select import Labels
from kinesic.results.formats.coco import coco_keypoints
from kinesic.results.replay import replay
from kinesic.results.tracks import Tracks

VERSION = 1
OWN_FILES = r"keypoints\.json|images|masks|(images|masks)/\d+_(\d{6,}|mean)\.(jpg|png)"
"""The names in a set that kinesic wrote. A folder with other names is never replaced."""
_SHOULDER_PIXELS = 64
"""Pictures are shrunk to this shoulder width, which is still more than a crop uses."""


class CocoSet:
    """A COCO keypoint set that is being written. Call `add` for each recording, then `finish`.

    Args:
        folder: Where to write it.
        offsets: The neighbouring frames to store with each labelled one, such as (-1, 1).
        masker: The estimator that makes person masks, or None for no masks.
    """

    def __init__(
        self, folder: Path, offsets: Sequence[int] = (), masker: AnyBodyEstimator | None = None
    ) -> None:
        self.folder, self.offsets, self.masker = folder, offsets, masker
        self.images: list[dict[str, Any]] = []
        self.annotations: list[dict[str, Any]] = []
        self._recordings = 0
        for name in ("images", "masks"):
            (folder / name).mkdir(parents=True)

    def add(
        self, recording: Recording[Picture], tracks: Tracks, labels: Labels, fields: dict[str, Any]
    ) -> None:
        """Write one recording's labelled frames. `fields` go into each picture's entry."""
        if not len(labels.frame_index):
            return
        self._recordings += 1
        row_of = {index: row for row, index in enumerate(labels.frame_index.tolist())}
        offsets = [] if tracks.files is not None else self.offsets
        last, median_width = len(tracks.frame) - 1, np.median(labels.width)
        wanted = {min(max(index + offset, 0), last) for index in row_of for offset in (0, *offsets)}
        written, entries = set(), {}
        for index, image in replay(recording, tracks):
            if index in wanted:
                width = median_width if tracks.files is None else labels.width[row_of[index]]
                affine, pixels = _shrink(image, _SHOULDER_PIXELS / width)
                write_picture(self.folder / self._name(index), pixels)
                written.add(index)
                if index in row_of:
                    xy = transform_points(np.linalg.inv(affine), labels.xy[row_of[index]])
                    entries[index] = self._add_person(index, pixels, xy)
                    entries[index] |= {"frame": int(tracks.frame[index]), **fields}
        if offsets:
            mean = f"images/{self._recordings}_mean.jpg"
            picture = next(iter(video_means(recording).values()))
            write_picture(self.folder / mean, _shrink(picture, _SHOULDER_PIXELS / median_width)[1])
            for index, entry in entries.items():
                near = {offset: min(max(index + offset, 0), last) for offset in offsets}
                names = {k: self._name(i if i in written else index) for k, i in near.items()}
                entry |= {"neighbour_files": names, "mean_file": mean}

    def _name(self, index: int, folder: str = "images", suffix: str = ".jpg") -> str:
        return f"{folder}/{self._recordings}_{index:06d}{suffix}"

    def _add_person(self, index: int, pixels: np.ndarray, xy: np.ndarray) -> dict[str, Any]:
        number, (height, width) = len(self.images) + 1, pixels.shape[:2]
        entry = {"id": number, "file_name": self._name(index), "width": width, "height": height}
        if self.masker:
            entry["mask_file"] = self._name(index, "masks", ".png")
            mask = mask_of(self.masker, Picture.from_rgb(pixels), xy[None])
            write_picture(self.folder / str(entry["mask_file"]), mask)
        corner, extent = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0) - np.nanmin(xy, axis=0)
        self.images.append(entry)
        self.annotations.append(
            {
                "id": number,
                "image_id": number,
                "category_id": 1,
                "iscrowd": 0,
                "keypoints": coco_keypoints(xy, 1 + inside(xy, (width, height))),
                "num_keypoints": int(np.isfinite(xy[:, 0]).sum()),
                "bbox": np.round([*corner, *extent], 1).tolist(),
                "area": round(float(extent.prod()), 1),
            }
        )
        return entry

    def finish(self, description: str) -> None:
        """Write `keypoints.json`."""
        coco = {
            "info": {"description": description, "kinesic_version": VERSION},
            "licenses": [],
            "images": self.images,
            "annotations": self.annotations,
            "categories": [{"id": 1, "name": "person", "keypoints": COCO_JOINTS}],
        }
        (self.folder / "keypoints.json").write_text(json.dumps(coco))


def _shrink(image: Picture, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    """The affine map (3, 3) from the shrunk picture to `image`, and its pixels. Never enlarges."""
    width, height = (max(round(side * min(zoom, 1)), 1) for side in image.size)
    affine = rescaling(image.size[0] / width, image.size[1] / height)
    return affine, image.crop(affine, (width, height))
