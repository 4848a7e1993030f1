"""Trackers that take one frame at a time."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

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
from kinesic.head.close_ups import has_face_or_shoulders
from kinesic.head.estimators import are_for_faces, open_head_estimator
from kinesic.head.face_box import box_around, is_close_up
from kinesic.head.face_estimate import FaceEstimator
from kinesic.head.face_position import place_in_camera_frame
from kinesic.head.face_values import FOOTAGE_CHANNELS, SMOOTHING_SIDES, face_series_of, points_of
from kinesic.head.shown_depth import shows_depth
from kinesic.io.depth.calibration import Calibration, check_camera, check_sense, not_depth
from kinesic.io.depth.intrinsics import Intrinsics, camera_from
from kinesic.live.follow import LiveFollower
from kinesic.live.pose import BodyPose, HeadPose
from kinesic.models.model import ACCURATE, Model, ModelPath
from kinesic.parts.choice import open_parts, own_models, part_names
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
        hands: Track 21 points of each hand as well.
        face: Track the face's 68 points, the head's rotation, and eyes, brows and mouth.
        hand_model: "accurate", or a hand model of your own. It switches `hands` on.
        face_model: A face model of your own. It switches `face` on.
        parts: The names of further parts to track.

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
        hands: bool | None = None,
        face: bool | None = None,
        hand_model: ModelPath = None,
        face_model: ModelPath = None,
        parts: Sequence[str] = (),
    ) -> None:
        chosen, own = parts_named(part_names(locals())), own_models(locals())
        estimator = open_body_estimator(finder, model, mirrored)
        self.channels: tuple[Channel, ...] = (BODY, *channels_of(chosen))
        self._parts = open_parts(chosen, Model.open, own, model=model, mirrored=mirrored)
        of_faces = FaceEstimator.among(self._parts, Model.open)
        self._close_ups = LiveFollower(of_faces, raw) if of_faces else None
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
        rgb = _checked_rgb(np.asarray(rgb))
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
        if self._close_ups and not any(has_face_or_shoulders(pose.series) for pose in poses):
            return self._with_close_ups(self._close_ups, poses, image, time)
        return poses

    def _with_close_ups(
        self,
        follower: LiveFollower[Picture],
        poses: list[BodyPose],
        image: Picture,
        time: float | None,
    ) -> list[BodyPose]:
        """Add the faces that are so near that their shoulders are out of the picture."""
        people = {pose.person: pose for pose in poses}
        for number, values in follower.step(image, time).items():
            if is_close_up(box_around(points_of(values)), image.size):
                unseen = {channel.name: Series.empty(channel) for channel in self.channels}
                series = people.setdefault(number, BodyPose(number, unseen)).series
                for seen in (head_pose.series_of(values)[1], *face_series_of(values)):
                    own = replace(seen, channel=series[seen.channel.name].channel)
                    series[own.channel.name] = follower.smoothed(number, own, SMOOTHING_SIDES)
        return [people[number] for number in sorted(people)]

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
    """Track heads in colour, infrared or depth frames as they come.

    Args:
        intrinsics: A `Camera`, a tuple of fx, fy, cx and cy, or a file. Without them, depth is
            refused, and a head in a picture has no position.
        depth_unit: Millimetres in one stored unit. By default, integers are millimetres and
            floats are metres. With it, frames must be depth.
        model: A pose model of your own. "accurate" needs a whole recording, and is refused.
        finder: A finder model of your own.
        raw: Turn the one-euro filter off.

    Attributes:
        channels: What each pose holds. The first picture adds the face's points and signals.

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
        self._models, self._raw = (finder, model), raw
        self._in_depth: LiveFollower[DepthImage] | None = None
        self._in_pictures: LiveFollower[Picture] | None = None
        if not are_for_faces(model, finder):
            self._in_depth = LiveFollower(open_head_estimator(finder, model), raw)
        self._calibration = Calibration(camera_from(intrinsics), depth_unit)
        self._is_checked = False

    @naming_keywords()
    def update(
        self,
        frame: np.ndarray | None = None,
        time: float | None = None,
        *,
        depth: np.ndarray | None = None,
    ) -> list[HeadPose]:
        """Track the next frame.

        Args:
            frame: A picture is uint8, as RGB of shape (height, width, 3) or as grey. Depth is
                16-bit integers or floats of shape (height, width), with 0 for no reading.
            time: In seconds. By default, the clock's.
            depth: In place of `frame`, for one that must be depth.

        Returns:
            A pose for each head that is seen, in order of their numbers.

        Raises:
            KinesicError: If the intrinsics or the unit do not fit, or time runs backwards.

        Example:
            >>> for pose in tracker.update(depth, time=0.04):
            ...     yaw, pitch, roll = pose.angles
        """
        if (frame is None) == (depth is None):
            raise KinesicError("give one frame")
        values = np.asarray(frame if depth is None else depth)
        if values.dtype != np.uint8 or depth is not None or self._calibration.unit:
            return self.step(self._calibration.image(values, _FRAME), time)
        if values.ndim == 2 or values.shape[2:] == (1,):
            values = np.dstack([values] * 3)
        return self.step(Picture.from_rgb(np.ascontiguousarray(_checked_rgb(values))), time)

    def step(self, image: DepthImage | Picture, time: float | None) -> list[HeadPose]:
        """Do as `update` does, for an image from one of kinesic's readers."""
        if isinstance(image, Picture):
            return self._step_in_picture(image, time)
        if self._in_depth is None:
            raise KinesicError("a face's models take colour or infrared pictures, and no depth")
        if not self._is_checked and image.values.any():
            check_sense([image], _FRAME)
            self._is_checked = True
        return [
            _head_pose(self._in_depth, number, head_pose.series_of(values))
            for number, values in self._in_depth.step(image, time).items()
        ]

    def _step_in_picture(self, image: Picture, time: float | None) -> list[HeadPose]:
        camera, poses = self._calibration.camera, []
        if self._in_pictures is None:
            estimator = FaceEstimator.open(*self._models)
            if shows_depth([image], estimator):
                raise not_depth(_FRAME)
            if camera:
                check_camera(camera, image.size, _FRAME)
            self._in_pictures, self.channels = LiveFollower(estimator, self._raw), FOOTAGE_CHANNELS
        for number, values in self._in_pictures.step(image, time).items():
            if camera:
                place_in_camera_frame(values[None], camera)
            series = (*head_pose.series_of(values), *face_series_of(values))
            poses.append(_head_pose(self._in_pictures, number, series))
        return poses


def _head_pose(follower: LiveFollower[Any], number: int, series: Sequence[Series]) -> HeadPose:
    smoothed = (follower.smoothed(number, raw, SMOOTHING_SIDES) for raw in series)
    return HeadPose(number, {own.channel.name: own for own in smoothed})


def _checked_rgb(rgb: np.ndarray) -> np.ndarray:
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise KinesicError(
            f"a frame must be uint8 of shape (height, width, 3), not {rgb.dtype} {rgb.shape}"
        )
    check_frame_size(rgb.shape[1::-1], _FRAME)
    return rgb
