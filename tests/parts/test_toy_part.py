"""A part that only registers itself must come through everything."""

import json
from dataclasses import replace

import numpy as np
import pandas
import pytest
from pythonosc.osc_packet import OscPacket
from support import toy_part
from support.clips import RATE, demo_pictures, encode, read_all
from support.commands import assert_refused
from support.commands import kinesic as command
from support.resume import Stop
from support.tables import frame_table
from support.toy_part import ANGLES, DEPTHS, OFFSETS, Toy

import kinesic
from kinesic.core.rotation import to_angles
from kinesic.core.skeleton import WRISTS
from kinesic.io.sources import open_footage
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.run import Watcher
from kinesic.parts.registry import PARTS
from kinesic.parts.track import add_parts
from kinesic.results.corrections.apply import corrected
from kinesic.results.corrections.edit import moved, swapped
from kinesic.results.corrections.file import read_corrections, write_corrections
from kinesic.results.draw import LEFT, RIGHT
from kinesic.tracking.options import Options

SPAN = {"start": 3.8, "end": 4.2}
"""Ten frames, in two chunks."""
TOY = "support.toy_part"


@pytest.fixture(scope="module", autouse=True)
def registered(toy_model):
    PARTS.append(Toy)
    yield
    PARTS.remove(Toy)


@pytest.fixture(scope="module")
def tracks(clip):
    return kinesic.track_body(clip, parts=["toy"], raw=True, **SPAN)


def assert_claws_on_wrists(claws, xy, atol=0.02):
    for claw, wrist in zip(claws, WRISTS, strict=True):
        assert np.isfinite(claw).all()
        np.testing.assert_allclose(claw[..., :2], xy[..., [wrist], :] + OFFSETS, atol=atol)


def claws_of(tracks):
    return [tracks.dense(f"{side}_claw").values for side in ("left", "right")]


def test_the_part_looks_where_the_body_says_and_leaves_it_alone(clip, tracks):
    assert_claws_on_wrists(claws_of(tracks), tracks.xy)
    np.testing.assert_array_equal(tracks.xy, kinesic.track_body(clip, raw=True, **SPAN).xy)
    np.testing.assert_allclose(to_angles(tracks.series["head"].values), [ANGLES] * 10, atol=1e-3)
    x, y = tracks.xy[0, 0, 0].round().astype(int)
    face = demo_pictures()[95][y - 18 : y + 18, x - 18 : x + 18].mean(axis=(0, 1)) / 255
    np.testing.assert_allclose(tracks.series["colour"].values[0], face, atol=0.03)
    with pytest.raises(kinesic.KinesicError, match="no part 'feet'"):
        kinesic.track_body(clip, parts=["feet"])


def test_saved_tracks_get_parts_whose_short_gaps_are_filled(clip, tracks, tmp_path):
    plain = kinesic.track_body(clip, **SPAN)
    plain.series["body"].values[4, WRISTS[0]] = plain.series["body"].confidence[4, WRISTS[0]] = (
        np.nan
    )
    plain.save(tmp_path / "a.csv")
    parts = BodyJob((), parts=(Toy,)).open_parts()
    with open_footage(clip, None, False) as recording:
        added = add_parts(recording, kinesic.load(tmp_path / "a.csv"), parts, Options())
    claw = added.series["left_claw"]
    assert np.flatnonzero(claw.filled.any(axis=1)).tolist() == [4]
    assert claw.confidence[3:5, 0].tolist() == [0.75, 0.375]
    np.testing.assert_allclose(claw.values, tracks.series["left_claw"].values, atol=4)


def test_stills_get_parts_except_where_nobody_is(tmp_path):
    from PIL import Image

    for name, picture in enumerate([0 * demo_pictures()[0], *demo_pictures()[:60:50]]):
        Image.fromarray(picture).save(tmp_path / f"{name}.png")
    stills = kinesic.track_body(tmp_path, stills=True, parts=["toy"])
    assert np.isnan(claws_of(stills)[0][0]).all()
    assert_claws_on_wrists([claw[1:] for claw in claws_of(stills)], stills.xy[1:])


