"""MediaPipe Pose as its users run it, writing kinesic's CSV. Runs in the peer environment."""

import argparse
import csv
from pathlib import Path

import cv2
import mediapipe as mp

MODELS = ["lite", "full", "heavy"]
SUFFIXES = (".jpg", ".png", ".webp", ".bmp")
LANDMARK_OF = {
    "nose": 0, "left_eye": 2, "right_eye": 5, "left_shoulder": 11, "right_shoulder": 12,
    "left_elbow": 13, "right_elbow": 14, "left_wrist": 15, "right_wrist": 16,
    "left_hip": 23, "right_hip": 24,
}  # fmt: skip


def pictures_in(source: Path):
    if source.is_dir():
        for file in sorted(f for f in source.rglob("*") if f.suffix in SUFFIXES):
            yield file.relative_to(source).as_posix(), cv2.imread(str(file))
    else:
        capture = cv2.VideoCapture(str(source))
        while (read := capture.read())[0]:
            yield source.name, read[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("source", type=Path, help="a video, or a folder of unrelated pictures")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    pose = mp.solutions.pose.Pose(arguments.source.is_dir(), MODELS.index(arguments.model))
    with pose, open(arguments.output, "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", *(f"{joint}_{axis}" for joint in LANDMARK_OF for axis in "xy")])
        for name, picture in pictures_in(arguments.source):
            found = pose.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).pose_landmarks
            marks = [found.landmark[index] for index in LANDMARK_OF.values()] if found else []
            height, width = picture.shape[:2]
            table.writerow(
                [name, *(v for m in marks for v in (m.x * width - 0.5, m.y * height - 0.5))]
            )


if __name__ == "__main__":
    main()
