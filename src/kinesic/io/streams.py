"""Which of a file's video streams is the footage, and what the others hold."""

import re
from collections import Counter
from pathlib import Path

from av.container import InputContainer
from av.video.stream import VideoStream

from kinesic.io.containers import packets_of, video_streams

_INFRARED = re.compile(r"(?<![a-z])(ir(?![a-z])|infra)", re.IGNORECASE)
_PACKETS_TO_COUNT = 60
_MAX_RATE_RATIO = 30
"""A stream with this many times fewer frames than another is a poster or chapter pictures."""


def names_infrared(name: str) -> bool:
    """Whether a stream's title, a topic or a file's name says infrared and not depth."""
    return bool(_INFRARED.search(name)) and "depth" not in name.lower()


def title_of(stream: VideoStream) -> str:
    # MP4 and MOV keep a track's title as the name of its handler.
    return stream.metadata.get("title") or stream.metadata.get("handler_name", "")


def pixel_format_of(stream: VideoStream) -> str:
    """Empty if the stream has no decoder."""
    return stream.format.name if stream.codec_context and stream.format else ""


def footage_stream(container: InputContainer, path: Path) -> VideoStream:
    """Moving pictures before stills, colour before infrared before depth, and then the largest."""
    streams = video_streams(container, path)
    if len(streams) == 1:
        return streams[0]
    packets = _count_first_packets(container, streams)
    most = max(packets.values(), default=0)

    def rank(stream: VideoStream) -> tuple[bool, bool, bool, int]:
        if not (pixel_format := pixel_format_of(stream)):
            return False, False, False, 0
        moves = packets[stream.index] >= max(min(most, 2), most / _MAX_RATE_RATIO)
        is_depth = "depth" in title_of(stream).lower()
        is_grey = pixel_format.startswith("gray") or names_infrared(title_of(stream))
        return moves, not is_depth, not is_grey, stream.width * stream.height

    return max(streams, key=rank)


def _count_first_packets(container: InputContainer, streams: list[VideoStream]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for packet in packets_of(container, *streams):
        counts[packet.stream.index] += 1
        if counts[packet.stream.index] == _PACKETS_TO_COUNT:
            break
    return counts
