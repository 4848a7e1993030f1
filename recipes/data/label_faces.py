"""Turn the meshes of `mesh_faces.py` into a COCO set with 68 points, angles and signals.

    python label_faces.py MAPPING FOLDER [--source SET]

MAPPING is `mediapipe_68.json`. With `--source`, that set's own labels overrule the teacher's.
"""

import argparse
import json
import os
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.face import LEFT_EYE, RIGHT_EYE
from kinesic.core.rotation import from_angle_rows, from_angles, nearest_rotation, to_angles
from kinesic.datasets.faces import FaceLabel, write_faces
from kinesic.training.tasks.face.expression import (
    LEFT_LIDS,
    RIGHT_LIDS,
    expression_of,
    scaled_to_eyes,
)

TO_OUR_ZERO = from_angles(0, 4.5, 0)
"""From the head frame of 300W-LP, and of the mapping, to that of ICT-FaceKit."""
MESH_YAW, TRUE_YAW = (0, 21, 34, 46, 54), (0, 22, 37, 52, 66)
MESH_PITCH_GAIN = 1.06
"""Face Mesh understates turns. These corrections are medians on `w300lp_train`."""
WIDEST_MESH_YAW = 50
MESH_EYE_OPENING_MM, TRUE_EYE_OPENING_MM = (2.5, 4, 6, 8, 20), (0, 2.8, 5.8, 8, 21)
"""It also leaves closed eyes ajar. From quantiles on `cew_train` and `w300_train`."""
BROW_SIGNALS = slice(2, 5)
CLOSED = 0.6
"""The teacher raises the brows of eyes that are further closed, so those are left unlabelled."""
ABOVE_THE_MOUTH = 14
DARK_LENS_SHARE = 0.36
EYES_AND_LIPS = [*RIGHT_EYE, *LEFT_EYE, *range(48, 68)]


def points_of(meshes: np.ndarray, mapping: dict) -> np.ndarray:
    weights = np.zeros((68, meshes.shape[1]))
    for row, pairs in zip(weights, mapping["free"], strict=True):
        for vertex, weight in pairs:
            row[vertex] = weight
    return weights @ meshes


def rotations_of(meshes: np.ndarray, mapping: dict) -> np.ndarray:
    """A rigid fit of the part of the face that the jaw does not move."""
    mean = np.array(mapping["mean_mesh"])
    rigid = np.flatnonzero(mean[:, 1] < ABOVE_THE_MOUTH)
    covariance = np.einsum("npi,pj->nij", meshes[:, rigid], mean[rigid] - mean[rigid].mean(axis=0))
    return nearest_rotation(covariance) @ from_angles(*mapping["offset_yaw_pitch_roll"])


def corrected_angles(rotations: np.ndarray) -> np.ndarray:
    yaw, pitch, roll = to_angles(rotations).T
    yaw = np.sign(yaw) * np.interp(np.abs(yaw), MESH_YAW, TRUE_YAW)
    angles = np.column_stack([yaw, pitch * MESH_PITCH_GAIN, roll])
    return to_angles(from_angle_rows(angles) @ TO_OUR_ZERO)


def correct_lids(points: np.ndarray, rotations: np.ndarray, closed: bool) -> None:
    heights = scaled_to_eyes(points @ rotations)[..., 1]
    for upper, lower in (LEFT_LIDS, RIGHT_LIDS):
        opening = (heights[:, lower] - heights[:, upper]).mean(axis=1).clip(0.1)
        kept = np.interp(opening, MESH_EYE_OPENING_MM, TRUE_EYE_OPENING_MM) / opening
        shift = (points[:, lower] - points[:, upper]) * (1 if closed else 1 - kept[:, None, None])
        points[:, upper] += 0.7 * shift
        points[:, lower] -= 0.3 * shift


