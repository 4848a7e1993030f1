"""Set a second model's answers beside a model-labelled set, and keep what they support.

    python confirm_labels.py DATA/taught/actions --model DATA/start/body-accurate.onnx

It writes `confirmed.json` beside the set's `keypoints.json`. Where the two models agree, a joint
gets their mean. Where they disagree and the second is sure, it loses its label. A joint without a
label gets the second model's if that is very sure.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from kinesic.body.estimate import BodyEstimator
from kinesic.core.picture import Picture
from kinesic.core.skeleton import JOINTS, RIGHT_WITHIN, frontal_width, neck_of
from kinesic.io.pictures import read_picture

SURE, VERY_SURE = 0.8, 0.93
REACH_WIDTHS = 1.5
"""Further from the neck, a joint may lie outside the second model's crop, so its label stays."""


def confirmed(labels: np.ndarray, picture: Picture, estimator: BodyEstimator) -> np.ndarray:
    """`labels` are COCO's triples, in the order of our joints."""
    xy = np.where(labels[:, 2:] > 0, labels[:, :2], np.nan)
    neck, width = neck_of(xy), frontal_width(xy)
    if not width > 4:
        return labels
    second = estimator.estimate([picture], np.array([[*neck, width]])).values[0]
    seen, confidence = labels[:, 2] == 2, np.nan_to_num(second[:, 2])
    agree = seen & (np.linalg.norm(second[:, :2] - xy, axis=1) <= RIGHT_WITHIN * width)
    near = np.linalg.norm(xy - neck, axis=1) <= REACH_WIDTHS * width
    added = (labels[:, 2] == 0) & (confidence >= VERY_SURE)
    labels[agree, :2] = (xy + second[:, :2])[agree] / 2
    labels[seen & ~agree & near & (confidence >= SURE), 2] = 0
    labels[added, :2], labels[added, 2] = second[added, :2], 2
    return labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True)
    arguments = parser.parse_args()
    estimator = BodyEstimator.open(pose=arguments.model)
    coco = json.loads((arguments.folder / "keypoints.json").read_text())
    files = {image["id"]: arguments.folder / image["file_name"] for image in coco["images"]}
    ours = [coco["categories"][0]["keypoints"].index(name) for name in JOINTS]
    for person in coco["annotations"]:
        labels = np.reshape(person["keypoints"], (-1, 3)).astype(float)
        picture = Picture.from_rgb(read_picture(files[person["image_id"]]))
        labels[ours] = confirmed(labels[ours], picture, estimator)
        person["keypoints"] = labels.round(2).ravel().tolist()
    coco["info"]["description"] += ". Checked against kinesic's accurate model."
    (arguments.folder / "confirmed.json").write_text(json.dumps(coco))


if __name__ == "__main__":
    main()
