"""Where the tracking deserves a look."""

import numpy as np

from kinesic.analysis.events import Event
from kinesic.analysis.motion import Motion
from kinesic.analysis.spans import Spans
from kinesic.core.channels import BODY, Channel, Points
from kinesic.core.series import Series
from kinesic.core.skeleton import WRISTS
from kinesic.results.tracks import Tracks

_JOINED_WITHIN_SECONDS = 0.3


def doubtful_below(channel: Channel) -> float:
    """The confidence under which a value is unsure."""
    return 0.6 if isinstance(channel, Points) else 0.4


def anybody_in_doubt(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """For each frame: whether anybody is lost, and whether anybody is unsure.

    The first person is missed throughout, and the others from their first row to their last.
    """
    doubts = np.zeros((2, len(tracks.time)), bool)
    for person in tracks.people.tolist():
        motion = Motion(tracks, person)
        frames = np.arange(motion.frames[0], motion.frames[-1] + 1)
        doubts[:, frames] |= np.array(_doubts(motion))[:, motion.shown_at(frames)]
    return doubts[0], doubts[1]


def _doubts(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """Where the person is lost, and where they are unsure: by the wrists, if there are any."""
    lost, unsure = np.empty((2, len(motion.time)), bool)
    names = [BODY.name] if motion.body else list(motion.tracks.series)
    for block in motion.blocks():
        series = [motion.series(name, block) for name in names]
        lost[block] = ~np.any([channel.is_seen for channel in series], axis=0)
        flags = np.column_stack([_is_unsure(channel) for channel in series])
        if motion.body:
            flags = (flags | motion.body.jumps[block])[:, WRISTS]
        unsure[block] = flags.any(axis=1)
    return lost, unsure


def _is_unsure(series: Series) -> np.ndarray:
    return (series.confidence < doubtful_below(series.channel)) | series.filled


def doubt_events(motion: Motion, speed: np.ndarray) -> list[Event]:
    """Their confidence is that of the tracking, and so is low."""
    lost, unsure = _doubts(motion)
    sure = Spans.of_runs(~lost & ~unsure)
    sure = sure[(sure.starts > 0) & (sure.stops < len(lost))]
    is_brief = motion.time[sure.stops] - motion.time[sure.starts] < _JOINED_WITHIN_SECONDS
    runs = Spans.of_runs(lost | unsure | sure[is_brief].mask(len(lost)))
    lead = runs.sum(np.where(lost, 1, -1) * (motion.ends - motion.time))
    if motion.body:
        confidence = np.minimum(*(motion.confidence(BODY.name, wrist) for wrist in WRISTS))
    else:
        confidence = np.min([motion.confidence(name) for name in motion.tracks.series], axis=0)
    labels = np.array(["unsure", "lost"], object)[1 * (lead > 1e-4)]
    return motion.events("doubtful", labels, runs, speed=speed, confidence=confidence)
