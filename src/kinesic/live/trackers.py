"""Trackers that take one frame at a time."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from kinesic.body import track as body_track
from kinesic.body.context import running_mean, with_context
from kinesic.body.estimators import open_body_estimator
from kinesic.core.channels import BODY, HEAD_CHANNELS, Channel
from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError, naming_keywords
from kinesic.core.picture import Picture
from kinesic.core.recording import check_frame_size
from kinesic.core.series import Series
from kinesic.head import pose as head_pose
from kinesic.head.estimators import open_head_estimator
from kinesic.io.depth.calibration import Calibration, check_sense
from kinesic.io.depth.intrinsics import Intrinsics, camera_from
from kinesic.live.follow import LiveFollower
from kinesic.live.pose import BodyPose, HeadPose
from kinesic.models.model import ACCURATE, Model, ModelPath
from kinesic.parts.part import Memory
from kinesic.parts.registry import channels_of, parts_named
from kinesic.parts.track import body_of

_FRAME = "the frame"


class BodyTracker:
    """Track the upper body in frames as they come, such as from a webcam.

    Args:
        model: "accurate", or a pose model of your own.
        finder: A finder model of your own.
        mirrored: Whether the frames are a mirror image, as selfies often are.
        raw: Turn the one-euro filter off.
        parts: The names of parts to track as well.

    Attributes:
        joints: The names of the joints, in the order of each pose's arrays.
        channels: What each pose holds.

    Raises:
        KinesicError: If a model cannot be used.

    Example:
        >>> tracker = kinesic.BodyTracker()
        >>> poses = tracker.update(rgb)
    """

    joints = BODY.skeleton.names

    @naming_keywords()
    def __init__(
        self,
        *,
        model: ModelPath = None,
        finder: ModelPath = None,
        mirrored: bool = False,
        raw: bool = False,
        parts: Sequence[str] = (),
    ) -> None:
        estimator, chosen = open_body_estimator(finder, model, mirrored), parts_named(parts)
        self.channels: tuple[Channel, ...] = (BODY, *channels_of(chosen))
        self._parts = [p(Model.open, accurate=model == ACCURATE, mirrored=mirrored) for p in chosen]
        self._memories: dict[tuple[str, int], Memory] = {}
        self._follower = LiveFollower(estimator, raw)
        self._video, self._mean = estimator.video, running_mean()
        self._past: deque[Picture] = deque(maxlen=1 - min(self._video.offsets, default=0))

    @naming_keywords()
    def update(self, rgb: np.ndarray, time: float | None = None) -> list[BodyPose]:
        """Track the next frame.

        Args:
            rgb: uint8, of shape (height, width, 3).
            time: In seconds. By default, the clock's.

        Returns:
            A pose for each person who is seen, in order of their numbers.

        Raises:
            KinesicError: If the frame has another type or shape, or time runs backwards.

        Example:
            >>> for pose in tracker.update(rgb, time=0.04):
            ...     print(pose.person, pose.xy[tracker.joints.index("nose")])
        """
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
        """Do as `update` does, for a picture from one of kinesic's readers."""
        follower, poses = self._follower, []
        for number, values in follower.step(self._in_context(image), time).items():
            joints = follower.smoothed(number, body_track.series_of(values))
            poses.append(BodyPose(number, {BODY.name: joints}))
        earlier, self._memories = self._memories, {}
        for pose in poses:
            body = body_of(pose.series[BODY.name])
            for part in self._parts:
                key = part.name, pose.person
                memory = self._memories[key] = earlier.get(key, {})
                found = {channel.name: Series.empty(channel) for channel in part.channels}
                for seen in part.estimate(image, body, memory) if body else ():
                    found[seen.channel.name] = seen
                for name, series in found.items():
                    pose.series[name] = follower.smoothed(pose.person, series, part.relative_size)
                as_rows = {name: series[None] for name, series in pose.series.items()}
                part.mend(as_rows[BODY.name], as_rows)
        return poses

    def _in_context(self, image: Picture) -> Picture:
        if not self._video.uses_other_frames:
            return image
        if self._past and image.size != self._past[-1].size:
            self._past.clear()
            self._mean = running_mean()
        self._past.append(image)
        # The present stands in for frames that are yet to come.
        indices = np.clip(np.subtract(self._video.offsets, 1), -len(self._past), -1)
        if has_mean := self._video.mean != "none":
            self._mean.add(image)
        others = (self._past[int(index)] for index in indices)
        return with_context(image, others, self._mean.picture() if has_mean else None)


class HeadTracker:
    """Track heads in depth frames as they come.

    Args:
        intrinsics: A `Camera`, a tuple of fx, fy, cx and cy, or a file.
        depth_unit: Millimetres in one stored unit. By default, integers are millimetres and
            floats are metres.
        model: A pose model of your own. "accurate" needs a whole recording, and is refused.
        finder: A finder model of your own.
        raw: Turn the one-euro filter off.

    Attributes:
        channels: What each pose holds.

    Raises:
        KinesicError: If a model or the intrinsics cannot be used.

    Example:
        >>> tracker = kinesic.HeadTracker((580, 580, 320, 240))
        >>> poses = tracker.update(depth)
    """

    channels: tuple[Channel, ...] = HEAD_CHANNELS

    @naming_keywords()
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
        self._follower = LiveFollower(open_head_estimator(finder, model), raw)
        self._calibration = Calibration(camera_from(intrinsics), depth_unit)
        self._is_checked = False

    @naming_keywords()
    def update(self, depth: np.ndarray, time: float | None = None) -> list[HeadPose]:
        """Track the next frame.

        Args:
            depth: 16-bit integers or floats of shape (height, width), with 0 for no reading.
            time: In seconds. By default, the clock's.

        Returns:
            A pose for each head that is seen, in order of their numbers.

        Raises:
            KinesicError: If the intrinsics or the unit do not fit, or time runs backwards.

        Example:
            >>> for pose in tracker.update(depth, time=0.04):
            ...     yaw, pitch, roll = pose.angles
        """
        return self.step(self._calibration.image(np.asarray(depth), _FRAME), time)

    def step(self, image: DepthImage, time: float | None) -> list[HeadPose]:
        """Do as `update` does, for an image from one of kinesic's readers."""
        if not self._is_checked and image.values.any():
            check_sense([image], _FRAME)
            self._is_checked = True
        poses = []
        for number, values in self._follower.step(image, time).items():
            series = (self._follower.smoothed(number, raw) for raw in head_pose.series_of(values))
            poses.append(HeadPose(number, {smoothed.channel.name: smoothed for smoothed in series}))
        return poses
