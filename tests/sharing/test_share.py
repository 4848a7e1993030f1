import os
import subprocess

import av
import cv2
import numpy as np
import pytest
from support.clips import ACTOR, RATE, SIZE, demo_pictures, difference, encode, frames_of, read_all
from support.commands import assert_refused, kinesic, needs
from support.depth import write_folder
from support.signer import signer
from support.tracks import bodies, heads

from kinesic import KinesicError
from kinesic.core.channels import NOSE_TIP
from kinesic.core.picture import Picture
from kinesic.core.skeleton import NOSE
from kinesic.head.face_finder import FaceFinder
from kinesic.io.pictures import read_picture
from kinesic.models.model import Model
from kinesic.results.draw import DARK, RIGHT
from kinesic.sharing import share
from kinesic.sharing.heads import HeadSearch
from kinesic.sharing.hide import COVER
from kinesic.sharing.write import Request
from kinesic.synth.head_clip import CAMERA


def nobody(frames, size, source, rate=RATE):
    """Tracks that have lost everybody."""
    lost = bodies(np.arange(frames) / rate, np.full((frames, 11, 2), np.nan), source=str(source))
    return lost.with_metadata(size=size)


def is_painted(picture, centre, reach, colour=COVER):
    (left, top), (right, bottom) = np.add(centre, [[-reach], [reach]]).round().astype(int)
    return np.abs(picture[top:bottom, left:right] - np.array(colour)).max() <= 10


def faces_in(pictures):
    """The finder takes a shirt's print for a doubtful face, and several covers for a huge one."""
    finder = FaceFinder(Model.open("face-finder"))
    found = (finder(Picture.from_rgb(rgb), 0.7, 12) for rgb in pictures)
    return [np.count_nonzero(faces.boxes[:, 2] < 200) for faces in found]


@pytest.fixture
def noise(tmp_path, monkeypatch):
    """A recording in which nothing is found, so that only tracks and the user can cover."""
    monkeypatch.setattr(HeadSearch, "__init__", lambda *_: None)
    monkeypatch.setattr(HeadSearch, "run", lambda *_: [])
    small = np.random.default_rng(0).integers(130, 256, (18, 32, 3), np.uint8)
    return encode(tmp_path / "noise.mp4", [cv2.resize(small, (640, 360))] * 10)


def test_saved_tracks_cover_their_heads_through_their_lost_frames(noise, tmp_path):
    tracks = signer(10, people=2)
    noses = tracks.series["body"].values[:2, NOSE].copy()
    for series in tracks.series.values():
        is_lost = ~np.isin(tracks.row_frame, (3, 4))
        series.values[is_lost], series.confidence[is_lost] = np.nan, np.nan
    share(tracks, tmp_path / "a.mp4", recording=noise, hands=False)
    before, after = frames_of(noise, 10), frames_of(tmp_path / "a.mp4", 10)
    assert all(is_painted(picture, nose, 24) for picture in after for nose in noses)
    assert difference(before[3][200:], after[3][200:]) < 2


def test_a_person_whom_a_correction_deleted_is_still_hidden(noise, tmp_path):
    both = signer(10, people=2)
    Request(path=tmp_path / "a.png").write(both.person(0), noise, uncorrected=both)
    assert is_painted(read_picture(tmp_path / "a.png"), both.xy[0, 1, NOSE], 24)


def test_a_hand_under_a_cover_is_drawn_and_the_face_only_if_asked(noise, tmp_path):
    tracks = signer(10)
    nose, hand = tracks.series["body"].values[0, NOSE], tracks.series["right_hand"].values
    hand[..., :2] += nose - (20, -50) - hand[:, :1, :2]
    for name, keywords in {
        "a": {},
        "b": {"hands": False},
        "c": {"hands": False, "face": True},
    }.items():
        share(tracks, tmp_path / f"{name}.png", recording=noise, **keywords)
    usual, bare, with_face = (read_picture(tmp_path / f"{name}.png") for name in "abc")
    x, y = hand[0, 12, :2].round().astype(int)
    assert np.abs(usual[y, x] - np.array(RIGHT)).max() < 40
    assert difference(usual[160:], bare[160:]) == 0
    assert is_painted(bare, nose, 24)
    assert not is_painted(with_face, nose, 24)


def test_an_area_of_the_users_is_covered_for_its_time(noise, tmp_path):
    areas = [(0.5, 0.5, 1, 1), (0, 0, 100, 100, 0.1, 0.2)]
    share(nobody(10, (640, 360), noise), tmp_path / "a.mp4", cover=areas)
    after = frames_of(tmp_path / "a.mp4", 10)
    assert all(is_painted(picture, (480, 270), 80) for picture in after)
    assert [n for n, picture in enumerate(after) if is_painted(picture, (50, 50), 44)] == [3, 4]


def test_skeletons_need_no_recording_and_can_fill_a_picture(tmp_path):
    share(signer(10), tmp_path / "a.mp4", show="skeletons", start=0.2, size=(300, 400))
    times, pictures, _ = read_all(tmp_path / "a.mp4")
    np.testing.assert_allclose(times, np.arange(5) / 25, atol=1e-3)
    rows, columns = np.nonzero(np.abs(pictures[0] - np.array(DARK)).max(axis=-1) > 60)
    assert pictures[0].shape == (400, 300, 3)
    assert 0.82 < max(np.ptp(rows) / 400, np.ptp(columns) / 300) < 0.92


