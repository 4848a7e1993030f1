import json
import socket
import struct
import threading

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation
from support.clips import ACTOR, RATE, SIZE, demo_pictures, encode
from support.commands import assert_refused, start
from support.commands import kinesic as command
from support.depth import LENS, SITTER, sitter_frames, write_folder
from support.depth import RATE as DEPTH_RATE
from support.signer import signer

import kinesic
from kinesic.analysis.zones import Zones
from kinesic.core.channels import HEAD
from kinesic.core.rotation import angle_between, from_angles
from kinesic.core.series import Series
from kinesic.live.filter import OneEuro
from kinesic.live.newest import Newest
from kinesic.live.pose import Pose
from kinesic.live.senders import MOST_BUNDLE_BYTES, Opentrack, Osc, Result
from kinesic.live.watch import Watch
from kinesic.synth.gesture_clip import studio


def test_bodies_frame_by_frame():
    tracker, errors = kinesic.BodyTracker(), []
    for number, picture in enumerate(demo_pictures()):
        (pose,) = tracker.update(picture, number / RATE)
        errors.append(np.linalg.norm(pose.xy - ACTOR.joints(number / RATE), axis=1) / ACTOR.width)
        assert pose.person == 0
    assert np.max(errors) < 0.25
    assert tracker.update(studio(SIZE), 6.0) == []
    assert [pose.person for pose in tracker.update(demo_pictures()[0], 6.5)] == [0]
    with pytest.raises(kinesic.KinesicError, match="backwards"):
        tracker.update(studio(SIZE), 1.0)
    with pytest.raises(kinesic.KinesicError, match="uint8"):
        tracker.update(studio(SIZE) / 255)


def test_heads_frame_by_frame():
    tracker, errors = kinesic.HeadTracker(tuple(LENS.values())), []
    for number, depth in enumerate(sitter_frames()):
        (pose,), truth = (
            tracker.update(depth, number / DEPTH_RATE),
            SITTER.pose(number / DEPTH_RATE),
        )
        errors.append(
            (angle_between(pose.rotation, truth[:3, :3]), *np.abs(pose.position - truth[:3, 3]))
        )
    assert (np.mean(errors, axis=0) < (5, 8, 8, 8)).all()
    with pytest.raises(kinesic.KinesicError, match="intrinsics"):
        kinesic.HeadTracker().update(sitter_frames()[0])


def test_the_filter_calms_a_rest_and_keeps_up_with_a_dash():
    smooth, time = OneEuro(), np.arange(120) / 30
    truth = 400 * np.clip(time - 3, 0, None)
    noisy = truth + np.random.default_rng(0).normal(0, 1, 120)
    out = np.array([smooth(t, np.array([[x]]), 10)[0, 0] for t, x in zip(time, noisy, strict=True)])
    assert np.diff(out[30:90]).std() < 0.4 * np.diff(noisy[30:90]).std()
    assert np.abs(out - truth)[-15:].max() < 400 * 0.01


def test_a_slow_reader_gets_the_newest_frame():
    taken, sent = threading.Event(), threading.Event()

    def frames():
        yield 0.0, "first"
        taken.wait()
        yield from ((float(number), number) for number in range(1, 10))
        sent.set()

    with Newest(frames) as newest:
        arrivals = iter(newest)
        assert next(arrivals).image == "first"
        taken.set()
        sent.wait()
        assert [arrival.number for arrival in arrivals] == [9]
    assert newest.dropped == 8


def test_a_long_look_away_is_announced_while_it_lasts():
    watch, events, zones = Watch(Zones()), [], []
    for time in np.arange(0, 9, 0.1):
        rotation = from_angles(30, -15, 0) @ from_angles(50 * (4 < time < 7.05), 0, 0)
        attention = watch.update(
            time, [] if time > 8.5 else [Pose(0, {"head": Series.measured(HEAD, rotation, 1.0)})]
        )
        events += [(name, round(time, 1)) for name, _, _ in attention.events]
        zones += [attention.zone] * (attention.zone not in zones[-1:])
    assert zones == ["unknown", "road", "away", "road", "unknown"]
    assert events == [("look_away", 6.1), ("look_back", 7.2)]


