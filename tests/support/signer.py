"""Tracks with hands and a face that are made by formula, with no network."""

import numpy as np

from kinesic.core.face import EXPRESSION, FACE, FACE_ROTATION
from kinesic.core.hand import HANDS
from kinesic.core.rotation import from_angle_rows
from kinesic.core.series import Series
from kinesic.core.skeleton import NOSE, WRISTS
from support.tracks import bodies, standing

RATE = 25


def open_hand(side):
    """(21, 3) in pixels from its base, with the fingers up and leaning towards the camera."""
    thumbward = -1 if side == "left" else 1
    angle, reach = np.radians([55, 18, 0, -16, -32])[:, None], np.array([20, 29, 35, 40.0])
    reach = reach * np.array([0.7, 1, 1.05, 1, 0.85])[:, None]
    points = np.stack([thumbward * reach * np.sin(angle), -reach * np.cos(angle), -reach / 4], -1)
    return np.vstack([np.zeros(3), points.reshape(-1, 3)])


def plain_face():
    """(68, 2) in pixels from the tip of the nose."""

    def arc(x, y, width, height, start, end, count):
        angle = np.radians(np.linspace(start, end, count))
        return np.column_stack([x - width * np.cos(angle), y - height * np.sin(angle)])

    return np.vstack(
        [
            arc(0, -8, 22, 34, 0, -180, 17),
            *(arc(x, -16, 7, 3, 20, 160, 5) for x in (-10, 10)),
            np.column_stack([np.zeros(4), np.linspace(-12, 0, 4)]),
            arc(0, 2, 5, 2, -20, -160, 5),
            *(arc(x, -11, 4, 2, 0, 300, 6) for x in (-10, 10)),
            arc(0, 12, 9, 4, 0, 330, 12),
            arc(0, 12, 7, 1.5, 0, 315, 8),
        ]
    )


def signer(frames, people=1, hands=True, face=True):
    """Each waves both hands and shakes their head. Their left hand is unseen in frame 1."""
    time = np.arange(frames) / RATE
    xy = standing(frames)
    xy[:, WRISTS] += np.column_stack([15 * np.sin(5 * time), -90 + 0 * time])[:, None]
    tracks = bodies(time, *(xy + np.array([200 * person, 0]) for person in range(people)))
    joints, wave = tracks.series["body"].values, np.sin(3 * time[tracks.row_frame])
    added = []
    for (side, channel), wrist in zip(HANDS.items(), WRISTS, strict=True) if hands else ():
        values = np.pad(joints[:, [wrist]], [(0, 0), (0, 0), (0, 1)]) + open_hand(side).astype("f")
        if side == "left":
            values[tracks.row_frame == 1] = np.nan
        added.append((channel, values, np.linspace(0.9, 0.5, 21) + 0 * values[..., 0]))
    if face:
        points, sure = joints[:, [NOSE]] + plain_face().astype("f"), 0.75 + wave / 8
        added += [
            (FACE, points, sure[:, None] + 0 * points[..., 0]),
            (FACE_ROTATION, from_angle_rows(wave[:, None] * (20, 5, -3)), sure),
            (EXPRESSION, 0.5 + wave[:, None] * np.linspace(0.1, 0.4, len(EXPRESSION.labels)), sure),
        ]
    return tracks.with_series(
        Series.measured(channel, values.astype(np.float32), confidence.astype(np.float32))
        for channel, values, confidence in added
    )
