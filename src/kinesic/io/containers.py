"""Opening media files with PyAV: local files only, whatever they are called."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from kinesic.core.errors import KinesicError

# FFmpeg will show text files as video, and follow playlists to other files.
_NOT_RECORDINGS = {"tty", "bin", "xbin", "adf", "idf", "hls", "dash", "concat"}

# From version 17 PyAV starts threads for each conversion, which is slower. Before, it had none.
ONE_THREAD: dict[str, Any] = {"threads": 1} if int(av.__version__.split(".")[0]) >= 17 else {}


def local_url(path: Path) -> str:
    """A URL for FFmpeg, which would read the start of "take:1.mp4" as a protocol."""
    return f"file:{path.absolute()}"


def open_container(path: Path) -> InputContainer:
    """Open a media file for reading. Empty files, text and playlists are a KinesicError."""
    if path.stat().st_size == 0:
        raise KinesicError(f"{path} is empty")
    try:
        container = av.open(
            local_url(path),
            container_options={"protocol_whitelist": "file"},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise KinesicError(
            f"{path} is not a video, or is too damaged to open ({error.strerror})"
        ) from error
    if container.format.name in _NOT_RECORDINGS:
        container.close()
        raise KinesicError(f"{path} is not a video")
    return container


def packets_of(container: InputContainer, *streams: Stream) -> Iterator[av.Packet]:
    """Every packet up to the end, or up to the damage that stops the demuxer."""
    try:
        yield from (packet for packet in container.demux(*streams) if packet.size)
    except (av.FFmpegError, IndexError):  # IndexError: damage made a new stream appear.
        return


def playback_start(container: InputContainer) -> float | None:
    """The timestamp in seconds that a player shows as 0:00, if the file has timestamps."""
    if container.format.name.startswith("mov"):
        # Edit lists place each track on a timeline that begins at 0.
        return 0.0
    if container.start_time is None:
        return None
    start = container.start_time / av.time_base
    # In Matroska, sound before 0 only primes the decoder.
    return max(start, 0.0) if container.format.name.startswith("matroska") else start


def video_streams(container: InputContainer, path: Path) -> list[VideoStream]:
    """The streams of moving pictures, without cover art."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise KinesicError(
            f"{path} has no video{', only sound' if container.streams.audio else ''}"
        )
    return streams
