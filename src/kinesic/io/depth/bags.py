"""ROS 1 and ROS 2 bags, MCAP files, and RealSense's .bag and .db3, through `rosbags`."""

import contextlib
import itertools
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.recording import Fault, Frame, Recording, Span
from kinesic.io.depth import realsense, ros_messages
from kinesic.io.depth.calibration import Calibration
from kinesic.io.depth.infrared import infrared_error
from kinesic.io.depth.intrinsics import camera_in_folder, names_rectified
from kinesic.io.frame_files import chunks_of_frames
from kinesic.io.sources import BAG_SUFFIXES
from kinesic.io.streams import names_infrared

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_MESSAGES_TO_TRY = 5


def is_bag(path: Path) -> bool:
    """Whether `path` is a bag file, or a ROS 2 bag's folder."""
    return (path / "metadata.yaml").is_file() or path.suffix.lower() in BAG_SUFFIXES


class _Bag:
    """One open reader. On a damaged file, `rosbags` passes on the errors of many libraries."""

    def __init__(self, path: Path) -> None:
        with needs_extra("ros"):
            from rosbags import highlevel, typesys
        self._decode_errors = highlevel.AnyReaderError, AssertionError, LookupError, OverflowError
        self.read_error: Exception | None = None
        """What stopped `messages` before the end of the file."""
        try:
            store = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
            self.reader = highlevel.AnyReader([path], default_typestore=store)
            self.reader.open()
        except Exception as error:
            raise KinesicError(f"cannot open the bag {path}: {error}") from error

    def messages(
        self, topic: str, start: int | None = None, stop: int | None = None
    ) -> Iterator[tuple[int, Any]]:
        """Yield record times and messages, with None for a damaged message. See `read_error`."""
        connections = [c for c in self.reader.connections if c.topic == topic]
        try:
            for connection, recorded, raw in self.reader.messages(connections, start, stop):
                yield recorded, self._decoded(realsense.unpacked(raw), connection.msgtype)
        except KinesicError:
            raise
        except Exception as error:
            self.read_error = error

    def _decoded(self, raw: bytes, message_type: str) -> Any:
        # RealSense adds an undeclared float to the end of each image.
        for data in (raw, cast(bytes, memoryview(raw)[:-4])):
            with contextlib.suppress(*self._decode_errors):
                return self.reader.deserialize(data, message_type)
        return None

    def first(self, topic: str) -> Any:
        tries = zip(range(_MESSAGES_TO_TRY), self.messages(topic), strict=False)
        return next((message for _, (_, message) in tries if message is not None), None)

    def topics(self, *types: str) -> list[str]:
        return sorted({c.topic for c in self.reader.connections if not types or c.msgtype in types})

    def close(self) -> None:
        # Only the thread that opened an SQLite file may close it. Garbage collection does the rest.
        with contextlib.suppress(sqlite3.ProgrammingError):
            self.reader.close()


class DepthBag(Recording[DepthImage]):
    """One depth topic of a bag. Each thread reads through a reader of its own."""

    def __init__(self, path: Path, calibration: Calibration, topic: str | None) -> None:
        self._bags: dict[int, _Bag] = {}
        with contextlib.closing(_Bag(path)) as bag:
            self.topic = _depth_topic(bag, topic, path)
            camera = calibration.camera or _camera_for(bag, self.topic)
            folder = path if path.is_dir() else path.absolute().parent
            camera = camera or camera_in_folder(folder, names_rectified(self.topic))
            self.calibration = calibration.with_defaults(camera, _unit_for(bag, self.topic))
            self._recorded, stamps = _stamps(bag, self.topic)
            expected = sum(c.msgcount for c in bag.reader.connections if c.topic == self.topic)
        self._clock = stamps[0] / 1e9
        super().__init__(path, (0, 0), (stamps - stamps[0]) / 1e9)
        if len(stamps) < expected:
            cause = type(bag.read_error).__name__ if bag.read_error else "missing messages"
            what = f"the rest of the file cannot be read ({cause})"
            self.faults.append(Fault(self.times[-1], what))
        faults: list[Fault] = []
        images = (frame.image for frame in self.frames(range(len(stamps)), faults))
        if (first := next(filter(None, images), None)) is None:
            raise KinesicError(faults[0].what)
        self.size = first.size

    def chunks(self, span: Span) -> list[range]:
        return chunks_of_frames(self.times, span)

    def frames(self, chunk: range, faults: list[Fault]) -> Iterator[Frame[DepthImage]]:
        if threading.get_ident() not in self._bags:
            self._bags[threading.get_ident()] = _Bag(self.path)
        start, stop = self._recorded[[chunk.start, chunk.stop - 1]].tolist()
        messages = self._bags[threading.get_ident()].messages(self.topic, start, stop + 1)
        for number in range(int(np.searchsorted(self._recorded, start)), chunk.stop):
            _, message = next(messages, (0, None))
            if number >= chunk.start:
                time = float(self.times[number])
                try:
                    yield Frame(time, self._image(message))
                except KinesicError as error:
                    faults.append(Fault(time, str(error)))
                    yield Frame(time, None)

    def _image(self, message: Any) -> DepthImage:
        try:
            image = self.calibration.image(ros_messages.pixels_of(message), self.path)
        except KinesicError:
            raise
        except Exception as error:
            raise KinesicError("a frame cannot be decoded") from error
        if self.size not in ((0, 0), image.size):
            raise KinesicError("a frame has another size than the first")
        return image

    @property
    def clock(self) -> float | None:
        return self._clock

    def close(self) -> None:
        for bag in self._bags.values():
            bag.close()
        self._bags.clear()