def test_a_paced_file_gives_json_lines_and_osc(clip, receiver):
    result = command("live", clip, "--frames", 10, "--json", "--osc", receiver.getsockname()[1])
    lines = list(map(json.loads, result.stdout.splitlines()))
    assert [line["time"] for line in lines] == [line["frame"] / RATE for line in lines]
    wrist = lines[0]["people"][0]["left_wrist"]
    np.testing.assert_allclose(wrist[:2], ACTOR.joints(lines[0]["time"])[7], atol=10)
    messages = {
        m.message.address: m.message.params for m in OscPacket(receiver.recv(9000)).messages
    }
    assert messages["/kinesic/0/left_wrist"] == pytest.approx(wrist)
    assert (len(lines), "99th percentile" in result.stderr) == (10, True)


def test_opentrack_gets_its_own_signs_and_units(tmp_path, receiver):
    folder = write_folder(tmp_path / "depth", [sitter_frames()[27]] * 3)
    result = command(
        "live", folder, "--fps", 15, "--opentrack", f"localhost:{receiver.getsockname()[1]}"
    )
    assert (result.returncode, result.stdout) == (0, "")
    yaw, pitch, roll = Rotation.from_matrix(SITTER.pose(27 / DEPTH_RATE)[:3, :3]).as_euler(
        "YXZ", degrees=True
    )
    x, y, z = SITTER.pose(27 / DEPTH_RATE)[:3, 3] / 10
    packet = struct.unpack("<6d", receiver.recv(99))
    np.testing.assert_allclose(packet[:3], (x, -y, z), atol=1.2)
    np.testing.assert_allclose(packet[3:], (yaw, -pitch, roll), atol=6)


@pytest.mark.parametrize("angles", [(45, 0, 15), (-70, 30, -40), (120, -20, 10)])
def test_opentrack_gets_yaw_as_the_outermost_angle(receiver, angles):
    head = Series.measured(HEAD, Rotation.from_euler("YXZ", angles, degrees=True).as_matrix(), 1.0)
    sender = Opentrack(str(receiver.getsockname()[1]))
    sender.send(Result(0, 0.0, [Pose(0, {HEAD.name: head})], None))
    sender.close()
    sent = struct.unpack("<6d", receiver.recv(99))[3:]
    np.testing.assert_allclose(sent, np.multiply(angles, (1, -1, 1)), atol=1e-6)


def test_hands_and_faces_are_sent_in_bundles_that_fit_a_datagram(receiver):
    tracks = signer(1, people=3, hands=True, face=True)
    people = [Pose(row, {name: s[row] for name, s in tracks.series.items()}) for row in range(3)]
    sender = Osc(str(receiver.getsockname()[1]))
    sender.send(Result(7, 0.5, people, None))
    sender.close()
    addresses = []
    while len(addresses) < 3 * (11 + 42 + 68 + 2):
        packet = receiver.recv(70_000)
        assert len(packet) <= MOST_BUNDLE_BYTES
        heading, *messages = (timed.message for timed in OscPacket(packet).messages)
        assert (heading.address, heading.params) == ("/kinesic/frame", [7, 0.5, 3])
        addresses += [message.address for message in messages]
    assert len(set(addresses)) == len(addresses)
    assert {"/kinesic/2/left_index_tip", "/kinesic/2/face_67", "/kinesic/2/head"} < set(addresses)


def test_a_signal_that_is_not_seen_leaves_the_others_filtered():
    smooth = OneEuro()
    smooth(0.0, np.array([0.0, 0.0]), 0.1)
    closure, mouth = smooth(0.04, np.array([np.nan, 0.01]), 0.1)
    assert np.isnan(closure)
    assert 0 < mouth < 0.01


def test_a_stream(tmp_path):
    video = encode(tmp_path / "a.ts", demo_pictures()[:40], options={"tune": "zerolatency"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        live = start("live", f"tcp://127.0.0.1:{server.getsockname()[1]}")
        with server.accept()[0] as connection:
            connection.sendall(video.read_bytes())
    last = json.loads(live.communicate()[0].splitlines()[-1])
    assert (live.returncode, last["frame"], len(last["people"])) == (0, 39, 1)


def test_what_cannot_work_is_refused(clip):
    assert_refused(command("live", clip, "--head", "--face"), "--head")
    assert_refused(command("live", clip, "--osc", "nine"), "HOST:PORT")
    assert_refused(command("live", "97"), "no webcam 97")
