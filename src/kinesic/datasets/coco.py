"""COCO keypoint files. An image may also name its group, mask, neighbours, mean and others."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from kinesic.datasets.labelled import LabelledPicture, in_our_order


def load_coco(path: Path) -> list[LabelledPicture]:
    coco = json.loads(path.read_bytes())
    names = {
        category["id"]: [name.strip().lower() for name in category.get("keypoints", [])]
        for category in coco["categories"]
    }
    people, outlines, unlabelled = defaultdict(list), defaultdict(list), defaultdict(list)
    for person in coco["annotations"]:
        image_id, ours = person["image_id"], np.zeros((1, 3))
        if person.get("keypoints") and not person.get("iscrowd"):
            triples = np.reshape(person["keypoints"], (-1, 3))
            ours = in_our_order(triples, names[person["category_id"]], missing=0)
        if ours[:, 2].any():
            people[image_id].append(ours)
            outlines[image_id].append(person.get("bbox") or [np.nan] * 4)
        elif person.get("bbox"):
            unlabelled[image_id].append(person["bbox"])
    folder = _picture_folder(path, coco["images"][0]["file_name"])
    pictures = []
    for image in coco["images"]:
        if image["id"] in people:
            labels = np.stack(people[image["id"]])
            others = image.get("other_people")
            pictures.append(
                LabelledPicture(
                    source=folder / image["file_name"],
                    group=str(image.get("group", image["id"])),
                    xy=np.where(labels[..., 2:] > 0, labels[..., :2], np.nan),
                    hidden=labels[..., 2] == 1,
                    mask=folder / image["mask_file"] if "mask_file" in image else None,
                    neighbours={
                        int(later): folder / name
                        for later, name in image.get("neighbour_files", {}).items()
                    },
                    mean=folder / image["mean_file"] if "mean_file" in image else None,
                    outlines=_corners(outlines[image["id"]]),
                    other_people=(
                        None if others is None else _corners(others + unlabelled[image["id"]])
                    ),
                )
            )
    return pictures


def _corners(boxes: list[list[float]]) -> np.ndarray:
    """From COCO's left, top, width and height."""
    return np.array(boxes, float).reshape(-1, 2, 2).cumsum(axis=1)


def _picture_folder(path: Path, name: str) -> Path:
    """Beside the file, in `images`, or where COCO's own download has them."""
    split = path.stem.rpartition("_")[2]
    folders = (path.parent, path.parent / "images", path.parent.parent / split)
    return next((folder for folder in folders if (folder / name).is_file()), path.parent)