def test_both_stages_resume_until_the_parts_model_changes(
    clip, tmp_path, chunks_worked, monkeypatch
):
    job = BodyJob((clip,), Options(**SPAN), parts=(Toy,))
    assert chunks_worked(job, tmp_path / "whole.npz", Watcher()) == 4
    assert [chunks_worked(job, tmp_path / "a.npz", w) for w in (Stop(), Watcher())] == [4, 0]
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "whole.npz").read_bytes()
    chunks_worked(job, tmp_path / "a.npz", Stop())
    other = toy_part.write_model(tmp_path / "other.onnx", scale=510.0)
    monkeypatch.setenv(toy_part.MODEL_VARIABLE, str(other))
    assert chunks_worked(job, tmp_path / "a.npz", Watcher()) == 4


@pytest.mark.parametrize("suffix", ["npz", "parquet", "csv"])
def test_our_formats_hold_every_channel(tracks, tmp_path, suffix):
    tracks.save(path := tmp_path / f"a.{suffix}")
    with pytest.MonkeyPatch.context() as patch:
        if suffix != "csv":
            # These store their schema, and so open where the part is not known.
            patch.setattr("kinesic.api.PARTS", [])
        read = kinesic.load(path)
    assert read.channels == tracks.channels
    for name, series in tracks.series.items():
        np.testing.assert_allclose(read.series[name].values, series.values, atol=0.006)
        np.testing.assert_allclose(read.series[name].confidence, series.confidence, atol=0.001)
    table = tracks.to_dataframe()
    assert (table.left_claw_1_z[0], round(table.head_yaw[0]), table.face_conf[0]) == (5, 30, 0.5)


@pytest.mark.parametrize(
    ("name", "format", "axes"),
    [("a.pose", None, 3), ("a", "openpose", 2), ("a.csv", "deeplabcut", 2)],
)
def test_other_tools_formats_hold_the_points(tracks, tmp_path, name, format, axes):
    tracks.save(tmp_path / name, format=format)
    read = kinesic.load(tmp_path / name, fps=RATE)
    assert_claws_on_wrists([claw[-10:] for claw in claws_of(read)], tracks.xy)
    np.testing.assert_allclose(read.xy[-10:], tracks.xy, atol=0.006)
    np.testing.assert_allclose(
        claws_of(read)[0][-1, 0], claws_of(tracks)[0][-1, 0, :, :axes], atol=0.006
    )


def test_the_other_side_reads_the_part(tracks, tmp_path):
    from pose_format import Pose

    tracks.save(tmp_path / "a.pose")
    claw = Pose.read((tmp_path / "a.pose").read_bytes()).get_components(["right_claw"])
    np.testing.assert_allclose(claw.body.data[-1, 0, :, 2], DEPTHS)
    tracks.save(tmp_path / "a.json")
    result = json.loads((tmp_path / "a.json").read_text())[0]
    assert (len(result["keypoints"]), result["left_claw_score"]) == (51, 0.75)
    np.testing.assert_allclose(
        result["left_claw_kpts"][:2], claws_of(tracks)[0][0, 0, 0, :2], atol=1e-3
    )
    tracks.save(tmp_path / "a.csv", format="openface")
    table = pandas.read_csv(tmp_path / "a.csv")
    assert (table.success.all(), table.pose_Tz.isna().all(), table.pose_Ry[0] > 0.4) == (True,) * 3