def _depth_topic(bag: _Bag, asked: str | None, path: Path) -> str:
    firsts = {topic: bag.first(topic) for topic in bag.topics(*_IMAGE_TYPES)}
    topics = [topic for topic, first in firsts.items() if first and ros_messages.is_depth(first)]
    if not topics:
        raise KinesicError(f"{path} has no 16-bit or float depth images")
    if asked is not None:
        matches = [topic for topic in topics if topic.strip("/") == asked.strip("/")]
    else:
        topics = [topic for topic in topics if not names_infrared(topic)]
        if not topics:
            raise infrared_error(path)
        matches = [topic for topic in topics if "depth" in topic.lower()] or topics
    if len(matches) != 1:
        raise KinesicError(
            f"pass --topic with one of the depth topics of {path}: {', '.join(topics)}"
        )
    return matches[0]


def _sibling_topic(topic: str, others: list[str]) -> str | None:
    """The one of `others` that belongs to the same camera stream, going by its name."""
    parts = topic.split("/")
    needed = next((i for i, part in enumerate(parts) if part.startswith("image")), len(parts) - 1)
    common = {
        other: sum(itertools.takewhile(bool, map(str.__eq__, parts, other.split("/"))))
        for other in others
    }
    best = max(common, key=lambda other: (common[other], -len(other)), default=None)
    return best if best is not None and common[best] >= needed else None


def _camera_for(bag: _Bag, topic: str) -> Camera | None:
    # RealSense's CameraInfo, if there is one, calls inverse distortion plumb_bob.
    own = f"{realsense.stream_of(topic)}/camera_info"
    if own in bag.topics("std_msgs/msg/String") and (text := bag.first(own)):
        return realsense.camera_of(text)
    info = _sibling_topic(topic, bag.topics("sensor_msgs/msg/CameraInfo"))
    message = bag.first(info) if info else None
    return ros_messages.camera_of(message, names_rectified(topic)) if message else None


def _unit_for(bag: _Bag, topic: str) -> float | None:
    sensor = "/".join(topic.split("/")[:3])
    for name in (f"{sensor}/option/Depth_Units/value", f"{sensor}/option/Depth Units/value"):
        if name in bag.topics() and (message := bag.first(name)) is not None:
            with contextlib.suppress(ValueError):
                return round(float(message.data) * 1000, 6)
    return None


def _stamps(bag: _Bag, topic: str) -> tuple[np.ndarray, np.ndarray]:
    """When each frame was recorded, and when it was captured, in nanoseconds."""
    pairs = [
        (recorded, -1 if message is None else ros_messages.stamp_of(message))
        for recorded, message in bag.messages(topic)
    ]
    recorded, captured = np.array(pairs, np.int64).T
    # RealSense's .db3 repeats the record time in the header, and the camera's is in metadata.
    metadata = (
        bag.messages(f"{realsense.stream_of(topic)}/image/metadata") if bag.reader.is2 else ()
    )
    times = {time: realsense.capture_time(message) for time, message in metadata}
    if all(times.get(time) is not None for time in recorded.tolist()):
        captured = np.array([times[time] for time in recorded.tolist()], np.int64)
    known = captured >= 0
    if (np.diff(captured[known]) <= 0).any():
        return recorded, recorded
    lag = np.interp(np.flatnonzero(~known), np.flatnonzero(known), (captured - recorded)[known])
    captured[~known] = recorded[~known] + lag.astype(np.int64)
    return recorded, captured
