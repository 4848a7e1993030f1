"""Render heads that wear photographed faces, as a COCO set with exact points, angles and signals.

    python render_faces.py ICT_HEAD OUT --skins SET... --backgrounds FOLDER... --count N

A render has the group of its photograph, so that people who are held out stay so.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.face import FACE_MIRROR
from kinesic.core.rotation import from_angles, to_angles
from kinesic.datasets.faces import FaceLabel, read_faces, write_faces
from kinesic.synth.face_rig import FaceRig
from kinesic.synth.portrait import PortraitRenderer, Skin
from kinesic.training.tasks.face.expression import expression_of

SMALLEST_SKIN = 64
USUAL_PITCH = 9.5


def makes_a_skin(face: FaceLabel) -> bool:
    """Whether it is large, seen from the front, and has open eyes and closed lips."""
    closure, mouth_opening = face.signals[:2].max(), face.signals[5]
    return bool(
        np.ptp(face.points, axis=0).max() > SMALLEST_SKIN
        and np.hypot(face.angles[0], face.angles[1] - USUAL_PITCH) < 18
        and closure < 0.3
        and mouth_opening < 0.07
    )


def skin_of(rng: np.random.Generator, face: FaceLabel) -> Skin:
    picture = cv2.imread(str(face.source))
    if rng.random() < 0.5:
        return Skin(picture[..., ::-1].copy(), face.points)
    points = face.points[list(FACE_MIRROR)] * (-1, 1) + (picture.shape[1] - 1, 0)
    return Skin(picture[:, ::-1, ::-1].copy(), points)


def random_rotation(rng: np.random.Generator) -> np.ndarray:
    """A head that turns and nods, before a camera that is above or below it."""
    kind = rng.random()
    if kind < 0.08:
        yaw = rng.uniform(115, 245)
    else:
        yaw = rng.uniform(-100, 100) if kind < 0.7 else rng.normal(0, 25)
    nod = rng.uniform(-55, 55) if rng.random() < 0.25 else rng.normal(0, 14)
    camera = from_angles(0, rng.normal(0, 10), 0)
    return camera @ from_angles(yaw, 0, 0) @ from_angles(0, nod, rng.normal(0, 7))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("head", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--skins", type=Path, nargs="+", required=True)
    parser.add_argument("--backgrounds", type=Path, nargs="+", required=True)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--one-sided", type=float, default=0.15, help="share of winks and such")
    arguments = parser.parse_args()
    rig, rng = FaceRig.read(arguments.head), np.random.default_rng(arguments.seed)
    renderer = PortraitRenderer(rig)
    skins: dict[str, list[FaceLabel]] = {}
    for face in (face for folder in arguments.skins for face in read_faces(folder)):
        if makes_a_skin(face):
            skins.setdefault(face.group, []).append(face)
    people = list(skins.values())
    print(len(people), "people lend their faces", flush=True)
    backgrounds = sorted(file for folder in arguments.backgrounds for file in folder.glob("*.jpg"))
    (arguments.out / "images").mkdir(parents=True, exist_ok=True)
    faces = []
    for number in range(arguments.count):
        if number % 4 == 0:
            room = cv2.imread(str(backgrounds[rng.integers(len(backgrounds))]))[..., ::-1]
        side = rng.integers(24, min(room.shape[:2]))
        top, left = rng.integers(0, np.subtract(room.shape[:2], side))
        photographs = people[rng.integers(len(people))]
        photograph = photographs[rng.integers(len(photographs))]
        rotation = random_rotation(rng)
        identity = rig.random_identity(rng)
        portrait = renderer.render(
            rng,
            rig.expressing(identity, rig.random_expression(rng, arguments.one_sided)),
            rotation,
            skin_of(rng, photograph),
            room[top : top + side, left : left + side],
            plain=rng.random() < 0.4,
        )
        path = Path(f"images/{number:05d}.jpg")
        cv2.imwrite(str(arguments.out / path), portrait.picture[..., ::-1])
        angles, signals = to_angles(rotation), expression_of(portrait.shape)
        faces.append(
            FaceLabel(path, photograph.group, portrait.points, angles, signals, portrait.visible)
        )
    write_faces(arguments.out, faces, "Renders of ICT-FaceKit's head, with exact labels.")


if __name__ == "__main__":
    main()
