"""Where the tracking deserves a look."""

import numpy as np

from kinesic.analysis.events import Event, runs_of
from kinesic.analysis.motion import Motion
from kinesic.core.channels import BODY, Channel, Points
from kinesic.core.series import Series
from kinesic.core.skeleton import WRISTS

_JOINED_WITHIN_SECONDS = 0.3


def doubtful_below(channel: Channel) -> float:
    """The confidence under which a value is unsure."""
    return 0.6 if isinstance(channel, Points) else 0.4


def doubtful_frames(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """For each of the person's rows: whether they are lost, and whether they are unsure."""
    lost, unsure = _doubts(motion)
    return motion.spread(lost), motion.spread(unsure)


def _doubts(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """Where the person is lost, and where they are unsure: by the wrists, if there are any."""
    series = {name: motion.series(name) for name in motion.tracks.series}
    lost = ~np.any([channel.is_seen for channel in series.values()], axis=0)
    if motion.body:
        return lost, (_is_unsure(series[BODY.name]) | motion.body.jumps)[:, WRISTS].any(axis=1)
    unsure = [_is_unsure(channel).reshape(len(lost), -1) for channel in series.values()]
    return lost, np.any(np.hstack(unsure), axis=1)


def _is_unsure(series: Series) -> np.ndarray:
    return (series.confidence < doubtful_below(series.channel)) | series.filled


def doubt_events(motion: Motion) -> list[Event]:
    lost, unsure = _doubts(motion)
    for sure in runs_of(~lost & ~unsure):
        between = sure.start > 0 and sure.stop < len(lost)
        if between and motion.time[sure.stop] - motion.time[sure.start] < _JOINED_WITHIN_SECONDS:
            unsure[sure] = True
    lead = np.where(lost, 1, -1) * (motion.ends - motion.time)
    return [
        motion.event("doubtful", "lost" if lead[run].sum() > 1e-4 else "unsure", run)
        for run in runs_of(lost | unsure)
    ]
