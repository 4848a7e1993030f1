"""A recording with its tracks drawn on it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Image, Recording
from kinesic.io.atomic import atomic_output
from kinesic.io.video_writer import Sound, write_video
from kinesic.results.draw import draw_tracks
from kinesic.results.replay import replay
from kinesic.results.tracks import Tracks


def write_overlay(
    path: Path,
    recording: Recording[Image],
    tracks: Tracks,
    overwrite: bool,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    time = tracks.time
    if np.isnan(time[0]):
        raise KinesicError("an overlay needs frames that have times: pass --fps")
    pictures = (
        (time[index] - time[0], draw_tracks(tracks, image, index))
        for index, image in replay(recording, tracks, progress)
    )
    origin = recording.sound_origin
    sound = None if origin is None else Sound(recording.path, origin + time[0])
    with atomic_output(path, overwrite, recording.input_files()) as partial:
        write_video(partial, pictures, recording.size, tracks.timeline.rate, sound)
