"""The head-pose columns of OpenFace's CSV."""

from pathlib import Path

import numpy as np

from kinesic.core.channels import Rotation
from kinesic.core.series import position_of
from kinesic.io.table import Column, write_table
from kinesic.results.tracks import Tracks


def write(tracks: Tracks, path: Path) -> None:
    head = next(series for series in tracks.series.values() if isinstance(series.channel, Rotation))
    r, frame_index = head.values.astype(float), tracks.row_frame
    # OpenFace has R = Rx Ry Rz.
    angles = {
        "x": np.arctan2(-r[:, 1, 2], r[:, 2, 2]),
        "y": np.arcsin(r[:, 0, 2].clip(-1, 1)),
        "z": np.arctan2(-r[:, 0, 1], r[:, 0, 0]),
    }
    position = dict(zip("xyz", position_of(head, tracks.series).T, strict=True))
    columns = [
        Column("frame", tracks.frame[frame_index] + 1),
        Column("face_id", tracks.row_person),
        Column("timestamp", tracks.time[frame_index], 3),
        Column("confidence", np.nan_to_num(head.confidence), 3),
        Column("success", head.is_seen),
        *(Column(f"pose_T{axis}", values, 2) for axis, values in position.items()),
        *(Column(f"pose_R{axis}", values, 4) for axis, values in angles.items()),
    ]
    write_table(path, columns)
