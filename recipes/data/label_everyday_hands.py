"""Label the hands in still pictures, with MediaPipe's hand networks as the teacher.

    PEER label_everyday_hands.py DATA [NAME ...]

Writes DATA/taught_hands/NAME. Sets that are there already are kept.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np
from collect import Files, decode, read_files
from hand_crops import Reading, size_of, write_hand, write_set
from hand_teacher import Teacher, distance, in_pixels, sound

BODY_SETS = {
    "everyday": "body/everyday_train",
    "flic": "body/flic_train",
    "flickr": "taught/flickr",
    "youtube_pose": "body/youtube_pose_train",
    "fashion": "taught/fashion",
    "films": "taught/films",
    "actions": "taught/actions",
    "yoga": "taught/yoga",
}
BARE_HANDS = {
    "digits": Files("ardamavi/Sign-Language-Digits-Dataset", "4b09433e", r"Dataset/.*JPG"),
    "hagrid_gestures": Files(
        "andrewchen3019/vlm-edge-hagrid", "7f160f46", r"data/hagrid_380_resize336/.*jpg"
    ),
    "grocery": Files(
        "marcusklasson/GroceryStoreDataset", "fc80ba90", r"dataset/(train|val|test)/.*jpg"
    ),
}
TEST_SETS = ("hands/everyday_val", "body/everyday_val")
ARMS = {"left": [5, 7, 9], "right": [6, 8, 10]}
SMALLEST_HAND, MOST_SPREAD = 14, 0.07

Hands = Iterator[tuple[np.ndarray, Reading, str, str]]
"""Picture, hand, side and group."""


def hand_at_wrist(teacher: Teacher, rgb: np.ndarray, body: np.ndarray, side: str) -> Reading | None:
    shoulder, elbow, wrist = body[ARMS[side]]
    if wrist[2] < 2 or elbow[2] == 0:
        return None
    forearm = (wrist - elbow)[:2]
    lengths = [np.linalg.norm(forearm)]
    if shoulder[2]:
        lengths.append(0.85 * np.linalg.norm((shoulder - elbow)[:2]))
    if body[5:7, 2].all():
        lengths.append(0.7 * np.linalg.norm(body[5, :2] - body[6, :2]))
    if (arm := max(lengths)) < 2 * SMALLEST_HAND:
        return None
    first = teacher.read_box(rgb, wrist[:2] + 0.3 * forearm, forearm, 1.3 * arm)
    if first.presence < 0.05:
        return None
    second = teacher.read_near(rgb, first.points)
    if second.presence < 0.4:
        return None
    hand = teacher.confirm(rgb, second.points)
    at_wrist = np.linalg.norm(hand.points[0, :2] - wrist[:2]) < 0.3 * arm
    fits = 0.25 < size_of(hand.points) / arm < 1.3
    return hand if at_wrist and fits and sound(hand, side, MOST_SPREAD, SMALLEST_HAND) else None


def hands_of_bodies(teacher: Teacher, data: Path, folder: Path) -> Hands:
    held_out = {
        int(image["group"])
        for name in TEST_SETS
        for image in json.loads((data / name / "keypoints.json").read_text())["images"]
    }
    coco = json.loads((folder / "keypoints.json").read_text())
    images = {image["id"]: image for image in coco["images"]}
    for person in coco["annotations"]:
        image = images[person["image_id"]]
        if folder.name == "everyday_train" and image["id"] in held_out:
            continue
        body = np.reshape(person["keypoints"], (-1, 3)).astype(float)
        if body[9:11, 2].max() < 2:
            continue
        rgb = cv2.imread(str(folder / image["file_name"]), cv2.IMREAD_COLOR_RGB)
        found = {side: hand for side in ARMS if (hand := hand_at_wrist(teacher, rgb, body, side))}
        if len(found) < 2 or distance(found["left"].points, found["right"].points) > 0.2:
            yield from ((rgb, hand, side, image["group"]) for side, hand in found.items())


def bare_hands(teacher: Teacher, data: Path, files: Files) -> Hands:
    """With no body to say which hand it is, both passes must be sure of the side."""
    with mp.solutions.hands.Hands(True, max_num_hands=1, min_detection_confidence=0.4) as finder:
        for name, content in read_files(data / "clones", files):
            rgb = cv2.cvtColor(decode(content), cv2.COLOR_BGR2RGB)
            result = finder.process(rgb)
            if not result.multi_hand_landmarks:
                continue
            # MediaPipe Hands names the side as in a mirror.
            side = (
                "right" if result.multi_handedness[0].classification[0].label == "Left" else "left"
            )
            hand = teacher.confirm(rgb, in_pixels(result.multi_hand_landmarks[0], rgb))
            if abs(hand.rightness - 0.5) > 0.25 and sound(hand, side, MOST_SPREAD, SMALLEST_HAND):
                yield rgb, hand, side, name.stem


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=[*BODY_SETS, *BARE_HANDS])
    arguments = parser.parse_args()
    data, teacher = arguments.data, Teacher()
    cv2.setNumThreads(1)
    for name in arguments.names:
        out = data / "taught_hands" / name
        if (out / "keypoints.json").exists():
            continue
        (out / "images").mkdir(parents=True, exist_ok=True)
        if name in BODY_SETS:
            hands = hands_of_bodies(teacher, data, data / BODY_SETS[name])
        else:
            hands = bare_hands(teacher, data, BARE_HANDS[name])
        rows = [
            write_hand(out, f"{number:05d}", rgb, hand, side, f"{name}_{group}")
            for number, (rgb, hand, side, group) in enumerate(hands)
        ]
        about = (
            "Model-labelled by MediaPipe Hands 0.10.14, where a plain and a mirrored pass agree."
        )
        write_set(out, rows, about)
        print(name, len(rows), "hands")


if __name__ == "__main__":
    main()
