"""Asking for hands, and adding them to saved tracks. The toy part stands in for the network."""

from dataclasses import replace

import numpy as np
import pytest
from support.clips import RATE, demo_pictures, encode
from support.resume import Stop
from support.signer import signer
from support.toy_part import OFFSETS, Toy
from support.tracks import heads

import kinesic
from kinesic.cli import body
from kinesic.core.skeleton import OTHER_SIDE, WRISTS
from kinesic.jobs.parts_job import PartsJob, tracks_with_parts
from kinesic.jobs.run import Watcher
from kinesic.parts.choice import open_parts, own_models, part_names
from kinesic.parts.registry import PARTS

SPAN = {"start": 3.8, "end": 4.2}


class ToyHands(Toy):
    name = "hands"

    def __init__(self, open_model, **settings):
        super().__init__(lambda _, path: open_model("toy", path), **settings)


@pytest.fixture(scope="module", autouse=True)
def registered(toy_model):
    shipped, PARTS[:] = PARTS[:], [ToyHands]
    yield
    PARTS[:] = shipped


@pytest.fixture(scope="module")
def plain(clip):
    return kinesic.track_body(clip, **SPAN)


def assert_claws_on(tracks, bodies):
    claw = tracks.dense("left_claw").values[-len(bodies.time) :, ..., :2]
    np.testing.assert_allclose(claw, bodies.xy[..., WRISTS[:1], :] + OFFSETS, atol=0.02)


def test_flags_models_and_formats_choose_the_parts():
    assert part_names({"hands": True, "face": None}) == ["hands"]
    assert part_names({"face_model": "my.onnx", "parts": ["hands"]}) == ["hands", "face"]
    assert part_names({"hands": None}, implied=["hands"]) == ["hands"]
    assert part_names({"hands": False}, implied=["hands"]) == []
    with pytest.raises(kinesic.KinesicError, match="both asked for and switched off"):
        part_names({"hands": False, "hand_model": "my.onnx"})


@pytest.mark.parametrize(
    ("model", "hand_model", "file", "accurate"),
    [
        ("accurate", None, None, True),
        (None, "accurate", None, True),
        ("accurate", "default", None, False),
        ("accurate", "my.onnx", "my.onnx", False),
    ],
)
def test_a_part_opens_the_model_that_is_named(model, hand_model, file, accurate):
    class Hands(Toy):
        name = "hands"

        def model_path(self):
            return None

    own = own_models({"hand_model": hand_model})
    (part,) = open_parts([Hands], lambda *opened: opened, own, model=model, mirrored=False)
    assert (part.model, part.accurate) == (("hands", file), accurate)


def test_writing_pose_switches_hands_on(clip, tmp_path):
    for name, hands in (("on", None), ("off", False)):
        body.command([str(clip)], [str(tmp_path / f"{name}.pose")], hands=hands, **SPAN)
        assert ("left_claw" in kinesic.load(tmp_path / f"{name}.pose").series) == (name == "on")


def test_progress_runs_once_through_both_passes(clip):
    counts = []
    kinesic.track_body(clip, hands=True, threads=1, progress=lambda *c: counts.append(c), **SPAN)
    assert counts == sorted(counts)
    assert counts[-1] == (10, 10)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("a.csv", None),
        ("a.npz", None),
        ("a.pose", None),
        ("a", "openpose"),
        ("a.csv", "deeplabcut"),
    ],
)
def test_bodies_in_any_format_get_hands(clip, plain, tmp_path, name, format):
    plain.save(tmp_path / name, format=format)
    output = tmp_path / "out.npz"
    body.command([str(clip)], [str(output)], hands=True, tracks=tmp_path / name, raw=True)
    assert_claws_on(added := kinesic.load(output), plain)
    assert (added.metadata.size, added.metadata.source) == (plain.metadata.size, str(clip))


def test_rounded_times_find_their_frames_and_are_kept(plain):
    rounded = replace(plain, timeline=replace(plain.timeline, time=plain.time + 0.3 / RATE))
    added = kinesic.add_parts(rounded, hands=True, raw=True)
    assert_claws_on(added, plain)
    assert (added.time == rounded.time).all()
    assert list(rounded.series) == ["body"]


