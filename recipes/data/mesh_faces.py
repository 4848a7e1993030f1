"""Cut out the faces of a source, and keep Face Mesh's 478 points of each.

    PEER mesh_faces.py KIND SOURCE OUT

Run it in the peer environment (docs/benchmarks.md). `label_faces.py` turns the meshes into labels,
and `prepare_faces` has the commands.
"""

import argparse
import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import mediapipe as mp
import numpy as np

TEACHER_SIDE = 256
TEACHER_SPAN = 2.1
"""The teacher's view, in face sizes. A face's size is the longer side of its box."""
STORED_SPAN, STORED_SIDE = 1.8, 168
SMALLEST_FACE = 34
FRAME_STEP = 4
LEAST_CHANGE = 0.022
"""In face sizes: a frame is kept if its mesh differs from the last one kept by this much."""


class Face(NamedTuple):
    name: str
    group: str
    picture: np.ndarray
    mesh: np.ndarray
    """(478, 3) in pixels."""


def teacher(stills: bool):
    return mp.solutions.face_mesh.FaceMesh(
        static_image_mode=stills, refine_landmarks=True, min_detection_confidence=0.4
    )


def mesh_of(face_mesh, picture: np.ndarray) -> np.ndarray | None:
    found = face_mesh.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).multi_face_landmarks
    if not found:
        return None
    height, width = picture.shape[:2]
    points = np.array([(p.x, p.y, p.z) for p in found[0].landmark])
    return points * (width, height, width) - (0.5, 0.5, 0)


def cut(picture: np.ndarray, centre: np.ndarray, span: float, side: int):
    """A square view, with its corner and its step in the picture's pixels."""
    step = span / side
    corner = centre - step * (side - 1) / 2
    if step > 1.3:
        picture = cv2.GaussianBlur(picture, (0, 0), 0.4 * step)
    matrix = np.array([[step, 0, corner[0]], [0, step, corner[1]]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, (side, side), flags=flags), np.append(corner, 0), step


def mesh_near(face_mesh, picture: np.ndarray, centre: np.ndarray, size: float) -> np.ndarray | None:
    view, corner, step = cut(picture, centre, TEACHER_SPAN * size, TEACHER_SIDE)
    if (mesh := mesh_of(face_mesh, view)) is None:
        return None
    mesh = mesh * step + corner
    return mesh if np.linalg.norm(centre_of(mesh) - centre) < 0.45 * size else None


def centre_of(mesh: np.ndarray) -> np.ndarray:
    return (mesh[:, :2].min(axis=0) + mesh[:, :2].max(axis=0)) / 2


def size_of(mesh: np.ndarray) -> float:
    """The mesh reaches further up the forehead than the 68 points do."""
    return 0.88 * np.ptp(mesh[:, :2], axis=0).max()


def annotated(source: Path) -> Iterator[tuple[dict, dict, np.ndarray]]:
    coco = json.loads((source / "keypoints.json").read_text())
    images = {image["id"]: image for image in coco["images"]}
    for annotation in coco["annotations"]:
        points = np.reshape(annotation["keypoints"], (-1, 3))
        yield images[annotation["image_id"]], annotation, points


def from_bodies(source: Path) -> Iterator[Face]:
    """A COCO set of bodies, whose noses and eyes say where the faces are."""
    with teacher(stills=True) as face_mesh:
        for image, annotation, points in annotated(source):
            nose, eyes = points[0, :2], points[1:3, :2]
            size = max(
                2.4 * np.linalg.norm(eyes[0] - eyes[1]), 4 * np.linalg.norm(eyes.mean(0) - nose)
            )
            if points[:3, 2].all() and size >= SMALLEST_FACE:
                picture = cv2.imread(str(source / image["file_name"]))
                if (mesh := mesh_near(face_mesh, picture, nose, size)) is not None:
                    yield Face(f"{annotation['id']}", image["group"], picture, mesh)


def from_faces(source: Path) -> Iterator[Face]:
    """A COCO set of faces. Their pictures are not stored again, and a face's name is its id."""
    with teacher(stills=True) as face_mesh:
        for image, annotation, _ in annotated(source):
            picture = cv2.imread(str(source / image["file_name"]))
            corner, extent = np.reshape(annotation["bbox"], (2, 2))
            mesh = mesh_near(face_mesh, picture, corner + extent / 2, extent.max())
            if mesh is not None:
                yield Face(f"{annotation['id']}", image["group"], picture, mesh)


def from_portraits(source: Path) -> Iterator[Face]:
    """A folder of pictures that each show one face. Names that agree up to _ are of one person."""
    with teacher(stills=True) as face_mesh:
        for file in sorted(source.glob("*.jpg")):
            picture = cv2.imread(str(file))
            if (mesh := mesh_of(face_mesh, picture)) is not None:
                yield Face(file.stem, file.stem.partition("_")[0], picture, mesh)


def from_clips(source: Path) -> Iterator[Face]:
    """The training clips that `sources.csv` lists, wherever the face has changed."""
    with open(source / "sources.csv", newline="") as listing:
        clips = [clip for clip in csv.DictReader(listing) if clip["file"].startswith("train/")]
    for clip in clips:
        capture, number, last = cv2.VideoCapture(str(source / clip["file"])), -1, 0.0
        with teacher(stills=False) as face_mesh:
            while capture.grab():
                if (number := number + 1) % FRAME_STEP:
                    continue
                picture = capture.retrieve()[1]
                if (mesh := mesh_of(face_mesh, picture)) is None:
                    continue
                shape = (mesh - mesh.mean(axis=0)) / size_of(mesh)
                if np.quantile(np.linalg.norm(shape - last, axis=1), 0.95) > LEAST_CHANGE:
                    last = shape
                    yield Face(f"{Path(clip['file']).stem}_{number}", clip["person"], picture, mesh)


def stored(face: Face, folder: Path) -> Face:
    span = STORED_SPAN * size_of(face.mesh)
    side = min(round(span), STORED_SIDE)
    view, corner, step = cut(face.picture, centre_of(face.mesh), span, side)
    cv2.imwrite(str(folder / f"{face.name}.jpg"), view, [cv2.IMWRITE_JPEG_QUALITY, 93])
    return face._replace(mesh=(face.mesh - corner) / step)


def main() -> None:
    kinds = {
        "bodies": from_bodies,
        "faces": from_faces,
        "portraits": from_portraits,
        "clips": from_clips,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("source", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    (images := arguments.out / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for face in kinds[arguments.kind](arguments.source):
        if arguments.kind == "faces":
            rows.append((face.name, face.group, face.mesh))
        elif size_of(face.mesh) >= SMALLEST_FACE:
            rows.append((face.name, face.group, stored(face, images).mesh))
    names, groups, meshes = zip(*rows, strict=True)
    np.savez(arguments.out / "meshes.npz", names=names, groups=groups, meshes=np.float32(meshes))
    print(arguments.out.name, len(names), flush=True)


if __name__ == "__main__":
    main()
