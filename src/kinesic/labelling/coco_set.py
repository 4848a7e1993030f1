"""Writing labelled frames as a COCO keypoint set, with their neighbours, masks and mean."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.body.context import video_means
from kinesic.body.estimate import BodyEstimator
from kinesic.body.masks import mask_of
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import COCO_JOINTS
from kinesic.core.warp import inside, rescaling, through
from kinesic.io.pictures import write_picture
from kinesic.labelling.select import Labels
from kinesic.results.base import Tracks
from kinesic.results.formats.coco import coco_keypoints
from kinesic.results.replay import replay

VERSION = 1
OWN_FILES = r"keypoints\.json|images|masks|(images|masks)/\d+_(\d{6,}|mean)\.(jpg|png)"
_STORED_WIDTH = 64
"""Pictures shrink until shoulders are this many pixels apart, which is more than a crop uses."""


class CocoSet:
    def __init__(
        self, folder: Path, offsets: Sequence[int] = (), masker: BodyEstimator | None = None
    ) -> None:
        self.folder, self.offsets, self.masker = folder, offsets, masker
        self.images: list[dict[str, Any]] = []
        self.annotations: list[dict[str, Any]] = []
        self._recordings = 0
        for name in ("images", "masks"):
            (folder / name).mkdir(parents=True)

    def add(
        self,
        recording: Recording[Picture],
        tracks: Tracks,
        labels: Labels,
        fields: dict[str, Any],
    ) -> None:
        """`fields`, such as the group, go into each picture's entry."""
        if not len(labels.places):
            return
        self._recordings += 1
        row_of = {place: row for row, place in enumerate(labels.places.tolist())}
        offsets = [] if tracks.files is not None else self.offsets
        last, usual = len(tracks.frame) - 1, np.median(labels.width)
        wanted = {min(max(at + later, 0), last) for at in row_of for later in (0, *offsets)}
        written, entries = set(), {}
        for at, image in replay(recording, tracks):
            if at in wanted:
                width = usual if tracks.files is None else labels.width[row_of[at]]
                view, pixels = _shrunk(image, _STORED_WIDTH / width)
                write_picture(self.folder / self._name(at), pixels)
                written.add(at)
                if at in row_of:
                    xy = through(np.linalg.inv(view), labels.xy[row_of[at]])
                    entries[at] = self._add_person(at, pixels, xy)
                    entries[at] |= {"frame": int(tracks.frame[at]), **fields}
        if offsets:
            mean = f"images/{self._recordings}_mean.jpg"
            picture = next(iter(video_means(recording).values()))
            write_picture(self.folder / mean, _shrunk(picture, _STORED_WIDTH / usual)[1])
            for at, entry in entries.items():
                near = {later: min(max(at + later, 0), last) for later in offsets}
                names = {later: self._name(p if p in written else at) for later, p in near.items()}
                entry |= {"neighbour_files": names, "mean_file": mean}

    def _name(self, place: int, folder: str = "images", suffix: str = ".jpg") -> str:
        return f"{folder}/{self._recordings}_{place:06d}{suffix}"

    def _add_person(self, place: int, pixels: np.ndarray, xy: np.ndarray) -> dict[str, Any]:
        number, (height, width) = len(self.images) + 1, pixels.shape[:2]
        entry = {"id": number, "file_name": self._name(place), "width": width, "height": height}
        if self.masker:
            entry["mask_file"] = self._name(place, "masks", ".png")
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
        coco = {
            "info": {"description": description, "kinesic_version": VERSION},
            "licenses": [],
            "images": self.images,
            "annotations": self.annotations,
            "categories": [{"id": 1, "name": "person", "keypoints": COCO_JOINTS}],
        }
        (self.folder / "keypoints.json").write_text(json.dumps(coco))


def _shrunk(image: Picture, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    width, height = (max(round(side * min(zoom, 1)), 1) for side in image.size)
    view = rescaling(image.size[0] / width, image.size[1] / height)
    return view, image.crop(view, (width, height))
