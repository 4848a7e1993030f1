"""MediaPipe Holistic as its users run it, writing its hands and wrists in kinesic's columns.

Runs in the peer environment.
"""

import argparse
import csv
from pathlib import Path

import cv2
import mediapipe as mp
from peer import LANDMARK_OF, pictures_in

FINGERS = ("index", "middle", "ring", "little")
POINTS = (
    "hand_base",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip", "tip")),
    *(f"{finger}_{joint}" for finger in FINGERS for joint in ("mcp", "pip", "dip", "tip")),
)


def cells(marks, count, picture):
    height, width = picture.shape[:2]
    return [v for m in marks for v in (m.x * width - 0.5, m.y * height - 0.5)] or [""] * 2 * count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a video, or a folder of unrelated pictures")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    names = [*LANDMARK_OF, *(f"{side}_{point}" for side in ("left", "right") for point in POINTS)]
    holistic = mp.solutions.holistic.Holistic(arguments.source.is_dir())
    with holistic, open(arguments.output, "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", *(f"{name}_{axis}" for name in names for axis in "xy")])
        for name, picture in pictures_in(arguments.source):
            found = holistic.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            body = found.pose_landmarks
            joints = [body.landmark[index] for index in LANDMARK_OF.values()] if body else []
            row = [name, *cells(joints, len(LANDMARK_OF), picture)]
            for hand in (found.left_hand_landmarks, found.right_hand_landmarks):
                row += cells(hand.landmark if hand else [], len(POINTS), picture)
            table.writerow(row)


if __name__ == "__main__":
    main()
