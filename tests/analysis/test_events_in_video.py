"""Events whose times are known, through the real tracker."""

import numpy as np
import pytest
from support.clips import encode
from support.tracks import performed

import kinesic
from kinesic.analysis.measures import events_of
from kinesic.analysis.motion import motions_in
from kinesic.evaluate.events import matched
from kinesic.io.video_writer import write_video
from kinesic.synth.performance import SIZE, Performance


def found_in(tracks):
    return [event for event in events_of(motions_in(tracks)[0]) if event.tier != "doubtful"]


@pytest.mark.parametrize("rate", [25, 60])
def test_exact_tracks_give_every_event(rate):
    performance = Performance(1, 60)
    found = found_in(performed(performance, rate))
    assert matched(performance.events, found) == len(found) == len(performance.events)


@pytest.mark.parametrize("rate", [25, 60])
def test_precision_and_recall_on_rendered_video(tmp_path, rate):
    performance = Performance(2, 40)
    write_video(tmp_path / "a.mp4", performance.frames(rate), SIZE, rate)
    found = found_in(kinesic.track_body(tmp_path / "a.mp4"))
    assert matched(performance.events, found) >= 0.95 * max(len(found), len(performance.events))


def test_a_noisy_still_has_no_movement(tmp_path):
    rng, still = np.random.default_rng(0), next(Performance(3, 1).frames(1))[1]
    noisy = [(still + rng.normal(0, 8, still.shape)).clip(0, 255).astype("u1") for _ in range(75)]
    tracks = kinesic.track_body(encode(tmp_path / "a.mp4", noisy))
    assert [event.label for event in found_in(tracks)] == ["rest"]