def test_only_parts_that_are_lacking_are_added(clip, plain, tmp_path):
    added = tracks_with_parts(["hands"], clip, plain)
    assert added == kinesic.track_body(clip, hands=True, **SPAN)
    assert tracks_with_parts(["hands"], tmp_path / "gone.mp4", added) is added


def test_a_joint_that_was_placed_by_hand_is_not_mended(plain, monkeypatch):
    monkeypatch.setattr(ToyHands, "mend", lambda _, joints, __: joints.values.fill(7))
    joints = plain.series["body"].copy()
    joints.values[3, WRISTS[0]], joints.confidence[3, WRISTS[0]] = (50, 60), 1
    added = kinesic.add_parts(plain.with_series([joints]), hands=True)
    assert added.xy[2:4, 0, WRISTS[0]].tolist() == [[7, 7], [50, 60]]


def test_stills_get_hands_only_from_their_own_pictures(tmp_path):
    from PIL import Image

    for name, picture in enumerate(demo_pictures()[:60:50]):
        Image.fromarray(picture).save(tmp_path / f"{name}.png")
    stills = kinesic.track_body(tmp_path, stills=True)
    assert_claws_on(kinesic.add_parts(stills, hands=True), stills)
    (tmp_path / "0.png").unlink()
    with pytest.raises(kinesic.KinesicError, match="other pictures"):
        kinesic.add_parts(stills, hands=True)


def test_the_bodies_sides_tell_of_mirrored_footage(clip, plain):
    mirrored = plain.with_series([plain.series["body"][:, OTHER_SIDE]])
    jobs = (PartsJob((clip,), parts=(ToyHands,), saved=saved) for saved in (plain, mirrored))
    assert [job.open_parts()[0].mirrored for job in jobs] == [False, True]


def test_adding_resumes_until_the_bodies_change(clip, plain, tmp_path, chunks_worked):
    job, output = PartsJob((clip,), parts=(ToyHands,), saved=plain), tmp_path / "a.npz"
    assert [chunks_worked(job, output, watcher) for watcher in (Stop(), Stop())] == [2, 0]
    other = plain.with_series([plain.series["body"][:, OTHER_SIDE]])
    assert chunks_worked(replace(job, saved=other), output, Watcher()) == 2


def test_tracks_that_do_not_fit_are_refused(clip, plain, tmp_path):
    short = encode(tmp_path / "short.mp4", demo_pictures()[:5])
    for tracks, recording, words in [
        (plain, short, "another recording"),
        (plain.with_metadata(fingerprint=""), short, "ends at 0.16 s"),
        (plain.with_metadata(size=(64, 36)), clip, "64 x 36"),
        (heads([0.0], [(0, 0, 0)]), clip, "added to bodies"),
    ]:
        with pytest.raises(kinesic.KinesicError, match=words):
            kinesic.add_parts(tracks, recording, hands=True)
    with pytest.raises(kinesic.KinesicError, match="with hands=True or face=True"):
        kinesic.add_parts(plain)
    plain.save(saved := tmp_path / "a.csv")
    for keywords, words in [({"start": 4}, "do not apply"), ({"overwrite": True}, "input")]:
        with pytest.raises(kinesic.KinesicError, match=words):
            body.command([str(clip)], [str(saved)], hands=True, tracks=saved, **keywords)


def test_the_views_show_hands_and_faces():
    tracks = signer(4, people=2)
    hand, face = tracks.left_hand, tracks.face
    assert (hand.xy.shape, hand.z.shape, len(hand.points)) == ((4, 2, 21, 2), (4, 2, 21), 21)
    assert np.isnan(hand.xy).all(axis=(1, 2, 3)).tolist() == [False, True, False, False]
    np.testing.assert_array_equal(tracks.right_hand.xy[:, :, 0], tracks.xy[:, :, WRISTS[1]])
    wave = np.sin(3 * tracks.time)
    np.testing.assert_allclose(face.angles[:, 1, 0], 20 * wave, atol=1e-4)
    np.testing.assert_allclose(face.confidence[:, 1], 0.75 + wave / 8, atol=1e-6)
    np.testing.assert_allclose(face.signals["mouth_width"][:, 0], 0.5 + 0.4 * wave, atol=1e-6)
    assert (face.xy.shape, face.filled.shape) == ((4, 2, 68, 2), (4, 2))
    with pytest.raises(kinesic.KinesicError, match="pass hands=True"):
        _ = signer(4, hands=False).left_hand