@pytest.mark.slow
def test_sound_and_tags_are_left_out_unless_they_are_asked_for(clip, tmp_path):
    tagged = tmp_path / "tagged.mp4"
    tags = ["-metadata", "title=Maria Example", "-metadata", "location=+52.5+013.4/"]
    subprocess.run(
        [needs("ffmpeg"), "-v", "error", "-i", clip, "-c", "copy", *tags, tagged], check=True
    )
    tracks = nobody(150, SIZE, tagged)
    share(tracks, tmp_path / "a.mp4", show="overlay", start=1.8, end=2.4)
    share(tracks, tmp_path / "b.mp4", show="overlay", start=1.8, end=2.4, sound=True, metadata=True)
    with av.open(tmp_path / "a.mp4") as bare, av.open(tmp_path / "b.mp4") as full:
        assert [stream.type for stream in bare.streams] == ["video"]
        assert full.metadata["title"] == "Maria Example"
        loud = [f.time for f in full.decode(audio=0) if np.abs(f.to_ndarray()).mean() > 0.15]
    assert loud[0] == pytest.approx(0.2, abs=0.04)
    written = (tmp_path / "a.mp4").read_bytes()
    assert not any(secret in written for secret in (b"Maria", b"52.5", b"loci", b"tagged"))


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"show": "blur"}, "show= takes hidden"),
        ({"cover": [(5, 5, 1, 1)]}, "left < right"),
        ({"cover": [(700, 0, 800, 10)]}, "outside the picture"),
        ({"cover": [(0, 0, 9, 9, 60, 70)]}, "outside the time"),
        ({"cover": [(0, 0, 9, 9)], "show": "overlay"}, "goes with hidden"),
        ({"size": (640, 360)}, "goes with skeletons"),
        ({"start": 5}, "no frame lies in that span"),
        ({"recording": None}, "pass recording="),
    ],
)
def test_what_cannot_be_done_is_refused_and_nothing_is_written(noise, tmp_path, keywords, words):
    with pytest.raises(KinesicError, match=words):
        share(signer(10), tmp_path / "a.mp4", **{"recording": noise} | keywords)
    assert os.listdir(tmp_path) == ["noise.mp4"]


def test_the_recording_is_never_replaced_and_must_be_that_of_the_tracks(noise, tmp_path):
    with pytest.raises(KinesicError, match="is an input"):
        share(signer(10), noise, recording=noise, overwrite=True)
    with pytest.raises(KinesicError, match="have pictures of 320 x 180 and 640 x 360"):
        share(nobody(10, (320, 180), noise), tmp_path / "a.mp4")


@pytest.mark.slow
def test_the_command_hides_a_head_and_leaves_the_rest(clip, tmp_path):
    result = kinesic(
        "share", clip, "--start", 3, "--end", "3,4", "--cover", "0,0,40,40@0:03-9", cwd=tmp_path
    )
    assert "watch the result" in result.stderr
    pictures = read_all(tmp_path / "clip-hidden.mp4")[1]
    assert len(pictures) == 10
    assert all(is_painted(picture, ACTOR.joints(3)[NOSE], 16) for picture in pictures)
    assert is_painted(pictures[0], (20, 20), 16)
    assert difference(pictures[0][110:], demo_pictures()[75][110:]) < 3
    assert_refused(kinesic("share", clip, cwd=tmp_path), "--overwrite")
    assert_refused(kinesic("share", clip, "--cover", "1,2,3", cwd=tmp_path), "@FROM-TO")


@pytest.mark.slow
def test_no_face_is_left_though_the_tracks_are_empty(shared, tmp_path):
    """A profile, then a cut to a signer, with a bodiless face that crosses and a small photo."""
    talkers = [cv2.resize(f, (640, 360)) for f in frames_of(shared / "cases/profile.mp4", 12)]
    other = frames_of(shared / "video/val/intel04.mkv", 13)
    face = other[0][85:180, 255:345]
    pictures = talkers + [picture[20:380].copy() for picture in other]
    for number, picture in enumerate(pictures):
        picture[250:345, 20 * number : 20 * number + 90] = face
        picture[10:42, 590:620] = cv2.resize(face, (30, 32), interpolation=cv2.INTER_AREA)
    source = encode(tmp_path / "in.mp4", pictures)
    share(nobody(25, (640, 360), source), tmp_path / "a.mp4", threads=1)
    after = frames_of(tmp_path / "a.mp4", 25)
    assert min(faces_in(pictures[::6])) >= 2
    assert faces_in(after) == [0] * 25
    for number, picture in enumerate(after):
        assert is_painted(picture, (20 * number + 45, 300), 24)
        assert is_painted(picture, (605, 27), 8)
    assert np.mean(np.abs(after[20] - np.array(COVER)).max(axis=-1) < 6) < 0.4


def test_depth_gives_axes_with_or_without_its_picture_but_cannot_be_hidden(tmp_path):
    take = write_folder(tmp_path / "take", [np.full((480, 640), 1500, np.uint16)] * 2)
    tracks = heads(np.arange(2) / RATE, np.zeros((2, 3))).with_metadata(source=str(take))
    for show in ("overlay", "skeletons"):
        share(tracks, tmp_path / f"{show}.png", show=show)
    overlay, alone = (read_picture(tmp_path / f"{show}.png") for show in ("overlay", "skeletons"))
    assert [is_painted(picture, (50, 50), 40, DARK) for picture in (overlay, alone)] == [
        False,
        True,
    ]
    rows, columns = np.nonzero(alone.max(axis=-1) > 150)
    nose = CAMERA.project(tracks.position[0, 0] + NOSE_TIP)
    assert (columns.min(), rows.min()) == pytest.approx(nose, abs=4)
    with pytest.raises(KinesicError, match="cannot be hidden in depth"):
        share(tracks, tmp_path / "hidden.png")
