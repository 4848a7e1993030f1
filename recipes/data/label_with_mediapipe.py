"""Write the model-labelled COCO sets that the body recipes name, with MediaPipe as the teacher.

Run it in the peer environment (docs/benchmarks.md), since kinesic does not depend on MediaPipe.
`prepare` has the commands.
"""

import argparse
import csv
import json
import shutil
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np

LANDMARK_OF = {
    "nose": 0, "left_eye": 2, "right_eye": 5, "left_ear": 7, "right_ear": 8,
    "left_shoulder": 11, "right_shoulder": 12, "left_elbow": 13, "right_elbow": 14,
    "left_wrist": 15, "right_wrist": 16, "left_hip": 23, "right_hip": 24,
    "left_knee": 25, "right_knee": 26, "left_ankle": 27, "right_ankle": 28,
}  # fmt: skip
SHOULDERS, ARMS, EYES_AND_HIPS = [5, 6], [7, 8, 9, 10], [1, 2, 11, 12]
STORED_SHOULDER_WIDTH = 64
FRAME_STEP = 3


def teacher(stills: bool):
    return mp.solutions.pose.Pose(
        static_image_mode=stills,
        model_complexity=2,
        smooth_landmarks=False,
        enable_segmentation=True,
        smooth_segmentation=False,
    )


def keypoints_of(result, width: int, height: int) -> np.ndarray:
    """COCO triples: 2 for a joint that is seen, 1 for one well outside the picture, else 0."""
    marks = [result.pose_landmarks.landmark[i] for i in LANDMARK_OF.values()]
    points = np.array([[m.x * width - 0.5, m.y * height - 0.5, m.visibility] for m in marks])
    beyond = np.maximum(-points[:, :2], points[:, :2] - [width, height]).max(axis=1)
    seen = (beyond < 0) & (points[:, 2] >= 0.6)
    points[:, 2] = np.where(seen, 2, np.where(beyond > 0.03 * height, 1, 0))
    return points


def write_mask(out: Path, image: dict, mask: np.ndarray) -> None:
    image["mask_file"] = f"masks/{Path(image['file_name']).stem}.png"
    cv2.imwrite(str(out / image["mask_file"]), (mask.clip(0, 1) * 255).astype(np.uint8))


def label_clip(path: Path):
    """Yield (frame number, picture, keypoints, mask) wherever the arms have moved."""
    capture, last = cv2.VideoCapture(str(path)), None
    with teacher(stills=False) as pose:
        for number in range(int(capture.get(cv2.CAP_PROP_FRAME_COUNT))):
            ok, picture = capture.read()
            if not ok or number % FRAME_STEP:
                continue
            result = pose.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            if result.pose_landmarks is None:
                continue
            points = keypoints_of(result, picture.shape[1], picture.shape[0])
            neck = points[SHOULDERS, :2].mean(axis=0)
            size = max(np.ptp(points[SHOULDERS, 0]), 1.4 * np.linalg.norm(points[0, :2] - neck))
            if last is not None and np.abs(points - last)[ARMS, :2].max() < 0.07 * size:
                continue
            last = points.copy()
            zoom = min(1.0, STORED_SHOULDER_WIDTH / size)
            points[:, :2] = (points[:, :2] + 0.5) * zoom - 0.5
            picture, mask = (
                cv2.resize(layer, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
                for layer in (picture, result.segmentation_mask)
            )
            yield number, picture, points, mask


def label_video(source: Path, out: Path) -> dict:
    images, annotations = [], []
    with open(source / "sources.csv", newline="") as listing:
        clips = list(csv.DictReader(listing))
    for clip in clips:
        terms = clip["stated_licence"]
        # The one custom licence among the clips allows only non-commercial use free of charge.
        if not clip["file"].startswith("train/") or "-NC" in terms or "custom" in terms:
            continue
        for number, picture, points, mask in label_clip(source / clip["file"]):
            image = {
                "id": len(images) + 1,
                "file_name": f"images/{Path(clip['file']).stem}_{number:05d}.jpg",
                "width": picture.shape[1],
                "height": picture.shape[0],
                "group": clip["person"],
            }
            cv2.imwrite(str(out / image["file_name"]), picture, [cv2.IMWRITE_JPEG_QUALITY, 95])
            write_mask(out, image, mask)
            images.append(image)
            annotations.append(annotation(image, points))
    return model_labelled(images, annotations)


def annotation(image: dict, points: np.ndarray) -> dict:
    keypoints = points.round(2).ravel().tolist()
    return {"id": image["id"], "image_id": image["id"], "category_id": 1, "keypoints": keypoints}


def model_labelled(images: list[dict], annotations: list[dict]) -> dict:
    return {
        "info": {"description": "Keypoints and masks model-labelled by MediaPipe Pose heavy."},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 1, "name": "person", "keypoints": list(LANDMARK_OF)}],
    }


