"""The shipped face network, on real pictures and on renders."""

import json

import cv2
import numpy as np
import pytest
from support.commands import kinesic as run

import kinesic
from kinesic.core.picture import Picture
from kinesic.core.rotation import angle_between, from_angles
from kinesic.datasets.faces import read_faces
from kinesic.evaluate.face_score import eye_ratio
from kinesic.io.pictures import read_picture
from kinesic.models.model import Model
from kinesic.parts.face.framing import framing_of_points
from kinesic.parts.face.reader import FaceReader
from kinesic.synth.face_rig import SHAPES, FaceRig
from kinesic.synth.photo import blended
from kinesic.synth.portrait import PortraitRenderer, Skin
from kinesic.training.tasks.face import covers

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def read():
    reader = FaceReader(Model.open("face"))
    return lambda rgb, points: reader.search(Picture.from_rgb(rgb), framing_of_points(points))


@pytest.fixture(scope="module")
def photographs(shared):
    """Eight faces from the front, with open eyes and closed lips."""
    plain = []
    for face in read_faces(shared / "faces/w300_val"):
        span, lips, right, left = np.linalg.norm(
            face.points[[36, 62, 2, 14]] - face.points[[45, 66, 30, 30]], axis=1
        )
        if lips < 0.03 * span and 0.8 < right / left < 1.25 and eye_ratio(face.points) > 0.27:
            plain.append(face)
    return [Skin(read_picture(face.source), face.points) for face in plain[:8]]


@pytest.fixture(scope="module")
def rendered(shared, photographs, read):
    """What is read of ICT's mean head in each photograph's skin."""
    rig = FaceRig.read(shared / "depth/ict_head")
    renderer, room = PortraitRenderer(rig), np.full((4, 4, 3), 120, np.uint8)

    def faces(yaw=0, pitch=0, shapes=()):
        weights = np.isin(np.arange(len(rig.model.expression)), shapes).astype(float)
        head, rotation = rig.expressing(rig.model.vertices, weights), from_angles(yaw, pitch, 0)
        portraits = [
            renderer.render(np.random.default_rng(seed), head, rotation, skin, room, plain=True)
            for seed, skin in enumerate(photographs)
        ]
        return [read(portrait.picture, portrait.points) for portrait in portraits]

    return faces


def median_signals(faces):
    return np.nanmedian([face.signals for face in faces], axis=0)


@pytest.mark.parametrize(("yaw", "pitch"), [(45, 0), (-80, 0), (0, 25), (0, -25)])
def test_a_turn_is_measured_and_leaves_the_signals(rendered, yaw, pitch):
    turned = rendered(yaw, pitch)
    errors = [angle_between(face.rotation, from_angles(yaw, pitch, 0)) for face in turned]
    assert np.median(errors) < 6
    assert median_signals(turned) == pytest.approx(median_signals(rendered()), abs=0.15)


@pytest.mark.parametrize(
    ("shapes", "signals", "least"),
    [
        (SHAPES["blink"], [0, 1], 0.8),
        (SHAPES["brow_inner_up"] + SHAPES["brow_outer_up"], [2, 3], 0.3),
        (SHAPES["brow_down"], [4], 0.1),
        (SHAPES["jaw_open"], [5], 0.5),
        (SHAPES["smile"], [6], 0.15),
    ],
)
def test_an_expression_raises_its_signals(rendered, shapes, signals, least):
    rise = median_signals(rendered(shapes=shapes)) - median_signals(rendered())
    assert rise[signals].min() > least


@pytest.mark.parametrize("eye", [0, 1])
def test_a_wink_closes_its_own_eye_more_than_the_other(rendered, eye):
    closures = median_signals(rendered(shapes=[SHAPES["blink"][eye]]))
    assert closures[eye] > closures[1 - eye] + 0.15


def test_closed_eyes_leave_the_brows(rendered):
    rise = median_signals(rendered(shapes=SHAPES["blink"])) - median_signals(rendered())
    assert np.abs(rise[2:5]).max() < 0.1


def test_a_head_that_is_turned_away_seldom_has_a_face(rendered):
    assert all(face.is_seen for face in rendered(90))
    assert sum(face.is_seen for yaw in (135, 180) for face in rendered(yaw)) <= 1


def test_a_mask_leaves_the_points_and_empties_the_mouth(photographs, read):
    for seed, (picture, points) in enumerate(photographs):
        mask = covers.mask(np.random.default_rng(seed), picture, points)
        face = read(blended(mask.pixels, picture, mask.alpha), points)
        errors = np.linalg.norm(face.points - points, axis=1)[17:]
        assert errors.mean() < 0.08 * np.linalg.norm(points[45] - points[36])
        assert np.isnan(face.signals).tolist() == [False] * 5 + [True] * 2


def test_a_face_that_is_too_small_is_not_seen(photographs, read):
    picture, points = photographs[0]
    for pixels, is_seen in ((24, True), (11, False)):
        zoom = pixels / framing_of_points(points).size
        small = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        assert read(small, points * zoom).is_seen == is_seen


def test_a_signer_keeps_a_steady_face_behind_his_hand(shared):
    tracks = kinesic.track_body(shared / "video/val/intel02.mkv", face=True, raw=True)
    xy, size = tracks.face.xy[:, 0], np.ptp(tracks.face.xy[0, 0], axis=0).max()
    assert np.isfinite(xy).all()
    assert np.linalg.norm(np.diff(xy, axis=0), axis=-1).mean(axis=1).max() < 0.1 * size


def test_eval_scores_a_set_of_faces(shared, tmp_path):
    coco = json.loads((source := shared / "faces/w300_val/keypoints.json").read_text())
    coco["annotations"] = coco["annotations"][::15]
    for image in coco["images"]:
        image["file_name"] = str(source.parent / image["file_name"])
    (tmp_path / "keypoints.json").write_text(json.dumps(coco))
    table = run("eval", tmp_path, "-o", tmp_path / "accuracy.png").stdout
    assert table.startswith("24 faces, 0 missed")
    assert float(table.partition("all but the jaw")[2].partition("%")[0]) > 75
    assert (tmp_path / "accuracy.png").exists()
