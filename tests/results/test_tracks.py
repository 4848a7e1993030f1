import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinesic
from kinesic import BodyTracks, HeadTracks, KinesicError
from kinesic.core.channels import BODY, HEAD, HEAD_CHANNELS, HEAD_POSITION
from kinesic.core.rotation import from_angles
from kinesic.core.series import Series
from kinesic.io.archive import read_archive, write_archive
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import Segment

METADATA = Metadata("talk.mp4", (640, 360), "body-pose", ("at 1.00 s: damaged data",))


def some_tracks(seed=0, files=None):
    rng = np.random.default_rng(seed)
    timeline = Timeline(
        np.arange(10, 14), np.array([0.4, 0.44, 0.5, 0.52]), np.zeros(4, int), files
    )

    def segment(person, frames):
        joints = rng.uniform(0, 1, (len(frames), 11, 3)).astype(np.float32)
        joints[:, 7] = np.nan
        series = Series(BODY, 600 * joints[..., :2], joints[..., 2], joints[..., 2] < 0.2)
        return Segment(person, np.array(frames), [series])

    return BodyTracks.from_segments(
        timeline, [BODY], [segment(3, [1, 2]), segment(0, [0, 1])], METADATA
    )


def test_every_frame_has_a_row_and_what_is_not_seen_is_empty(tmp_path):
    tracks = some_tracks()
    tracks.save(tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv")
    assert list(table.columns[:6]) == ["frame", "time", "person", "nose_x", "nose_y", "nose_conf"]
    rows = [(10, 0), (11, 0), (11, 3), (12, 0), (12, 3), (13, 0)]
    assert list(zip(table.frame, table.person, strict=True)) == rows
    assert (tmp_path / "a.csv").read_text().splitlines()[-1].startswith("13,0.520000,0,,,,")
    assert table.left_wrist_x.isna().all()
    np.testing.assert_allclose(table.nose_y[table.person == 3], tracks.xy[1:3, 1, 0, 1], atol=0.006)
    np.testing.assert_allclose(table.astype(float), tracks.to_dataframe().astype(float), atol=0.006)


@given(st.integers(0, 99), st.none() | st.tuples(*[st.text()] * 4))
def test_saves_and_loads_without_loss(tmp_path_factory, seed, files):
    path, tracks = tmp_path_factory.mktemp("tracks") / "a.npz", some_tracks(seed, files)
    tracks.save(path)
    loaded = kinesic.load(path)
    assert loaded == tracks != some_tracks(seed + 1, files)
    assert (loaded.files, loaded.metadata) == (files, METADATA)
    np.testing.assert_array_equal(loaded.xy, tracks.xy)


def test_head_columns(tmp_path):
    series = [
        Series.measured(HEAD_POSITION, [[1, 2, 900]], [0.5]),
        Series.measured(HEAD, [from_angles(30, -10, 5)], [0.5]),
    ]
    timeline = Timeline(np.arange(2), np.array([0, 0.04]), np.zeros(2, int))
    tracks = HeadTracks.from_segments(
        timeline, HEAD_CHANNELS, [Segment(0, np.array([0]), series)], METADATA
    )
    tracks.save(tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "frame,time,person,x,y,z,yaw,pitch,roll,confidence,filled,shot",
        "0,0.000000,0,1.00,2.00,900.00,30.00,-10.00,5.00,0.500,0,0",
        "1,0.040000,0,,,,,,,,0,0",
    ]
    tracks.save(tmp_path / "a.npz")
    assert kinesic.load(tmp_path / "a.npz") == tracks


def test_version_1_files_open(tmp_path):
    """Written by hand as docs/formats.md describes, so that no change of ours can move it."""
    header = {"version": 1, "kind": "body", "files": None}
    header["about"] = {"source": "a.mp4", "size": [4, 3], "model": "m", "damage": [], "frames": {}}
    np.savez(
        tmp_path / "a.npz",
        kinesic=np.frombuffer(json.dumps(header).encode(), np.uint8),
        frame=[7], time=[0.25], shot=[0], row_frame=[0], row_person=[2],
        xy=np.full((1, 11, 2), 1.5), confidence=np.ones((1, 11)), filled=np.zeros((1, 11), bool),
    )  # fmt: skip
    tracks = kinesic.load(tmp_path / "a.npz")
    assert (tracks.frame[0], tracks.people[0], tracks.xy[0, 0, 10, 1]) == (7, 2, 1.5)


def test_refuses_to_replace_and_to_read_the_unknown(tmp_path):
    path = tmp_path / "a.npz"
    some_tracks().save(path)
    with pytest.raises(KinesicError, match="exists"):
        some_tracks().save(path)
    header, arrays = read_archive(path)
    write_archive(path, header | {"version": 99}, arrays)
    with pytest.raises(KinesicError, match="newer kinesic"):
        kinesic.load(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(KinesicError, match=r"not a \.npz file"):
        kinesic.load(path)


def test_arrays_keep_the_names_of_version_1_beside_the_schema(tmp_path):
    (tracks := some_tracks()).save(tmp_path / "a.npz")
    header, arrays = read_archive(tmp_path / "a.npz")
    assert header["channels"][0]["schema"]["skeleton"]["names"] == list(tracks.joints)
    assert {"xy", "confidence", "filled"} <= set(arrays)


@pytest.mark.parametrize("change", [{"names": ["=1+1", *"abcdefghij"]}, {"edges": [[0, 11]]}])
def test_a_schema_that_makes_no_sense_is_refused(tmp_path, change):
    some_tracks().save(path := tmp_path / "a.npz")
    header, arrays = read_archive(path)
    header["channels"][0]["schema"]["skeleton"] |= change
    write_archive(path, header, arrays)
    with pytest.raises(KinesicError, match="does not hold kinesic tracks"):
        kinesic.load(path)
