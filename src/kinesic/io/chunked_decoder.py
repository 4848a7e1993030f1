"""Decoding any stretch between key frames of a video stream, without seeking.

Seeking is inexact in several containers. So each thread reads packets in order, which costs next
to nothing, and decodes only those of its chunk. Packets are stamped with their own number, so that
a chunk's first and last frames are known whatever the timestamps are like.

Where key frames are far apart, the stretch between them is divided further. Each thread then goes
through all of it, and decodes only the reference frames of the other threads' chunks.
"""

import bisect
import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Fault, Span, check_frame_size
from kinesic.io.containers import open_container, packets_of, playback_start
from kinesic.io.ffmpeg_log import ffmpeg_errors
from kinesic.io.packet_index import index_packets

CHUNK_SECONDS = 4.0
_LONGEST_UNDIVIDED_SECONDS = 20.0
_SKIPPING_CODECS = ("h264", "mpeg2video", "mpeg4")
"""Whose frames that are marked as no reference are truly none. In HEVC they may be one."""
_MAX_REORDER_PACKETS = 32
"""How far a frame's place in display order may be from its place in decoding order."""


@dataclass
class _Passage:
    """One thread's way through a stretch that is divided."""

    stretch: range
    frames: Iterator[av.VideoFrame]
    failed_packets: list[int]
    wanted_from: int
    """The first packet of the chunk that is being read, or that comes next."""
    pending: av.VideoFrame | None = None
    """The frame that showed the last chunk to have ended."""


class _Cursor:
    """An open file that reads one stream's packets forwards, and decodes them."""

    def __init__(self, path: Path, stream_index: int) -> None:
        self.container = open_container(path)
        self.stream = next(s for s in self.container.streams.video if s.index == stream_index)
        if self.stream.codec_context is None:
            self.container.close()
            raise KinesicError(f"{path} is in a video format that has no decoder")
        self.stream.codec_context.thread_count = 1
        self.packets = packets_of(self.container, self.stream)
        self.is_stale = False
        self.passage: _Passage | None = None
        self._packets_read = 0
        self._buffer: deque[av.Packet] = deque(maxlen=2 * _MAX_REORDER_PACKETS)

    @property
    def position(self) -> int:
        """The number of the earliest packet that is buffered or not yet read."""
        return self._packets_read - len(self._buffer)

    def _packets_from(self, first: int, buffer_from: float) -> Iterator[av.Packet]:
        yield from list(self._buffer)[first - self.position :]
        for packet in self.packets:
            packet.pts = packet.dts = number = self._packets_read
            self._packets_read += 1
            if number >= buffer_from:
                self._buffer.append(packet)
            else:
                self._buffer.clear()
            if number >= first:
                yield packet

    def decode_from(
        self, first: int, on_error: Callable[[int], None], buffer_from: float = np.inf
    ) -> Iterator[av.VideoFrame]:
        """Decode from packet `first` on. Frames come in display order, with their packet as `pts`.

        A chunk reads a few packets of the next one, so packets from `buffer_from` on are kept.
        """
        self.passage = None
        self.stream.codec_context.flush_buffers()
        return self._decoded(self._packets_from(first, buffer_from), first, on_error)

    def _decoded(
        self, packets: Iterator[av.Packet], first: int, on_error: Callable[[int], None]
    ) -> Iterator[av.VideoFrame]:
        for number, packet in enumerate(itertools.chain(packets, [None]), first):
            self._skip_if_unwanted(number)
            try:
                frames = self._decode(packet)
            except av.FFmpegError:
                frames = None
            if frames is None:
                on_error(number)
            else:
                yield from frames

    def _skip_if_unwanted(self, number: int) -> None:
        decoder = self.stream.codec_context
        if decoder.name in _SKIPPING_CODECS:
            unwanted = self.passage is not None and number < self.passage.wanted_from
            decoder.skip_frame = "NONREF" if unwanted else "DEFAULT"

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame] | None:
        decoder = self.stream.codec_context
        if decoder.name != "ffv1" or packet is None:
            return decoder.decode(packet)
        # After a checksum fails, FFV1 silently repeats old data until the next key frame.
        with ffmpeg_errors() as errors:
            frames = decoder.decode(packet)
        self.is_stale = bool(errors) or (self.is_stale and not packet.is_keyframe)
        return None if self.is_stale else frames


