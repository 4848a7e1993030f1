"""kinesic's faces beside MediaPipe Face Mesh, in one run. See docs/face.md."""

import argparse
from pathlib import Path

import cv2
import footage
import numpy as np
from measure import KINESIC, cost_of, run, show

import kinesic
from kinesic.core.face import EXPRESSION
from kinesic.core.picture import Picture
from kinesic.core.rotation import angle_between, from_angle_rows, from_angles
from kinesic.datasets.faces import FaceLabel, read_faces
from kinesic.datasets.landmarks import load_landmarks, pictures_of
from kinesic.evaluate.face_score import (
    FaceScore,
    closed_eyes_caught,
    eye_ratio,
    read_found_faces,
)
from kinesic.evaluate.head_score import mean_of
from kinesic.io.pictures import read_picture
from kinesic.io.read_table import read_table
from kinesic.jobs.score_faces import evaluate_faces
from kinesic.models.model import Model
from kinesic.parts.face.framing import framing_of_points
from kinesic.parts.face.reader import FaceReader
from kinesic.synth.face_rig import FaceRig
from kinesic.synth.photo import blended
from kinesic.synth.portrait import PortraitRenderer, Skin
from kinesic.training.tasks.hands.occlusion import outline_of

FACE_MESH = Path(__file__).with_name("face_mesh.py")
TOOLS = ("kinesic", "Face Mesh")
STRESSED_FACES, SMALL_FACE_PIXELS = 120, 28
TURNS = [(-60, 0), (-30, 0), (30, 0), (60, 0), (0, -25), (0, 25)]
TURNED_PEOPLE = 40


def face_mesh_table(setup, source):
    table = (setup.keep or setup.scratch) / f"{source.parent.name} {source.stem}.csv"
    if not table.exists():
        mapping, partial = setup.data / "faces/mediapipe_68.json", setup.scratch / "partial.csv"
        cost_of(setup.peer, FACE_MESH, mapping, source, partial)
        table.write_bytes(partial.read_bytes())
    return table


def scores(setup, labels):
    """Ours and Face Mesh's, from the whole pictures of one folder."""
    table = face_mesh_table(setup, labels[0].source.parent)
    theirs = FaceScore.of(labels, read_found_faces(table, pictures_of(labels)))
    return evaluate_faces(labels, face_model=setup.model), theirs


def show_both(name, figures, form):
    show(name, "  ".join(f"{figure:{form}}" for figure in figures))


def labelled(setup):
    """kinesic, Face Mesh"""
    w300, aflw, cew = (
        scores(setup, read_faces(setup.data / "faces" / f"{name}_val"))
        for name in ("w300", "aflw2000", "cew")
    )
    for name, both in (("w300_val", w300), ("aflw2000_val", aflw), ("cew_val", cew)):
        show_both(f"{name}, faces missed, %", [100 * own.missed.mean() for own in both], ".1f")
    show_both("w300_val, inner points within 0.05, %", [s.points_within(0.05) for s in w300], ".1f")
    show_both("aflw2000_val, within 10 degrees, %", [s.rotations_within(10) for s in aflw], ".1f")
    show_both(
        "aflw2000_val, mean of those found", [mean_of(s.rotation_errors) for s in aflw], ".2f"
    )
    caught = [
        closed_eyes_caught(closed.closures_of_closed_eyes, others.closures_of_open_eyes)
        for closed, others in zip(cew, w300, strict=True)
    ]
    show_both("cew_val, closed eyes caught at 5% false alarms, %", caught, ".1f")
    # CEW's pictures are small and tight. That alone must not pass for closed eyes.
    tight = scores(setup, changed(setup, "tight", w300[0].labels, cut_tight))
    caught = [
        closed_eyes_caught(closed.closures_of_closed_eyes, others.closures_of_open_eyes)
        for closed, others in zip(cew, tight, strict=True)
    ]
    show_both("the same, with the open eyes cut as CEW's are", caught, ".1f")


