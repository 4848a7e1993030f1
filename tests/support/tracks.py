"""Tracks that are made by formula, with no network."""

import numpy as np

from kinesic.core.channels import BODY, HEAD, HEAD_CHANNELS, HEAD_POSITION
from kinesic.core.rotation import from_angle_rows
from kinesic.core.series import Series
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import Segment
from kinesic.results.views import BodyTracks, HeadTracks
from kinesic.synth.figure import pose_from
from kinesic.synth.gesture_clip import REST

STANDING = pose_from(np.array([REST, REST]))


def timeline(time, shot=None):
    return Timeline(
        np.arange(len(time)), np.round(time, 6), np.zeros(len(time), int) if shot is None else shot
    )


def bodies(time, *people, filled=None, shot=None, source="talk.mp4"):
    """Each person is (frames, joints, 2)."""
    segments = []
    for person, xy in enumerate(people):
        xy = np.array(xy, np.float32)
        flags = np.zeros(xy.shape[:2], bool) if filled is None else filled
        joints = Series(BODY, xy, 0.875 + 0 * xy[..., 0], flags)
        segments.append(Segment(person, np.arange(len(time)), [joints]))
    metadata = Metadata(source, (640, 360), "m")
    return BodyTracks.from_segments(timeline(time, shot), [BODY], segments, metadata)


def standing(frames, width=100):
    return np.tile(STANDING * width + (320, 120), (frames, 1, 1))


def heads(time, angles, tilt=None):
    rotation = from_angle_rows(np.array(angles, float))
    unseen = 0 * rotation[:, 0, 0]
    series = [
        Series.measured(HEAD_POSITION, unseen[:, None] + (10, -20, 900), unseen + 0.75),
        Series.measured(HEAD, rotation if tilt is None else tilt @ rotation, unseen + 0.75),
    ]
    segments, metadata = (
        [Segment(0, np.arange(len(time)), series)],
        Metadata("drive.mkv", (640, 480), "m"),
    )
    return HeadTracks.from_segments(timeline(time), HEAD_CHANNELS, segments, metadata)


def performed(performance, rate):
    time = np.arange(0, performance.seconds, 1 / rate)
    return bodies(time, list(map(performance.joints, time)))


def crowd(passers_by, frames_each=50):
    """Person 0 stays. The others cross in turn, two at a time, and the first comes back last."""
    count = (passers_by + 2) * frames_each // 2
    xy = standing(count).astype(np.float32)
    segments = [Segment(0, np.arange(count), [Series.measured(BODY, xy, 1 + 0 * xy[..., 0])])]
    for turn in range(passers_by + 1):
        own = xy[:frames_each] + np.arange(frames_each)[:, None, None] * (2, 0) + (0, turn)
        frames = turn * frames_each // 2 + np.arange(frames_each)
        joints = Series.measured(BODY, own, 1 + 0 * own[..., 0])
        segments.append(Segment(1 + turn % passers_by, frames, [joints]))
    metadata = Metadata("street.mp4", (640, 360), "m")
    return BodyTracks.from_segments(timeline(np.arange(count) / 25), [BODY], segments, metadata)
