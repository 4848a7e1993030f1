"""Tracks as Python users get them: with `save`, and with the documented views of their channels."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from kinesic.core.channels import BODY, HEAD, HEAD_POSITION
from kinesic.core.errors import naming_keywords, needs_extra
from kinesic.core.rotation import to_angles
from kinesic.core.series import Series
from kinesic.results.formats.choose import write_tracks
from kinesic.results.formats.table import columns_of
from kinesic.results.part_views import FaceTracks, HandTracks
from kinesic.results.tracks import Tracks

if TYPE_CHECKING:
    import pandas


class TracksView(Tracks):
    """Tracks that can be saved, and whose main channel is shown over frames and people."""

    main_channel: ClassVar[str | None] = None
    """By default, the first."""

    @cached_property
    def _main(self) -> Series:
        return self.dense(self.main_channel or next(iter(self.series)))

    @property
    def confidence(self) -> np.ndarray:
        """From 0 to 1: (frames, people, joints) for bodies, and (frames, people) for heads."""
        return self._main.confidence

    @property
    def filled(self) -> np.ndarray:
        """True where a short gap was bridged, in the shape of `confidence`."""
        return self._main.filled

    @cached_property
    def left_hand(self) -> HandTracks:
        """Each person's own left hand, if they were tracked with `hands=True`."""
        return HandTracks(self, "left")

    @cached_property
    def right_hand(self) -> HandTracks:
        """Each person's own right hand, if they were tracked with `hands=True`."""
        return HandTracks(self, "right")

    @cached_property
    def face(self) -> FaceTracks:
        """Each person's face, if they were tracked with `face=True`."""
        return FaceTracks(self)

    def to_dataframe(self) -> "pandas.DataFrame":
        """Give the rows and columns of the CSV file, unrounded.

        Returns:
            A table with a row for each person in each frame.

        Raises:
            KinesicError: If the [pandas] extra is missing.

        Example:
            >>> tracks.to_dataframe().query("person == 0").left_wrist_x.plot()
        """
        with needs_extra("pandas"):
            import pandas
        return pandas.DataFrame({column.name: column.values for column in columns_of(self)})

    @naming_keywords()
    def save(
        self, path: str | os.PathLike[str], *, format: str | None = None, overwrite: bool = False
    ) -> None:
        """Write the tracks. The file appears whole or not at all. Only .npz loses nothing.

        Args:
            path: The file, or the folder for OpenPose's format.
            format: csv, npz, parquet, pose, coco, openpose, deeplabcut or openface. By default,
                the one that the suffix names.
            overwrite: Whether to replace a file that exists. The recording is never replaced.

        Raises:
            KinesicError: If the file exists, or the format cannot hold these tracks.

        Example:
            >>> tracks.save("talk.csv", format="deeplabcut")
        """
        write_tracks(self, Path(path), format, overwrite)


class BodyTracks(TracksView):
    """People's joints over time, from `track_body` or `load`. What was not seen is NaN.

    Attributes:
        joints: The names along the joints' axis. Left and right are the person's own.

    Example:
        >>> wrist = tracks.xy[:, 0, tracks.joints.index("right_wrist")]
    """

    main_channel = BODY.name
    joints = BODY.skeleton.names

    @property
    def xy(self) -> np.ndarray:
        """Pixels, as (frames, people, joints, 2)."""
        return self._main.values


class HeadTracks(TracksView):
    """People's head poses over time, from `track_head` or `load`. What was not seen is NaN.

    Example:
        >>> yaw, pitch, roll = heads.angles[:, 0].T
    """

    main_channel = HEAD.name

    @cached_property
    def position(self) -> np.ndarray:
        """Millimetres, as (frames, people, 3)."""
        if HEAD_POSITION.name not in self.series:
            return Series.empty(HEAD_POSITION, *self.confidence.shape).values
        return self.dense(HEAD_POSITION.name).values

    @property
    def rotation(self) -> np.ndarray:
        """Matrices, as (frames, people, 3, 3)."""
        return self._main.values

    @cached_property
    def angles(self) -> np.ndarray:
        """Yaw, pitch and roll in degrees, as (frames, people, 3)."""
        return to_angles(self.rotation)

    @property
    def extrinsics(self) -> np.ndarray:
        """The matrices from each sensor's frame to the world's, as (sensors, 4, 4)."""
        return self.metadata.extrinsics


def view_of(tracks: Tracks) -> TracksView:
    """Give tracks that were read the first view whose main channel they hold."""
    views = (view for view in (BodyTracks, HeadTracks) if view.main_channel in tracks.series)
    view = next(views, TracksView)
    return view(
        tracks.timeline, tracks.row_frame, tracks.row_person, tracks.series, tracks.metadata
    )