class ChunkedDecoder:
    """Decodes the chunks of one video stream, in any order and on any number of threads."""

    def __init__(self, path: Path, stream_index: int) -> None:
        self.path, self.stream_index = path, stream_index
        self._cursors: dict[int, list[_Cursor]] = {}
        scan = _Cursor(path, stream_index)
        with scan.container:
            check_frame_size((scan.stream.width, scan.stream.height), path)
            start = playback_start(scan.container)
            self._index = index_packets(path, scan.container, scan.stream)
        probe = _Cursor(path, stream_index)
        with probe.container:
            first = next(probe.decode_from(0, lambda _: None), None)
        if first is None:
            raise KinesicError(f"{path} has no frame that can be decoded")
        self.first_frame = first
        self._first_packet, self._has_times = first.pts or 0, self._index.times_match_packets
        self.origin = float(self._index.times[self._first_packet if self._has_times else 0])
        """The first frame's timestamp in seconds. `times` count from it."""
        self.media_offset = 0.0 if start is None else max(self.origin - start, 0.0)
        self._times = self._index.times - self.origin
        self.times = np.sort(self._times[self._index.is_shown & (self._times >= 0)])
        self.faults = [Fault(max(f.time - self.origin, 0), f.what) for f in self._index.faults]
        self._starts = self._chunk_starts()

    def _chunk_starts(self) -> list[int]:
        starts, next_start = [0], CHUNK_SECONDS
        if self._has_times:
            for key in np.flatnonzero(self._index.is_key & self._index.is_shown).tolist():
                if self._times[key] >= next_start - 1e-6 and key > self._first_packet:
                    starts.append(key)
                    next_start = self._times[key] + CHUNK_SECONDS
        return starts

    def chunks(self, span: Span) -> list[range]:
        """The chunks that overlap `span`, as ranges of packet numbers."""
        bounds = [*self._starts, len(self._times)]
        times = [0.0, *self._times[self._starts[1:]], np.inf]
        return [
            range(bounds[index], bounds[index + 1])
            for index in range(len(self._starts))
            if times[index] < span.end and times[index + 1] > span.start
        ]

    def divided_chunks(self, span: Span) -> list[range]:
        """Those of `chunks`, with long ones divided. These are cheap only if read in order."""
        divided = []
        for chunk in self.chunks(span):
            times = self._times[chunk.start : chunk.stop]
            if not self._has_times or np.ptp(times) <= _LONGEST_UNDIVIDED_SECONDS:
                divided.append(chunk)
                continue
            # A chunk may begin where all earlier packets are shown before all later ones.
            later = np.minimum.accumulate(times[::-1])[::-1]
            clean = 1 + np.flatnonzero(np.maximum.accumulate(times)[:-1] < later[1:])
            marks = np.arange(max(times[0], 0), times.max() - CHUNK_SECONDS / 2, CHUNK_SECONDS)[1:]
            chosen = np.unique(np.searchsorted(later[clean], marks - 1e-6))
            starts = [0, *clean[chosen[chosen < len(clean)]].tolist()]
            ends = [*later[starts[1:]], np.inf]
            divided += [
                chunk[first:stop]
                for first, stop, end in zip(starts, [*starts[1:], None], ends, strict=True)
                if later[first] < span.end and end > span.start
            ]
        return divided

    def times_in(self, chunk: range) -> np.ndarray:
        """Packets are not frames: some are hidden, and some are shown before their key frame."""

        def start_of(packet: int) -> float:
            if not 0 < packet < len(self._times):
                return np.inf if packet else -np.inf
            reach = 1 if self._index.is_key[packet] else _MAX_REORDER_PACKETS
            return float(self._times[packet : packet + reach].min())

        first, stop = np.searchsorted(self.times, [start_of(chunk.start), start_of(chunk.stop)])
        return self.times[first:stop]

    def frames(self, chunk: range, faults: list[Fault]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yield each frame of a chunk with its time in seconds. Damage is appended to `faults`."""
        after = bisect.bisect(self._starts, chunk.start)
        stretch = range(*[*self._starts[after - 1 : after + 1], len(self._times)][:2])
        if len(chunk) < len(stretch) and chunk.stop <= stretch.stop:
            return self._frames_within(stretch, chunk, faults)
        return self._frames_from_key(chunk, faults)

    def _frames_within(
        self, stretch: range, chunk: range, faults: list[Fault]
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        passage = self._passage_to(stretch, chunk.start)
        pending, passage.pending = [passage.pending] if passage.pending else [], None
        for frame in itertools.chain(pending, passage.frames):
            number = frame.pts or 0
            # The next key frame's leading pictures are shown before it, and so belong here.
            if _reaches(frame, chunk.stop) if chunk.stop == stretch.stop else number >= chunk.stop:
                passage.pending = frame
                break
            if number >= chunk.start:
                if frame.is_corrupt:
                    faults.append(Fault(self._time_of(number), "a frame is damaged"))
                yield self._time_of(number), frame
        faults += [
            Fault(self._time_of(number), "a frame cannot be decoded")
            for number in passage.failed_packets
            if number in chunk and number >= self._first_packet
        ]
        passage.wanted_from = chunk.stop

    def _passage_to(self, stretch: range, packet: int) -> _Passage:
        """This thread's, if it has not yet passed `packet`, and else a new one."""
        cursors = self._cursors.setdefault(threading.get_ident(), [])
        for passage in (cursor.passage for cursor in cursors if cursor.passage):
            if passage.stretch == stretch and passage.pending and passage.wanted_from <= packet:
                passage.wanted_from = packet
                return passage
        failed: list[int] = []
        cursor, frames = self._from_start_of(stretch, failed.append)
        cursor.passage = _Passage(stretch, frames, failed, packet)
        return cursor.passage

    def _frames_from_key(
        self, chunk: range, faults: list[Fault]
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        started = False

        def on_error(number: int) -> None:
            # A broadcast may begin between key frames: undecodable packets there are not damage.
            in_chunk = chunk.start <= number < chunk.stop and number >= self._first_packet
            if in_chunk and (started or number == chunk.start):
                faults.append(Fault(self._time_of(number), "a frame cannot be decoded"))

        for count, frame in enumerate(self._from_start_of(chunk, on_error)[1]):
            started = True
            if _reaches(frame, chunk.stop):
                return
            time = self._time_of((frame.pts or 0) if self._has_times else count)
            if frame.is_corrupt:
                faults.append(Fault(time, "a frame is damaged"))
            yield time, frame

    def _time_of(self, packet: int) -> float:
        return float(self._times[min(packet, len(self._times) - 1)])

    def _from_start_of(
        self, chunk: range, on_error: Callable[[int], None]
    ) -> tuple[_Cursor, Iterator[av.VideoFrame]]:
        def from_key(cursor: _Cursor, first: int) -> Iterator[av.VideoFrame]:
            frames = cursor.decode_from(first, on_error, chunk.stop)
            return itertools.dropwhile(lambda frame: not _reaches(frame, chunk.start), frames)

        cursor = self._cursor_before(chunk.start)
        if chunk.start == 0:
            return cursor, cursor.decode_from(0, on_error, chunk.stop)
        first = next(frames := from_key(cursor, chunk.start), None)
        if first is not None and first.pts == chunk.start and not first.is_corrupt:
            return cursor, itertools.chain([first], frames)
        # This key frame depends on earlier packets, so decode from the previous chunk's start.
        earlier = self._starts[self._starts.index(chunk.start) - 1]
        cursor = self._cursor_before(earlier)
        return cursor, from_key(cursor, earlier)

    def _cursor_before(self, packet: int) -> _Cursor:
        """A cursor that can reach `packet`. Each thread keeps two, to read neighbouring chunks."""
        cursors = self._cursors.setdefault(threading.get_ident(), [])
        usable = [cursor for cursor in cursors if cursor.position <= packet]
        if usable:
            return max(usable, key=lambda cursor: cursor.position)
        if len(cursors) == 2:
            cursors.pop(0).container.close()
        cursors.append(_Cursor(self.path, self.stream_index))
        return cursors[-1]

    def close(self) -> None:
        for cursor in itertools.chain(*self._cursors.values()):
            cursor.container.close()
        self._cursors.clear()


def _reaches(frame: av.VideoFrame, key: int) -> bool:
    """Whether `frame` is this key frame, or so far past it that the key frame was lost."""
    number = frame.pts or 0
    return number == key or number > key + _MAX_REORDER_PACKETS
