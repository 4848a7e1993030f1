"""The clock of a player, which starts before the pictures if the sound does."""

from contextlib import suppress
from pathlib import Path

import av

from kinesic.core.errors import KinesicError
from kinesic.io.containers import open_container, playback_start
from kinesic.io.streams import footage_stream
from kinesic.io.video import VideoFile


def media_offset_of(video: Path) -> float:
    """For tracks that do not state it. It is 0 for a file that cannot be read."""
    with suppress(KinesicError, OSError, av.FFmpegError):
        # Opening a video as a recording reads all of it, which most can do without.
        if not _begins_with_a_picture(video):
            with VideoFile(video) as recording:
                return round(recording.media_offset, 6)
    return 0.0


def _begins_with_a_picture(video: Path) -> bool:
    with open_container(video) as container, suppress(av.FFmpegError):
        start = playback_start(container)
        first = next(container.decode(footage_stream(container, video)), None)
        return start is None or (
            first is not None and first.pts is not None and first.time <= start
        )
    return False
