"""Tracks that are made by formula, with no network."""

import numpy as np

from kinesic.core.rotation import from_angle_rows
from kinesic.results.base import About, Piece, Timeline
from kinesic.results.body import BodyTracks
from kinesic.results.head import HeadTracks
from kinesic.synth.figure import pose_from
from kinesic.synth.gesture_clip import REST

STANDING = pose_from(np.array([REST, REST]))


def timeline(time, shot=None):
    return Timeline(
        np.arange(len(time)), np.round(time, 6), np.zeros(len(time), int) if shot is None else shot
    )


def bodies(time, *people, filled=None, shot=None, source="talk.mp4"):
    """Each person is (frames, joints, 2)."""
    pieces = []
    for person, xy in enumerate(people):
        xy = np.array(xy, np.float32)
        flags = np.zeros(xy.shape[:2], bool) if filled is None else filled
        fields = {"xy": xy, "confidence": 0.875 + 0 * xy[..., 0], "filled": flags}
        pieces.append(Piece(person, np.arange(len(time)), fields))
    return BodyTracks.from_pieces(timeline(time, shot), pieces, 0, About(source, (640, 360), "m"))


def standing(frames, width=100):
    return np.tile(STANDING * width + (320, 120), (frames, 1, 1))


def heads(time, angles, tilt=None):
    rotation = from_angle_rows(np.array(angles, float))
    unseen = 0 * rotation[:, 0, 0]
    fields = {
        "position": unseen[:, None] + (10, -20, 900),
        "rotation": rotation if tilt is None else tilt @ rotation,
        "confidence": unseen + 0.75,
        "filled": np.zeros(len(time), bool),
    }
    pieces = [Piece(0, np.arange(len(time)), fields)]
    return HeadTracks.from_pieces(timeline(time), pieces, 0, About("drive.mkv", (640, 480), "m"))


def performed(performance, rate):
    time = np.arange(0, performance.seconds, 1 / rate)
    return bodies(time, list(map(performance.joints, time)))
