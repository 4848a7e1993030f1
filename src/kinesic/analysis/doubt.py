"""Where the tracking deserves a look."""

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.motion import BodyMotion, Motion
from kinesic.core.skeleton import WRISTS

DOUBTFUL_BELOW = {"body": 0.6, "head": 0.4}
_JOINED_WITHIN = 0.3


def doubtful_frames(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """Where the person is lost, and where a wrist or the head is unsure or filled in."""
    confidence, filled = motion.field("confidence"), motion.field("filled")
    lost, unsure = np.isnan(confidence), (confidence < DOUBTFUL_BELOW[motion.tracks.kind]) | filled
    if isinstance(motion, BodyMotion):
        unsure |= motion.jumps
        return lost.all(axis=1), unsure[:, WRISTS].any(axis=1)
    return lost, unsure


def doubt_events(motion: Motion) -> list[Event]:
    lost, unsure = doubtful_frames(motion)
    for sure in runs_of(~lost & ~unsure):
        between = sure.start > 0 and sure.stop < len(lost)
        if between and motion.time[sure.stop] - motion.time[sure.start] < _JOINED_WITHIN:
            unsure[sure] = True
    return [
        motion.event("doubtful", "lost" if lost[run].mean() > 0.5 else "unsure", run)
        for run in runs_of(lost | unsure)
    ]
