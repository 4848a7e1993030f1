"""Following one point through the pictures, from where the user put it.

Optical flow carries it from frame to frame. Flow drifts, so the pose network looks again with the
place that misled it painted over, and a joint that it finds close by holds the point.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np

from kinesic.body.estimate import BodyEstimator
from kinesic.core.picture import Picture
from kinesic.core.skeleton import OTHER_SIDE, RIGHT_WITHIN, neck_of
from kinesic.core.warp import inside, transform_points, view_around

_FLOW_SIZE, _FLOW_PIXELS_A_SIZE = (128, 128), 48
_MOST_ROUND_TRIP_SIZES = 0.2
"""Flow that misses its start by more than this, when it is followed back, has lost the point."""
_PATCH_SIZE, _MOST_CHANGE = (9, 9), 30
"""In levels of 255. Pixels around the point that change by more show something else."""
_MEETING_FRAMES = 3
_SCENE_SIZE, _SCENE_PIXELS_A_WIDTH = (320, 320), 56
_COVER_WIDTHS, _HOLDS_WITHIN_WIDTHS, _ONE_JOINT_WIDTHS = 0.4, 0.25, 0.1
_LEAST_CONFIDENCE = 0.5

Flow = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From two grey pictures and a point in the first, how far that point moves."""


class Ending(StrEnum):
    MET = "until it meets the tracks again"
    LOST = "until it is lost: place it again to go on"
    END = "through every step"


class Step(NamedTuple):
    picture: Picture | None
    tracked: np.ndarray
    """(2,): where the tracks have the point."""
    pose: np.ndarray
    """(joints, 2): the person's body in the tracks."""


@dataclass(frozen=True)
class Follower:
    size: float
    """In pixels: the shoulder width for a joint of the body, and less for a finer point."""
    joint: int | None = None
    """Its index in the body, if the network may help."""
    estimator: BodyEstimator | None = None

    def follow(
        self, start: np.ndarray, picture: Picture, steps: Iterable[Step], until_met: bool
    ) -> tuple[np.ndarray, Ending]:
        """The point in the first of the steps after `picture`, as (steps, 2), and why no more."""
        path, agreed, ending = [start], 0, Ending.END
        flow = _optical_flow()
        for step in steps:
            if step.picture is None or (xy := self._next(flow, path[-1], picture, step)) is None:
                ending = Ending.LOST
                break
            path.append(xy)
            picture = step.picture
            is_same = np.linalg.norm(xy - step.tracked) < RIGHT_WITHIN * self.size
            agreed = agreed + 1 if is_same and until_met else 0
            if agreed == _MEETING_FRAMES:
                break
        return np.array(path)[1 : len(path) - agreed], Ending.MET if agreed else ending

    def _next(self, flow: Flow, xy: np.ndarray, before: Picture, step: Step) -> np.ndarray | None:
        assert step.picture is not None
        view = view_around(xy, self.size / _FLOW_PIXELS_A_SIZE, _FLOW_SIZE)
        crops = [picture.crop(view, _FLOW_SIZE) for picture in (before, step.picture)]
        old, new = (cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) for crop in crops)
        centre = (np.array(_FLOW_SIZE) - 1) / 2
        carried = centre + flow(old, new, centre)
        xy = transform_points(view, carried)
        if (held := self._found_near(xy, step)) is not None:
            return held
        missed = np.linalg.norm(carried + flow(new, old, carried) - centre) / _FLOW_PIXELS_A_SIZE
        was, now = map(_patch, crops, (centre, carried))
        is_same = missed <= _MOST_ROUND_TRIP_SIZES and np.abs(was - now).mean() <= _MOST_CHANGE
        return xy if is_same and inside(xy, before.size) else None

    def _found_near(self, xy: np.ndarray, step: Step) -> np.ndarray | None:
        """Either side's joint will do, since the network may have the sides wrong."""
        if self.joint is None or self.estimator is None or step.picture is None:
            return None
        if np.isnan(neck := neck_of(step.pose)).any():
            return None
        view = view_around(neck, self.size / _SCENE_PIXELS_A_WIDTH, _SCENE_SIZE)
        scene, into_scene = step.picture.crop(view, _SCENE_SIZE), np.linalg.inv(view)
        if np.linalg.norm(step.tracked - xy) > 1.5 * _COVER_WIDTHS * self.size:
            _paint_over(scene, transform_points(into_scene, step.tracked))
        box = np.array([[*transform_points(into_scene, neck), _SCENE_PIXELS_A_WIDTH]])
        mirror = OTHER_SIDE[self.joint]
        found = self.estimator.estimate([Picture.from_rgb(scene)], box).values[0]
        found = found[[self.joint, mirror]]
        found = transform_points(view, found[found[:, 2] > _LEAST_CONFIDENCE, :2])
        if mirror != self.joint:
            is_taken = np.linalg.norm(found - step.pose[mirror], axis=1)
            found = found[~(is_taken < _ONE_JOINT_WIDTHS * self.size)]
        widths = np.linalg.norm(found - xy, axis=1) / self.size
        return found[widths.argmin()] if (widths < _HOLDS_WITHIN_WIDTHS).any() else None


def _optical_flow() -> Flow:
    dense = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    dense.setFinestScale(0)
    dense.setVariationalRefinementIterations(2)

    def flow(old: np.ndarray, new: np.ndarray, point: np.ndarray) -> np.ndarray:
        x, y = np.clip(point + 0.5, 4, np.subtract(_FLOW_SIZE, 4)).astype(int)
        field = dense.calc(old, new, None)  # type: ignore[call-overload]
        return np.median(field[y - 4 : y + 4, x - 4 : x + 4].reshape(-1, 2), axis=0)

    return flow


def _patch(crop: np.ndarray, xy: np.ndarray) -> np.ndarray:
    return cv2.getRectSubPix(crop, _PATCH_SIZE, xy.tolist()).astype(float)


def _paint_over(scene: np.ndarray, xy: np.ndarray) -> None:
    colour = np.median(scene[::8, ::8].reshape(-1, 3), axis=0).tolist()
    radius = round(_COVER_WIDTHS * _SCENE_PIXELS_A_WIDTH)
    cv2.circle(scene, xy.round().astype(int).tolist(), radius, colour, -1)
