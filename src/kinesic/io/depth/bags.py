"""ROS 1 and ROS 2 bags, MCAP files, and RealSense's .bag and .db3, through `rosbags`."""

import contextlib
import itertools
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError, require
from kinesic.core.recording import Fault, Frame, Recording, Span
from kinesic.io.depth import ros_messages
from kinesic.io.depth.calibration import Calibration
from kinesic.io.depth.intrinsics import camera_in_folder
from kinesic.io.frame_files import chunks_of_frames

BAG_SUFFIXES = {".bag", ".db3", ".mcap"}
_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_TRIES_AT_A_TOPIC = 5


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or path.suffix.lower() in BAG_SUFFIXES


class _Bag:
    """One open reader. `rosbags` raises errors of many unrelated kinds on a damaged file."""

    def __init__(self, path: Path) -> None:
        highlevel, types = require("rosbags.highlevel", "ros"), require("rosbags.typesys", "ros")
        try:
            store = types.get_typestore(types.Stores.ROS2_HUMBLE)
            self.reader = highlevel.AnyReader([path], default_typestore=store)
            self.reader.open()
        except Exception as error:
            raise KinesicError(f"cannot open the bag {path}: {error}") from error

    def messages(
        self, topic: str, start: int | None = None, stop: int | None = None
    ) -> Iterator[tuple[int, Any]]:
        """Record times and messages; None for one that is damaged, and no more if the file is."""
        connections = [c for c in self.reader.connections if c.topic == topic]
        with contextlib.suppress(Exception):
            for connection, recorded, raw in self.reader.messages(connections, start, stop):
                yield recorded, self._decoded(raw, connection.msgtype)

    def _decoded(self, raw: bytes, kind: str) -> Any:
        # RealSense adds an undeclared float to the end of each image.
        for data in (raw, memoryview(raw)[:-4]):
            with contextlib.suppress(Exception):
                return self.reader.deserialize(data, kind)
        return None

    def first(self, topic: str) -> Any:
        tries = zip(range(_TRIES_AT_A_TOPIC), self.messages(topic), strict=False)
        return next((message for _, (_, message) in tries if message is not None), None)

    def topics(self, *kinds: str) -> list[str]:
        return sorted({c.topic for c in self.reader.connections if not kinds or c.msgtype in kinds})

    def close(self) -> None:
        # SQLite lets only the thread that opened it close it, and else closes it when collected.
        with contextlib.suppress(Exception):
            self.reader.close()


class DepthBag(Recording[DepthImage]):
    def __init__(self, path: Path, calibration: Calibration, topic: str | None) -> None:
        self._bags: dict[int, _Bag] = {}
        with contextlib.closing(_Bag(path)) as bag:
            self.topic = _depth_topic(bag, topic, path)
            camera = calibration.camera or _camera_for(bag, self.topic)
            camera = camera or camera_in_folder(path if path.is_dir() else path.absolute().parent)
            self.calibration = calibration.or_else(camera, _unit_for(bag, self.topic))
            self._recorded, stamps = _stamps(bag, self.topic)
            expected = sum(c.msgcount for c in bag.reader.connections if c.topic == self.topic)
        self._clock = stamps[0] / 1e9
        super().__init__(path, (0, 0), (stamps - stamps[0]) / 1e9)
        if len(stamps) < expected:
            self.faults.append(Fault(self.times[-1], "the rest of the file cannot be read"))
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
        fitting = [topic for topic in topics if topic.strip("/") == asked.strip("/")]
    else:
        fitting = [topic for topic in topics if "depth" in topic.lower()] or topics
    if len(fitting) != 1:
        raise KinesicError(
            f"pass --topic with one of the depth topics of {path}: {', '.join(topics)}"
        )
    return fitting[0]


def _beside(topic: str, others: list[str]) -> str | None:
    """The one of `others` that belongs to the same camera stream, going by its name."""
    parts = topic.split("/")
    own = next((at for at, part in enumerate(parts) if part.startswith("image")), len(parts) - 1)
    shared = {
        other: sum(itertools.takewhile(bool, map(str.__eq__, parts, other.split("/"))))
        for other in others
    }
    best = max(shared, key=lambda other: (shared[other], -len(other)), default=None)
    return best if best is not None and shared[best] >= own else None


def _camera_for(bag: _Bag, topic: str) -> Camera | None:
    info = _beside(topic, bag.topics("sensor_msgs/msg/CameraInfo"))
    message = bag.first(info) if info else None
    return ros_messages.camera_of(message) if message else None


def _unit_for(bag: _Bag, topic: str) -> float | None:
    sensor = "/".join(topic.split("/")[:3])
    for name in (f"{sensor}/option/Depth_Units/value", f"{sensor}/option/Depth Units/value"):
        if name in bag.topics() and (message := bag.first(name)) is not None:
            with contextlib.suppress(ValueError):
                return round(float(message.data) * 1000, 6)
    return None


def _stamps(bag: _Bag, topic: str) -> tuple[np.ndarray, np.ndarray]:
    """When each frame was recorded, and when it was taken, in nanoseconds."""
    pairs = [
        (recorded, -1 if message is None else ros_messages.stamp_of(message))
        for recorded, message in bag.messages(topic)
    ]
    recorded, taken = np.array(pairs, np.int64).T
    # RealSense's .db3 repeats the record time in the header, and keeps the camera's in a note.
    notes = (
        bag.messages(f"{topic.partition('/image/')[0]}/image/metadata") if bag.reader.is2 else ()
    )
    noted = {at: _noted_time(note) for at, note in notes if note is not None}
    if all(noted.get(at) is not None for at in recorded.tolist()):
        taken = np.array([noted[at] for at in recorded.tolist()], np.int64)
    known = taken >= 0
    if (np.diff(taken[known]) <= 0).any():
        return recorded, recorded
    lag = np.interp(np.flatnonzero(~known), np.flatnonzero(known), (taken - recorded)[known])
    taken[~known] = recorded[~known] + lag.astype(np.int64)
    return recorded, taken


def _noted_time(note: Any) -> int | None:
    fields = dict(part.partition("=")[::2] for part in str(getattr(note, "data", "")).split(";"))
    try:
        return round(float(fields["timestamp"]) * 1e6)
    except (KeyError, ValueError):
        return None
