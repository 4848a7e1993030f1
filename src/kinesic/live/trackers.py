"""Trackers that take one frame at a time."""

import itertools
import time as clock
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from kinesic.body.context import moment, running_mean
from kinesic.body.estimators import open_body_estimator
from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import check_frame_size
from kinesic.core.rotation import nearest_rotation, to_angles
from kinesic.core.skeleton import JOINTS
from kinesic.head.estimators import open_head_estimator
from kinesic.head.pose import CONFIDENCE, POSITION, ROTATION
from kinesic.io.depth.calibration import Calibration, check_sense
from kinesic.io.depth.intrinsics import Intrinsics, camera_from
from kinesic.live.filter import OneEuro
from kinesic.models.model import ACCURATE, ModelPath
from kinesic.tracking.cuts import NEIGHBOURS, change_between, may_be_a_cut
from kinesic.tracking.estimator import Estimator, SeenT, box_change
from kinesic.tracking.follow import FIND_SECONDS, Follower

PoseT = TypeVar("PoseT")
_REMEMBERED_SECONDS, _SAME_PLACE = 3.0, 1.2
_EMPTY_SEARCH_SECONDS = 0.1
_FRAME = "the frame"
_HEAD_UNITS = np.array([[0.15], [25.0]])
"""For the filter: of a rotation's nine numbers, and of millimetres."""


@dataclass(frozen=True)
class BodyPose:
    person: int
    xy: np.ndarray
    confidence: np.ndarray


@dataclass(frozen=True)
class HeadPose:
    person: int
    position: np.ndarray
    rotation: np.ndarray
    confidence: float

    @property
    def angles(self) -> np.ndarray:
        return to_angles(self.rotation)


@dataclass
class _Person:
    tracklet: int
    box: np.ndarray
    seen: float
    filter: OneEuro = field(default_factory=OneEuro)


class _Tracker(ABC, Generic[SeenT, PoseT]):
    def __init__(self, estimator: Estimator[SeenT], raw: bool) -> None:
        self._follower, self._raw = Follower(estimator), raw
        self._people: dict[int, _Person] = {}
        self._changes: deque[float] = deque([0.0], NEIGHBOURS)
        self._thumbnail: np.ndarray | None = None
        self._time, self._size = -np.inf, (0, 0)

    @abstractmethod
    def _pose(self, number: int, values: np.ndarray, person: _Person) -> PoseT: ...

    def step(self, image: SeenT, time: float | None) -> list[PoseT]:
        time = clock.monotonic() if time is None else float(time)
        if not self._time <= time < np.inf:
            raise KinesicError("time must not run backwards: use a new tracker for a new recording")
        thumbnail, follower = image.thumbnail(), self._follower
        change = change_between(self._thumbnail, thumbnail)
        cut = may_be_a_cut(change, list(self._changes)) or image.size != self._size
        self._changes.append(change)
        self._thumbnail, self._time, self._size = thumbnail, time, image.size
        if cut or time >= follower.next_search:
            follower.search(image, cut)
            follower.next_search = time + (
                FIND_SECONDS if follower.subjects else _EMPTY_SEARCH_SECONDS
            )
        seen = sorted(follower.follow([image]), key=lambda own: -own[2].boxes[0, 2])
        present = {tracklet for tracklet, _, _ in seen}
        poses = {}
        for tracklet, _, estimates in seen:
            number = self._number_of(tracklet, estimates.boxes[0], present)
            poses[number] = self._pose(number, estimates.values[0], self._people[number])
        return [poses[number] for number in sorted(poses)]

    def _number_of(self, tracklet: int, box: np.ndarray, present: set[int]) -> int:
        """Whoever appears where somebody has just been lost takes that number."""
        people = self._people
        for number, person in list(people.items()):
            if person.tracklet == tracklet:
                person.box, person.seen = box, self._time
                return number
            if self._time - person.seen > _REMEMBERED_SECONDS and person.tracklet not in present:
                del people[number]
        lost = {
            n: float(box_change(p.box, box)) for n, p in people.items() if p.tracklet not in present
        }
        number = min(lost, key=lambda n: lost[n], default=0)
        if not lost or (lost[number] > _SAME_PLACE and len(present) > 1):
            number = next(n for n in itertools.count() if n not in people)
        people[number] = _Person(tracklet, box, self._time)
        return number


