"""The head-pose and landmark columns of OpenFace's CSV."""

from pathlib import Path

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.channels import Rotation
from kinesic.core.series import points_among, position_of
from kinesic.io.table import Column, write_table_blocks
from kinesic.results.tracks import Tracks


def write(tracks: Tracks, path: Path) -> None:
    write_table_blocks(path, (_columns(tracks, rows) for rows in blocks(len(tracks.row_frame))))


def _columns(tracks: Tracks, rows: slice) -> list[Column]:
    series = {name: whole[rows] for name, whole in tracks.series.items()}
    head = next(item for item in series.values() if isinstance(item.channel, Rotation))
    r, frame_index = head.values.astype(float), tracks.row_frame[rows]
    # OpenFace has R = Rx Ry Rz.
    angles = {
        "x": np.arctan2(-r[:, 1, 2], r[:, 2, 2]),
        "y": np.arcsin(r[:, 0, 2].clip(-1, 1)),
        "z": np.arctan2(-r[:, 0, 1], r[:, 0, 0]),
    }
    position = dict(zip("xyz", position_of(head, series).T, strict=True))
    columns = [
        Column("frame", tracks.frame[frame_index] + 1),
        Column("face_id", tracks.row_person[rows]),
        Column("timestamp", tracks.time[frame_index], 3),
        Column("confidence", np.nan_to_num(head.confidence), 3),
        Column("success", head.is_seen),
        *(Column(f"pose_T{axis}", values, 2) for axis, values in position.items()),
        *(Column(f"pose_R{axis}", values, 4) for axis, values in angles.items()),
    ]
    for channel, points in points_among(series.values()):
        if any(layout.tool == "openface" for layout in channel.skeleton.layouts):
            for axis, of_points in zip("xy", points.values.T, strict=False):
                columns += [Column(f"{axis}_{n}", values, 2) for n, values in enumerate(of_points)]
    return columns