def test_exchanging_wrists_carries_the_claws_along(tracks, tmp_path):
    edits = [
        swapped(tracks, 0, 2, 4),
        moved(tracks, 0, 9, "left_claw_1", (3, 4)),
    ]
    write_corrections(tmp_path / "c.json", edits)
    edits = read_corrections(tmp_path / "c.json").edits
    result = corrected(tracks, edits * 2).tracks
    np.testing.assert_allclose(
        result.xy[2:5, 0, WRISTS], tracks.xy[2:5, 0, WRISTS[::-1]], atol=1e-3
    )
    assert_claws_on_wrists([claw[:9] for claw in claws_of(result)], result.xy[:9])
    assert result.series["left_claw"].values[9, 1].tolist() == [3, 4, DEPTHS[1]]
    without_part = replace(tracks, series={"body": tracks.series["body"]})
    np.testing.assert_array_equal(corrected(without_part, edits).tracks.xy, result.xy)


def test_measures_and_attention_take_the_parts_channels(tracks, tmp_path):
    columns = frame_table(tracks)
    np.testing.assert_allclose(
        columns["right_claw_0_speed"], columns["right_wrist_speed"], atol=1e-2
    )
    assert max(columns["head_angular_speed"].max(), columns["face_red_speed"].min()) < 0.1
    tracks.save(tmp_path / "a.npz")
    assert "road" in command("attention", "a.npz", cwd=tmp_path).stdout


def test_the_overlay_shows_the_part(clip, tracks, tmp_path):
    span = "--start", SPAN["start"], "--end", SPAN["end"]
    command("body", clip, "--part", "toy", "--raw", *span, "-o", tmp_path / "a.mp4", module=TOY)
    picture = read_all(tmp_path / "a.mp4")[1][0].astype(int)
    for claw, colour in zip(claws_of(tracks), (LEFT, RIGHT), strict=True):
        for x, y in claw[0, 0, :, :2].round().astype(int):
            assert np.abs(picture[y, x] - colour).max() < 40


def test_live_output_holds_the_part(clip, receiver):
    arguments = (
        "--part",
        "toy",
        "--raw",
        "--frames",
        1,
        "--json",
        "--osc",
        receiver.getsockname()[1],
    )
    line = json.loads(command("live", clip, *arguments, module=TOY).stdout)
    (person,) = line["people"]
    np.testing.assert_allclose(
        person["left_claw_1"], [*person["left_wrist"][:2] + OFFSETS[1], 5, 0.75], atol=0.01
    )
    assert (person["head_yaw"], person["face_conf"], line["attention"]) == (30, 0.5, "unknown")
    osc = {m.message.address: m.message.params for m in OscPacket(receiver.recv(9000)).messages}
    np.testing.assert_allclose(osc["/kinesic/0/left_claw_1"], person["left_claw_1"], atol=1e-3)
    np.testing.assert_allclose(osc["/kinesic/0/head"], [np.nan] * 3 + [*ANGLES, 0.625])
    assert len(osc["/kinesic/0/colour"]) == 4


def test_the_live_filter_takes_every_kind_of_channel():
    tracker = kinesic.BodyTracker(parts=["toy"])
    for number in range(5):
        (pose,) = tracker.update(demo_pictures()[number], number / RATE)
    assert_claws_on_wrists([pose.series[f"{s}_claw"].values for s in ("left", "right")], pose.xy, 3)
    np.testing.assert_allclose(to_angles(pose.series["head"].values), ANGLES, atol=0.01)


@pytest.mark.slow
def test_a_batch_takes_the_part_to_its_workers(tmp_path):
    encode(tmp_path / "a.mp4", demo_pictures()[:5])
    command("batch", "body", "a.mp4", "-o", "out", "--part", "toy", cwd=tmp_path, module=TOY)
    assert pandas.read_csv(tmp_path / "out/a.csv").right_claw_2_z.tolist() == [-5] * 5
    without = command("batch", "body", "a.mp4", "-o", "out", cwd=tmp_path)
    assert "other settings" in without.stderr
    assert_refused(command("body", "a.mp4", "--part", "toy", cwd=tmp_path), "no part 'toy'")
