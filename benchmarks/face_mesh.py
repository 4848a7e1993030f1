"""MediaPipe Face Mesh as its users run it, writing kinesic's columns for faces.

Runs in the peer environment. MAPPING is `mediapipe_68.json`, which was fitted on `w300_train`.
"""

import argparse
import csv
import json
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np
from peer import pictures_in
from scipy.spatial.transform import Rotation

MOST_FACES = 4
EYES = {"left": range(42, 48), "right": range(36, 42)}
OPEN_EYE_RATIO = 0.4


def cells(mesh: np.ndarray, mapping: dict) -> list[float]:
    points = np.array([sum(w * mesh[v, :2] for v, w in pairs) for pairs in mapping["free"]])
    mean, fitted = np.array(mapping["mean_mesh"]), mesh[: len(mapping["mean_mesh"])]
    rotation = Rotation.align_vectors(fitted - fitted.mean(axis=0), mean - mean.mean(axis=0))[0]
    yaw, pitch, roll = mapping["offset_yaw_pitch_roll"]
    rotation *= Rotation.from_euler("xyz", [pitch, yaw, roll], degrees=True)
    pitch, yaw, roll = rotation.as_euler("xyz", degrees=True)
    closures = [1 - eye_ratio(points[eye]) / OPEN_EYE_RATIO for eye in EYES.values()]
    return [*points.ravel(), yaw, pitch, roll, *closures]


def eye_ratio(eye: np.ndarray) -> float:
    return np.linalg.norm(eye[[1, 2]] - eye[[5, 4]], axis=1).mean() / np.linalg.norm(
        eye[0] - eye[3]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mapping", type=Path)
    parser.add_argument("source", type=Path, help="a video, or a folder of unrelated pictures")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    mapping, stills = json.loads(arguments.mapping.read_text()), arguments.source.is_dir()
    names = [f"face_{number}_{axis}" for number in range(68) for axis in "xy"]
    names += ["head_yaw", "head_pitch", "head_roll", *(f"{side}_eye_closure" for side in EYES)]
    face_mesh = mp.solutions.face_mesh.FaceMesh(stills, MOST_FACES if stills else 1, True)
    with face_mesh, open(arguments.output, "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", *names])
        for name, picture in pictures_in(arguments.source):
            height, width = picture.shape[:2]
            found = face_mesh.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).multi_face_landmarks
            for face in found or ():
                mesh = np.array([(p.x, p.y, p.z) for p in face.landmark]) * (width, height, width)
                table.writerow([name, *cells(mesh - (0.5, 0.5, 0), mapping)])
            if not found:
                table.writerow([name, *[""] * len(names)])


if __name__ == "__main__":
    main()
