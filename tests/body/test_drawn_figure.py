"""The shipped networks, on clips of our figure, whose joints are known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from support.clips import ACTOR, RATE, SIZE, demo_pictures, encode

import kinesic
from kinesic.body.estimate import BodyEstimator
from kinesic.core.skeleton import JOINTS, NOSE, OTHER_SIDE, SHOULDERS, WRISTS
from kinesic.synth.figure import Look
from kinesic.synth.gesture_clip import Actor, render, studio
from kinesic.synth.patterns import random_pattern

RED = Look(skin=(130, 84, 60), shirt=(190, 40, 40), long_sleeves=True)
# Nothing in the drawing marks a hip.
WITHIN = np.array([0.3 if joint.endswith("hip") else 0.2 for joint in JOINTS])


def errors(xy, times, actor=ACTOR):
    return np.linalg.norm(xy - [actor.joints(time) for time in times], axis=-1) / actor.width


def save_all(folder, pictures):
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"{number}.png", compress_level=1)
    return folder


@pytest.fixture(scope="module")
def tracks(clip):
    return kinesic.track_body(clip)


def test_joints_are_where_they_were_drawn(tracks):
    assert tracks.xy.shape == (150, 1, 11, 2)
    np.testing.assert_allclose(tracks.time, np.arange(150) / RATE)
    assert (errors(tracks.xy[:, 0], tracks.time) < WITHIN).all()
    assert errors(tracks.xy[:, 0], tracks.time).mean() < 0.06
    assert tracks.shot.max() == 0


def test_threads_do_not_change_the_result(clip, tracks):
    assert kinesic.track_body(clip, threads=1) == kinesic.track_body(clip, threads=3) == tracks


def test_a_span_keeps_the_recordings_numbers_and_times(clip):
    part = kinesic.track_body(clip, start=4.4, end=5)
    assert part.frame.tolist() == list(range(110, 125))
    assert errors(part.xy[:, 0], part.time).max() < 0.2


def test_4k(tmp_path):
    large = [cv2.resize(picture, None, fx=8, fy=8) for picture in demo_pictures()[:3]]
    tracks = kinesic.track_body(encode(tmp_path / "a.mp4", large))
    assert errors((tracks.xy[:, 0] + 0.5) / 8 - 0.5, tracks.time).max() < 0.2


def test_mirrored_footage_keeps_the_persons_own_sides(tmp_path):
    path = encode(tmp_path / "a.mp4", [picture[:, ::-1] for picture in demo_pictures()[:50]])
    for mirrored, order in ((True, slice(None)), (False, OTHER_SIDE)):
        tracks = kinesic.track_body(path, mirrored=mirrored)
        xy = tracks.xy[:, 0, order] * (-1, 1) + (SIZE[0] - 1, 0)
        assert (errors(xy, tracks.time) < WITHIN).all()


def test_a_folder_is_read_in_natural_order(tmp_path):
    save_all(tmp_path, demo_pictures()[:36:3])
    tracks = kinesic.track_body(tmp_path, fps=RATE / 3)
    assert (errors(tracks.xy[:, 0], tracks.time) < WITHIN).all()
    with pytest.raises(kinesic.KinesicError, match="fps=, or stills=True"):
        kinesic.track_body(tmp_path)


def test_stills_are_turned_upright_with_the_largest_person_first(tmp_path):
    small, large = Actor((90, 120), 36, RED), Actor((320, 100), 72)
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = np.rot90(render([small, large], 0, studio(SIZE)))
    Image.fromarray(sideways).save(tmp_path / "a.JPG", exif=exif, quality=95)
    (tmp_path / "b.jpg").write_text("not a picture")
    with pytest.warns(kinesic.DamagedRecordingWarning, match="b.jpg"):
        tracks = kinesic.track_body(tmp_path, stills=True)
    assert tracks.files == ("a.JPG", "b.jpg")
    assert errors(tracks.xy[0, :1], [0], large).max() < 0.2
    assert errors(tracks.xy[0, 1:], [0], small).max() < 0.2
    assert np.isnan(tracks.xy[1]).all()


def test_people_from_a_fifth_of_the_height_to_close_ups(tmp_path):
    actors = [Actor((400, 200), 26), Actor((300, 150), 60), Actor((320, 345), 300)]
    save_all(tmp_path, [render([actor], 0, studio((640, 360))) for actor in actors])
    tracks = kinesic.track_body(tmp_path, stills=True)
    assert len(tracks.people) == 1
    for xy, actor in zip(tracks.xy[:, 0], actors, strict=True):
        assert errors(xy, [0], actor)[0, NOSE] < 0.15
    assert np.isnan(tracks.xy[2, 0, WRISTS]).all()


def test_wrists_under_a_table_or_out_of_frame_are_empty(tmp_path):
    covered = demo_pictures()[0].copy()
    covered[170:] = (120, 80, 45)
    tracks = kinesic.track_body(save_all(tmp_path, [covered, covered[:170]]), stills=True)
    assert np.isnan(tracks.xy[:, 0, WRISTS]).all()
    assert np.isnan(tracks.confidence[:, 0, WRISTS]).all()
    assert errors(tracks.xy[:, 0], [0, 0])[:, SHOULDERS].max() < 0.2


def test_nobody_is_invented_in_patterns(tmp_path):
    rng = np.random.default_rng(99)
    pictures = [random_pattern(rng, SIZE) for _ in range(40)] + [0 * studio(SIZE), studio(SIZE)]
    tracks = kinesic.track_body(save_all(tmp_path, pictures), stills=True)
    assert tracks.xy.shape[:2] == (42, 1)
    assert np.isnan(tracks.xy).all()


def test_after_a_cut_the_new_speaker_is_found_and_nothing_is_blended(tmp_path):
    second = replace(ACTOR, neck=(245, 100), look=RED)
    pictures = demo_pictures()[:30] + [studio(SIZE) // 3] * 3
    pictures += [render([second], number / RATE, studio(SIZE) // 2) for number in range(33, 60)]
    tracks = kinesic.track_body(encode(tmp_path / "a.mp4", pictures))
    assert tracks.people.tolist() == [0]
    assert tracks.shot.tolist() == [0] * 30 + [1] * 3 + [2] * 27
    assert np.isnan(tracks.xy[30:33]).all()
    assert (errors(tracks.xy[:30, 0], tracks.time[:30]) < WITHIN).all()
    assert (errors(tracks.xy[33:, 0], tracks.time[33:], second) < WITHIN).all()


def test_a_walker_is_followed_but_only_on_request(tmp_path):
    def walker(time):
        return Actor((620 - 190 * (time - 1), 110), 56, RED) if 1 <= time < 2.2 else None

    backdrop = studio((720, 272))
    times = np.arange(100) / RATE
    pictures = [render([ACTOR, *filter(None, [walker(time)])], time, backdrop) for time in times]
    path = encode(tmp_path / "a.mp4", pictures)
    assert kinesic.track_body(path).people.tolist() == [0]
    everyone = kinesic.track_body(path, people="all")
    assert everyone.people.tolist() == [0, 1]
    assert (errors(everyone.xy[:, 0], times) < WITHIN).all()
    for frame in range(40, 54):
        found = everyone.xy[frame, 1]
        assert errors(found, [times[frame]], walker(times[frame]))[0, NOSE] < 0.2
    assert kinesic.track_body(path, person=1) == everyone.person(1)


def test_searches_rest_until_something_changes_beside_the_person(tmp_path, monkeypatch):
    first, second = replace(ACTOR, neck=(130, 96)), replace(ACTOR, neck=(370, 96), look=RED)
    alone, both = (render(who, 0, studio(SIZE)) for who in ([first], [first, second]))
    # A fade, since a sudden change would be searched as a cut.
    fade = np.clip((np.arange(4 * RATE) - 55) / 8, 0, 1)
    pictures = [cv2.addWeighted(alone, 1 - shown, both, shown, 0) for shown in fade]
    searches, find = [], BodyEstimator.find
    monkeypatch.setattr(BodyEstimator, "find", lambda *given: searches.append(1) or find(*given))
    clip = encode(tmp_path / "a.mp4", pictures)
    kinesic.track_body(clip, end=2.2)
    assert len(searches) == 1 + 2, "one finds which way is up"
    seen = np.isfinite(kinesic.track_body(clip, people="all").xy[:, 1, NOSE, 0])
    assert seen[63 + RATE // 2 + 2 :].all()