def without_trend(signals: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Take out what the teacher's brows owe to the head's turn, as a fit over the whole set."""
    yaw, pitch, _ = np.radians(angles).T
    terms = np.column_stack([np.ones_like(yaw), pitch, yaw, yaw**2])
    slopes = np.linalg.lstsq(terms, signals[:, BROW_SIGNALS], rcond=None)[0]
    signals[:, BROW_SIGNALS] -= terms[:, 1:] @ slopes[1:]
    return signals


def taught(folder: Path, mapping: dict, own: dict[str, dict]) -> dict[str, FaceLabel]:
    with np.load(folder / "meshes.npz") as arrays:
        names, groups, meshes = (arrays[name] for name in ("names", "groups", "meshes"))
    points, rotations = points_of(meshes, mapping), rotations_of(meshes, mapping)
    correct_lids(points, rotations, any(face.get("eyes_closed") for face in own.values()))
    for name, of_face in zip(names, points, strict=True):
        if name in own and (labelled := np.reshape(own[name]["keypoints"], (68, 3)))[0, 2] == 2:
            of_face[EYES_AND_LIPS, :2] = labelled[EYES_AND_LIPS, :2]
    angles = corrected_angles(rotations)
    kept = np.abs(angles[:, 0]) < WIDEST_MESH_YAW
    signals = np.full((len(names), 7), np.nan)
    signals[kept] = without_trend(expression_of(points @ rotations)[kept], angles[kept])
    angles[~kept] = np.nan
    signals[signals[:, :2].mean(axis=1) > CLOSED, BROW_SIGNALS] = np.nan
    return {
        str(name): FaceLabel(Path(f"images/{name}.jpg"), str(group), xy[:, :2], turn, expression)
        for name, group, xy, turn, expression in zip(
            names, groups, points, angles, signals, strict=True
        )
    }


def overruled(labels: dict[str, FaceLabel], coco: dict) -> list[FaceLabel]:
    images = {image["id"]: image for image in coco["images"]}
    faces, frontal = [], {}
    for annotation in coco["annotations"]:
        image, points = images[annotation["image_id"]], np.reshape(annotation["keypoints"], (68, 3))
        face = labels.get(str(annotation["id"]), FaceLabel(Path(), "", points[:, :2]))
        face = face._replace(source=Path(image["file_name"]), group=image["group"])
        if points[:, 2].all():
            face = face._replace(points=points[:, :2])
        if "angles" in annotation:
            rotation = from_angles(*annotation["angles"]) @ TO_OUR_ZERO
            face = face._replace(angles=to_angles(rotation))
        faces.append(face)
    if "angles" not in coco["annotations"][0]:
        return faces
    # 300W-LP warps one photograph to many turns, so all its views have one expression.
    for face in sorted(faces, key=lambda face: abs(face.angles[0])):
        frontal.setdefault(face.source.stem.rpartition("_")[0], face.signals)
    return [face._replace(signals=frontal[face.source.stem.rpartition("_")[0]]) for face in faces]


def with_dark_glasses_marked(folder: Path, face: FaceLabel) -> FaceLabel:
    """The teacher labels eyes that it cannot see. Dark lenses also darken the skin below them."""
    grey, points = cv2.blur(cv2.imread(str(folder / face.source), 0), (3, 3)), face.points

    def level(places: np.ndarray) -> np.ndarray:
        columns, rows = places.round().clip(0, np.array(grey.shape[::-1]) - 1).astype(int).T
        return grey[rows, columns]

    below_eyes = points[[40, 41, 46, 47]] + 0.12 * (points[33] - points[27])
    skin = np.median(
        level(np.vstack([points[29:31], (points[[3, 13, 8]] + points[[48, 54, 57]]) / 2]))
    )
    is_closed = face.signals[:2].min() > 0.99
    if is_closed or np.sort(level(below_eyes))[-2] > DARK_LENS_SHARE * skin:
        return face
    return face._replace(visible=~np.isin(np.arange(68), [*RIGHT_EYE, *LEFT_EYE]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mapping", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--source", type=Path)
    arguments = parser.parse_args()
    folder, mapping = arguments.folder, json.loads(arguments.mapping.read_text())
    if arguments.source:
        coco = json.loads((arguments.source / "keypoints.json").read_text())
        own = {str(annotation["id"]): annotation for annotation in coco["annotations"]}
        way = Path(os.path.relpath(arguments.source.resolve(), folder.resolve()))
        faces = overruled(taught(folder, mapping, own), coco)
        faces = [face._replace(source=way / face.source) for face in faces]
        description = f"The labels of {way.name}. What it lacks is model-labelled by Face Mesh."
    else:
        faces = list(taught(folder, mapping, {}).values())
        description = "Points, angles and signals model-labelled by MediaPipe Face Mesh."
    write_faces(folder, [with_dark_glasses_marked(folder, face) for face in faces], description)


if __name__ == "__main__":
    main()