def changed(setup, name, labels, change):
    """`change(rng, picture, points)` gives a new picture, and the points in it."""
    folder, rng, new = (setup.keep or setup.scratch) / name / "images", np.random.default_rng(0), []
    folder.mkdir(parents=True, exist_ok=True)
    for number, label in enumerate(labels):
        picture, points = change(rng, read_picture(label.source), label.points)
        cv2.imwrite(str(path := folder / f"{number}.png"), picture[..., ::-1])
        new.append(FaceLabel(path, label.group, points))
    return new


def resized(picture, points, zoom):
    picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return picture, (points + 0.5) * zoom - 0.5


def cut_tight(rng, picture, points):
    x, y, size, *_ = framing_of_points(points)
    left, top = np.maximum([x - 0.68 * size, y - 0.78 * size], 0).astype(int)
    side = round(1.36 * size)
    picture = picture[top : top + side, left : left + side]
    return resized(picture, points - (left, top), min(rng.uniform(50, 130) / side, 1))


def stress(setup):
    """inner points within 0.05 and 0.1, %: kinesic, then Face Mesh"""
    hands = load_landmarks(setup.data / "hands/nzsl_val", 21)
    hands = [hand for hand in hands if np.isfinite(hand.points[:, :2]).all()]

    def hand_before(rng, picture, points):
        hand, face = hands[rng.integers(len(hands))], framing_of_points(points)
        xy, size = hand.points[:, :2], picture.shape[1::-1]
        zoom = face.size / np.ptp(xy, axis=0).max()
        shift = face[:2] + face.size * rng.normal((0, 0.25), 0.2) - zoom * xy.mean(axis=0)
        moved = cv2.warpAffine(read_picture(hand.source), np.c_[zoom * np.eye(2), shift], size)
        return blended(moved, picture, outline_of(zoom * xy + shift, size)), points

    def dark(rng, picture, points):
        return rng.normal(0.12 * picture, 2).clip(0, 255).astype(np.uint8), points

    changes = {
        "unchanged": lambda rng, picture, points: (picture, points),
        "a hand before the face": hand_before,
        "dark and noisy": dark,
        "grey": lambda rng, picture, points: (picture[..., [0, 0, 0]], points),
        f"{SMALL_FACE_PIXELS} px": lambda rng, picture, points: resized(
            picture, points, SMALL_FACE_PIXELS / np.ptp(points, axis=0).max()
        ),
    }
    labels = read_faces(setup.data / "faces/w300_val")
    labels = labels[:: len(labels) // STRESSED_FACES + 1]
    for name, change in changes.items():
        both = scores(setup, changed(setup, name, labels, change))
        show_both(name, [own.points_within(most) for own in both for most in (0.05, 0.1)], ".1f")


def turning(setup):
    """mean change of each signal when a rendered head only turns; the rotation's mean error"""
    rig = FaceRig.read(setup.data / "depth/ict_head")
    renderer, reader = PortraitRenderer(rig), FaceReader(Model.open("face", setup.model))
    skins = [face for face in read_faces(setup.data / "faces/w300_val") if is_plain(face.points)]
    room, signals, errors = np.full((8, 8, 3), 120, np.uint8), [], []
    for seed, photograph in enumerate(skins[:TURNED_PEOPLE]):
        rng, skin = (
            np.random.default_rng(seed),
            Skin(read_picture(photograph.source), photograph.points),
        )
        head = rig.expressing(rig.random_identity(rng), rig.random_expression(rng))
        for yaw, pitch in [(0, 0), *TURNS]:
            rotation, same_light = from_angles(yaw, pitch, 0), np.random.default_rng([seed, 1])
            portrait = renderer.render(same_light, head, rotation, skin, room, plain=True)
            face = reader.search(
                Picture.from_rgb(portrait.picture), framing_of_points(portrait.points)
            )
            signals.append(face.signals)
            errors.append(angle_between(face.rotation, rotation))
    signals = np.reshape(signals, (-1, len(TURNS) + 1, len(EXPRESSION.labels)))
    errors = np.reshape(errors, signals.shape[:2]).mean(axis=0)
    show(f"{len(signals)} people", " ".join(EXPRESSION.labels))
    show_both("spread from the front", [*signals[:, 0].std(axis=0), errors[0]], "5.2f")
    for at, (yaw, pitch) in enumerate(TURNS, 1):
        change = signals[:, at] - signals[:, 0]
        show_both(f"yaw {yaw}, pitch {pitch}", [*change.mean(axis=0), errors[at]], "5.2f")
        show_both("  without its sign", np.abs(change).mean(axis=0), "5.2f")


def is_plain(points):
    """Seen from the front, with open eyes and closed lips."""
    span, lips, right, left = np.linalg.norm(
        points[[36, 62, 2, 14]] - points[[45, 66, 30, 30]], axis=1
    )
    return lips < 0.04 * span and 0.7 < right / left < 1.43 and eye_ratio(points) > 0.24


def invented(setup):
    """faces reported: kinesic"""
    tracks = kinesic.track_body(
        setup.data / "body/everyday_val/images", stills=True, face=True, face_model=setup.model
    )
    found, backs, fronts = dict(zip(tracks.files, tracks.face.xy, strict=True)), [], []
    for person in load_landmarks(setup.data / "body/everyday_val", 17):
        xy = person.points[:, :2]
        across = xy[6, 0] - xy[5, 0]
        head = np.nanmean([xy[5:7].mean(axis=0) - (0, abs(across) / 2), *xy[:5]], axis=0)
        apart = np.linalg.norm(found[person.source.name].mean(axis=1) - head, axis=-1)
        if across > 30 and np.isnan(xy[:3]).all():
            backs.append((apart < across / 2).any())
        elif across < -45 and np.isfinite(xy[:3]).all():
            fronts.append((apart < -across / 2).any())
    show(f"everyday_val, {len(backs)} people from behind", f"{np.mean(backs):.1%}")
    show(f"everyday_val, {len(fronts)} who show both eyes", f"{np.mean(fronts):.1%}")


def jitter(setup):
    """mean turn between frames of a noisy still, in degrees: kinesic, with --raw, Face Mesh"""
    for name in ("one_minute.mp4", "intel01.mkv", "intel04.mkv"):
        source = setup.data / "video/val" / name
        still = footage.noisy_still(source, setup.scratch / f"still {source.stem}.mp4")
        rotations = [
            kinesic.track_body(still, face=True, face_model=setup.model, raw=raw).face.rotation[
                :, 0
            ]
            for raw in (False, True)
        ]
        columns = ["head_yaw", "head_pitch", "head_roll"]
        angles = read_table(face_mesh_table(setup, still), columns).columns(columns)
        rotations.append(from_angle_rows(np.transpose(angles)))
        show_both(name, [mean_of(angle_between(own[30:-1], own[31:])) for own in rotations], ".3f")


def speed(setup):
    """whole processes"""
    joined = footage.joined_signing(setup.data / "video/train", setup.scratch / "joined.mp4")
    for video in (setup.data / "video/val/one_minute.mp4", joined):
        command = [*KINESIC, "body", video, "-o", setup.scratch / "a.csv", "--overwrite"]
        plain, face = cost_of(*command, runs=3), cost_of(*command, "--face", runs=3)
        show(f"{video.name}, without the face", plain)
        show(f"{video.name}, with it", f"{face}  {face.wall / plain.wall:.2f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=".peer/bin/python", help="a Python that has MediaPipe")
    parser.add_argument("--model", help="a face model")
    parser.add_argument("--keep", type=Path, help="a folder that keeps Face Mesh's answers")
    run(parser, [labelled, stress, turning, invented, jitter, speed])
