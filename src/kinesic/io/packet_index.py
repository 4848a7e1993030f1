"""One pass over a stream's packets, without decoding: their times, key frames and damage."""

from array import array
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from kinesic.core.recording import Fault
from kinesic.io.boxes import boxes_in
from kinesic.io.containers import packets_of
from kinesic.io.ffmpeg_log import ffmpeg_errors

_WITHOUT_DISPLAY_TIMES = {"avi", "h264", "hevc", "m4v", "mpegvideo", "asf"}
_RESTARTING_CLOCKS = {"mpegts", "mpeg"}
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_CLOCK_RESTART_SECONDS = 0.25
"""A decoding time that falls by more than this marks a join between two streams."""


@dataclass(frozen=True)
class PacketIndex:
    """Arrays in decoding order."""

    times: np.ndarray
    """(packets,): display times in seconds."""
    is_key: np.ndarray
    is_shown: np.ndarray
    """False where an edit list hides the frame."""
    times_match_packets: bool
    """False if `times` is in display order, because the packets carry no display times."""
    faults: list[Fault]


def index_packets(path: Path, container: InputContainer, stream: VideoStream) -> PacketIndex:
    """Read all of `stream`, which leaves `container` at its end."""
    table, suspect = array("d"), []
    # Matroska's demuxer skips damage, and reports it only in the log.
    with ffmpeg_errors() as errors:
        for number, packet in enumerate(packets_of(container, stream)):
            stamps = [np.nan if stamp is None else stamp for stamp in (packet.pts, packet.dts)]
            table.extend((*stamps, packet.duration or 0, packet.is_keyframe, packet.is_discard))
            if packet.is_corrupt or any(source == container.format.name for _, source, _ in errors):
                suspect.append(number)
            errors.clear()
        ends_badly = any(source == container.format.name for _, source, _ in errors)
    pts, dts, length, is_key, is_hidden = np.reshape(table, (-1, 5)).T
    if not len(pts):
        return PacketIndex(pts, pts > 0, pts > 0, True, [])
    tick = float(stream.time_base or 1)
    interval = 1 / float(stream.guessed_rate or 25)
    pts, dts, length = pts * tick, dts * tick, np.where(length > 0, length * tick, interval)
    joins: list[int] = []
    if container.format.name in _RESTARTING_CLOCKS:
        joins = _join_clocks(pts, dts, length)
    times, times_match_packets = _display_times(pts, dts, length, container, stream)
    faults = [
        Fault(times[number], "damaged data")
        for number in suspect
        if not any(abs(number - join) <= 2 for join in joins)
    ]
    if ends_badly or _is_cut_off(path, container, stream, (times + length).max()):
        faults.append(Fault(times.max(), "the file is cut off"))
    return PacketIndex(times, is_key > 0, is_hidden == 0, times_match_packets, faults)


def _join_clocks(pts: np.ndarray, dts: np.ndarray, length: np.ndarray) -> list[int]:
    """Shift `pts` and `dts` in place so that they never restart. Returns where they did."""
    stamped = np.flatnonzero(np.isfinite(dts))
    joins = stamped[1:][np.diff(dts[stamped]) < -_CLOCK_RESTART_SECONDS].tolist()
    for join in joins:
        earliest = np.nanmin(pts[join : join + 8], initial=dts[join] + 1)
        shift = np.nanmax(np.fmax(pts, dts)[:join] + length[:join]) - earliest
        pts[join:] += shift
        dts[join:] += shift
    return joins


def _display_times(
    pts: np.ndarray,
    dts: np.ndarray,
    length: np.ndarray,
    container: InputContainer,
    stream: VideoStream,
) -> tuple[np.ndarray, bool]:
    """The display times in seconds, and whether each belongs to the packet at its index."""
    missing = np.isnan(pts)
    if container.format.name in _WITHOUT_DISPLAY_TIMES and stream.codec_context.has_b_frames:
        # A frame is shown when the packet that pushes it out of the decoder is due.
        delay = min(_reorder_depth(stream), len(dts) - 1)
        pts = np.append(dts[delay:], np.full(delay, np.nan))
        missing = np.isnan(pts)
    elif not missing.any():
        return pts, True
    elif missing.sum() == 1 and len(pts) > 1 and missing[-8:].any():
        # Program streams leave the last reference frame unstamped.
        return np.where(missing, np.nanmax(pts) + length, pts), True
    else:
        pts, missing = dts, np.isnan(dts)
    elapsed = np.cumsum(length) - length
    if missing.all():
        return elapsed, False
    drift = np.interp(elapsed, elapsed[~missing], (pts - elapsed)[~missing])
    return np.sort(elapsed + drift), False


def _reorder_depth(stream: VideoStream) -> int:
    # PyAV 15 does not tell. H.264 and HEVC usually nest their B-frames; older codecs cannot.
    usual = 2 if stream.codec_context.name in ("h264", "hevc") else 1
    return getattr(stream.codec_context, "reorder_depth", usual)


def _is_cut_off(path: Path, container: InputContainer, stream: VideoStream, end: float) -> bool:
    format_name = container.format.name
    if format_name == "mpegts":
        return all(path.stat().st_size % size for size in _TRANSPORT_PACKET_BYTES)
    if format_name == "avi":
        return stream.frames * float(stream.time_base or 0) > end + 0.5
    if format_name.startswith("mov"):
        size = path.stat().st_size
        with path.open("rb") as file:
            boxes = boxes_in(file, 0, size)
            return any(box.kind in (b"mdat", b"moof") and box.end > size for box in boxes)
    return False