def pictures_with_poses(source: Path, pose):
    for file in sorted(source.glob("*.jpg")):
        picture = cv2.imread(str(file))
        yield file, picture, pose.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))


def label_pictures(source: Path, out: Path) -> dict:
    """One person a picture. Names that agree up to an underscore are of one video."""
    images, annotations = [], []
    with teacher(stills=True) as pose:
        for file, picture, result in pictures_with_poses(source, pose):
            if result.pose_landmarks is None:
                continue
            height, width = picture.shape[:2]
            image = {
                "id": len(images) + 1,
                "file_name": f"images/{file.name}",
                "group": file.stem.partition("_")[0],
            }
            shutil.copyfile(file, out / image["file_name"])
            write_mask(out, image, result.segmentation_mask)
            images.append(image)
            annotations.append(annotation(image, keypoints_of(result, width, height)))
    return model_labelled(images, annotations)


def keep_empty(source: Path, out: Path) -> None:
    """Copy the pictures in which the teacher finds nobody."""
    with mp.solutions.pose.Pose(True, 0, min_detection_confidence=0.7) as pose:
        for file, _, result in pictures_with_poses(source, pose):
            if result.pose_landmarks is None:
                shutil.copyfile(file, out / "images" / file.name)


def pictures_of(coco: dict, source: Path, out: Path):
    people = {person["image_id"]: person for person in coco["annotations"]}
    for image in coco["images"]:
        shutil.copyfile(source / image["file_name"], out / image["file_name"])
        picture = cv2.imread(str(source / image["file_name"]), cv2.IMREAD_COLOR)
        yield image, people[image["id"]], cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)


def add_pose(source: Path, out: Path) -> dict:
    """Add eyes, hips and a mask wherever the teacher agrees with the set's own labels."""
    coco = json.loads((source / "keypoints.json").read_text())
    with teacher(stills=True) as pose:
        for image, person, picture in pictures_of(coco, source, out):
            result = pose.process(picture)
            if result.pose_landmarks is None:
                continue
            own = np.reshape(person["keypoints"], (-1, 3)).astype(float)
            taught = keypoints_of(result, image["width"], image["height"])
            if np.linalg.norm((own - taught)[[0, *SHOULDERS], :2], axis=1).max() > 15:
                continue
            own[EYES_AND_HIPS] = taught[EYES_AND_HIPS]
            person["keypoints"] = own.round(2).ravel().tolist()
            write_mask(out, image, result.segmentation_mask)
    coco["info"]["description"] += ". Eyes, hips and masks model-labelled by MediaPipe Pose heavy."
    return coco


def add_masks(source: Path, out: Path) -> dict:
    coco = json.loads((source / "keypoints.json").read_text())
    with mp.solutions.selfie_segmentation.SelfieSegmentation(model_selection=0) as segmenter:
        for image, _, picture in pictures_of(coco, source, out):
            write_mask(out, image, segmenter.process(picture).segmentation_mask)
    coco["info"]["description"] += ". Masks model-labelled by MediaPipe Selfie Segmentation."
    return coco


def main() -> None:
    jobs = {
        "video": label_video,
        "pictures": label_pictures,
        "pose": add_pose,
        "masks": add_masks,
        "empty": keep_empty,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("source", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    partial = arguments.out.with_suffix(".partial")
    for folder in ("images", "masks"):
        (partial / folder).mkdir(parents=True, exist_ok=True)
    if coco := jobs[arguments.job](arguments.source, partial):
        (partial / "keypoints.json").write_text(json.dumps(coco))
    partial.rename(arguments.out)


if __name__ == "__main__":
    main()
