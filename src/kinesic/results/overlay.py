"""A recording with its tracks drawn on it."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Image, Recording
from kinesic.io.atomic import atomic_output
from kinesic.io.video_writer import Sound, write_video
from kinesic.io.yuv_frame import YuvFrame
from kinesic.results.canvas import Canvas
from kinesic.results.draw import draw_frame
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

    def frames() -> Iterator[tuple[float, YuvFrame]]:
        colourspace = None
        for index, image in replay(recording, tracks, progress):
            planes = YuvFrame.from_image(image, colourspace)
            draw_frame(Canvas(planes), tracks, index, getattr(image, "camera", None))
            colourspace = planes.colourspace
            yield time[index] - time[0], planes

    with atomic_output(path, overwrite, recording.input_files()) as partial:
        sound = sound_of(recording, time[0])
        write_video(partial, frames(), recording.size, tracks.timeline.rate, sound)


def sound_of(recording: Recording[Image], start: float) -> Sound | None:
    """From the time `start` on, if the recording is of a kind that may have sound."""
    origin = recording.sound_origin
    return None if origin is None else Sound(recording.path, origin + start)