class BodyTracker(_Tracker[Picture, BodyPose]):
    joints = JOINTS

    def __init__(
        self,
        *,
        model: ModelPath = None,
        finder: ModelPath = None,
        mirrored: bool = False,
        raw: bool = False,
    ) -> None:
        estimator = open_body_estimator(finder, model, mirrored)
        super().__init__(estimator, raw)
        self._video, self._mean = estimator.video, running_mean()
        self._past: deque[Picture] = deque(maxlen=1 - min(self._video.offsets, default=0))

    def update(self, rgb: np.ndarray, time: float | None = None) -> list[BodyPose]:
        """Everyone in a frame of RGB bytes. `time` is in seconds, and by default is now."""
        rgb = np.asarray(rgb)
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
            raise KinesicError(
                f"a frame must be uint8 of shape (height, width, 3), not {rgb.dtype} {rgb.shape}"
            )
        check_frame_size(rgb.shape[1::-1], _FRAME)
        # Callers often fill the same array again.
        pixels = rgb.copy() if self._video.frames > 1 else np.ascontiguousarray(rgb)
        return self.step(Picture.from_rgb(pixels), time)

    def step(self, image: Picture, time: float | None) -> list[BodyPose]:
        if self._video.uses_other_frames:
            if image.size != self._size:
                self._past.clear()
                self._mean = running_mean()
            self._past.append(image)
            # The present stands in for frames that are yet to come.
            places = np.clip(np.subtract(self._video.offsets, 1), -len(self._past), -1)
            if has_mean := self._video.mean != "none":
                self._mean.add(image)
            others = (self._past[int(place)] for place in places)
            image = moment(image, others, self._mean.picture() if has_mean else None)
        return super().step(image, time)

    def _pose(self, number: int, values: np.ndarray, person: _Person) -> BodyPose:
        xy = values[:, :2]
        return BodyPose(
            number,
            xy if self._raw else person.filter(self._time, xy, person.box[2] / 10),
            values[:, 2],
        )


class HeadTracker(_Tracker[DepthImage, HeadPose]):
    def __init__(
        self,
        intrinsics: Intrinsics = None,
        *,
        depth_unit: float | None = None,
        model: ModelPath = None,
        finder: ModelPath = None,
        raw: bool = False,
    ) -> None:
        if model == ACCURATE:
            raise KinesicError("the accurate head model needs a whole recording")
        super().__init__(open_head_estimator(finder, model), raw)
        self._calibration, self._is_checked = (
            Calibration(camera_from(intrinsics), depth_unit),
            False,
        )

    def update(self, depth: np.ndarray, time: float | None = None) -> list[HeadPose]:
        """Every head in a frame. By default, integers are millimetres and floats metres."""
        return self.step(self._calibration.image(np.asarray(depth), _FRAME), time)

    def step(self, image: DepthImage, time: float | None) -> list[HeadPose]:
        if not self._is_checked and image.values.any():
            check_sense([image], _FRAME)
            self._is_checked = True
        return super().step(image, time)

    def _pose(self, number: int, values: np.ndarray, person: _Person) -> HeadPose:
        turn, place = values[ROTATION], values[POSITION]
        if not self._raw:
            rows = np.stack([turn, np.pad(place, (0, len(turn) - len(place)))])
            rows = person.filter(self._time, rows, _HEAD_UNITS)
            turn, place = rows[0], rows[1, :3]
        rotation = nearest_rotation(turn.reshape(3, 3))
        return HeadPose(number, place, rotation, float(values[CONFIDENCE]))
